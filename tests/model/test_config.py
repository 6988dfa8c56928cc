"""Model sizes follow from the budget."""

from conjecture.model.config import TrainConfig


def test_larger_budgets_and_faster_devices_get_larger_models():
    sizes = [
        TrainConfig(minutes=m).choose_architecture("cpu").parameter_count for m in (0.1, 5, 600)
    ]
    assert sizes == sorted(set(sizes))
    assert TrainConfig(minutes=5).choose_architecture("cuda").parameter_count > sizes[1]
