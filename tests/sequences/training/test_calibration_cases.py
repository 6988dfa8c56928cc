"""Choosing, storing and refitting the cases that confidence is calibrated on."""

import pytest

from conjecture.parallel import SERIAL
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.programs.execution import compute_exact_terms
from conjecture.sequences.training import calibration, split
from conjecture.sequences.training.calibration_trials import (
    CalibrationTrial,
    build_mixed_trials,
    run_trials,
)


def write_sequences(path, numbers):
    """Write sequences whose first term is their A-number."""
    lines = (f"A{n:06} ,{','.join(str(n + 10**4 * i) for i in range(50))},\n" for n in numbers)
    path.write_text("".join(lines))
    return path


def test_trials_use_reserved_sequences_and_leave_the_harder_reserved_ones_for_testing(tmp_path):
    sequences_file = write_sequences(tmp_path / "sequences.txt", range(1, 500))
    extra_file = write_sequences(tmp_path / "extra.txt", range(500, 540))
    (benchmark_file := tmp_path / "benchmark.txt").write_text("A000500\nA000501\nA000502\n")
    trials = list(build_mixed_trials(sequences_file, extra_file, [benchmark_file]))
    from_files = [trial for trial in trials if trial.expected[0] - trial.inputs[-1] == 10**4]
    assert len(from_files) < len(trials)
    assert {trial.is_screened for trial in from_files} == {False, True}
    for trial in from_files:
        number = trial.inputs[0]
        assert number not in (500, 501, 502)
        assert trial.is_screened == (number >= 500)
        assert trial.is_screened != split.is_reserved(f"A{number:06}", 1)


@pytest.mark.parametrize(
    ("rule", "is_cheap"),
    [("n^2", True), ("a(2n) = prime(n+4), a(2n+1) = 7^n + n^3", False)],
)
def test_a_screened_trial_runs_only_if_a_cheap_attempt_fits(rule, is_cheap):
    terms = tuple(compute_exact_terms(parse_formula(rule), 0, 40))
    trials = [CalibrationTrial(terms[:30], terms[30:], flag) for flag in (False, True)]
    unscreened, screened = run_trials(trials, SERIAL)
    assert any(is_correct for _, is_correct in unscreened)
    assert bool(screened) == is_cheap


def test_calibration_resumes_and_refits_its_stored_cases(tmp_path):
    cases_file, first, second = (tmp_path / name for name in ("cases", "first", "second"))
    cases_file.write_text('[[{"stored": 1}, true]]\n[[{"par')
    trials = [CalibrationTrial(tuple(range(20)), tuple(range(20, 30)))] * 2
    calibration.calibrate_confidence(trials, first, cases_file)
    stored, computed = calibration.read_cases(cases_file)
    assert stored == [({"stored": 1}, True)] and computed[0][1]
    calibration.refit_weights(cases_file, second)
    assert first.read_text() == second.read_text()
