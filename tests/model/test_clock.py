"""The clock of a time budget."""

from conjecture.model.clock import StepClock


def test_a_suspension_is_not_charged_but_steady_waiting_is():
    clock = StepClock()
    assert [clock.charge_step(wall, 0.1) for wall in (0.2, 600, 0.2)] == [0.2, 0.2, 0.2]
    assert [clock.charge_step(5, 0.1) for _ in range(3)][1:] == [5, 5]
