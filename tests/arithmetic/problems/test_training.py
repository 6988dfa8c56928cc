import runpy
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import conjecture
from conjecture import InputError, Problem
from conjecture.arithmetic.config import TaskConfig
from conjecture.arithmetic.problems.generator import ProblemGenerator

EXAMPLES = Path(__file__).parents[3] / "docs" / "examples"


def sample_list(rng, min_size=1, max_size=5):
    return rng.integers(10, size=rng.integers(min_size, max_size + 1))


MAXIMUM = Problem(lambda items: items.max(), sample_list, test_size=100)


@pytest.fixture(scope="module")
def maximum_model(tmp_path_factory, tiny_options):
    directory = tmp_path_factory.mktemp("maximum")
    options = tiny_options | {"examples": 6000, "width": 32}
    conjecture.train(MAXIMUM, out=directory, **options)
    return directory


def test_a_callable_problem_is_learned_and_predicts_python_values(maximum_model):
    assert conjecture.evaluate(maximum_model).accuracy > 0.9
    predictions = conjecture.predict(maximum_model, [[3, 9, 2], np.array([1, 7]), (8, 0)])
    assert [prediction.value for prediction in predictions] == [9, 7, 8]
    with pytest.raises(InputError, match=r"inputs\[1\]: expected int, found 0.5"):
        list(conjecture.predict(maximum_model, [[1], [0.5]]))


def test_longer_inputs_need_the_same_problem(maximum_model):
    evaluation = conjecture.evaluate(maximum_model, MAXIMUM, min_size=6, max_size=8, limit=50)
    assert (evaluation.scores["examples"], evaluation.scores["max_size"]) == (50, "8")
    with pytest.raises(InputError, match="cannot be generated from the model alone"):
        conjecture.evaluate(maximum_model, max_size=8)
    with pytest.raises(InputError, match="examples differ"):
        conjecture.evaluate(maximum_model, replace(MAXIMUM, function=lambda items: items.min()))


def test_a_judge_decides_inexact_predictions(tmp_path, tiny_options):
    # The answer is unrelated to the input, so an exact match is a matter of chance.
    problem = Problem(
        sampler=lambda rng: (rng.integers(1000), rng.integers(10)),
        judge=lambda _, predicted, expected: 0 <= predicted < 10,
        test_size=40,
    )
    progress = conjecture.train(problem, out=tmp_path, **tiny_options | {"examples": 1500})
    scores = conjecture.evaluate(tmp_path, problem).scores
    assert progress.history[-1]["accuracy"] == scores["accuracy"] == 1
    assert scores["exact_accuracy"] < 0.4


def test_floats_are_judged_within_a_tolerance(tmp_path, tiny_options, maximum_model):
    problem = Problem(sampler=lambda rng: (rng.integers(1000), rng.uniform(5, 5.2)), test_size=40)
    conjecture.train(problem, out=tmp_path, **tiny_options | {"examples": 2000})
    assert conjecture.evaluate(tmp_path).accuracy == 1
    assert conjecture.evaluate(tmp_path, tolerance=0).accuracy < 0.4
    with pytest.raises(InputError, match="--tolerance does not apply"):
        conjecture.evaluate(maximum_model, tolerance=0.1)


def test_a_changed_problem_does_not_resume(maximum_model, tiny_options):
    options = tiny_options | {"examples": 6000, "width": 32}
    changed = replace(MAXIMUM, function=lambda items: items.min())
    with pytest.raises(InputError, match="fingerprint"):
        conjecture.train(changed, out=maximum_model, **options)


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (Problem(lambda n: {n}), r"function of .* fails on \d+ .*set is not a number"),
        (Problem(lambda x: x, lambda rng: 1 / 0), "sampler of .*ZeroDivisionError"),
        (Problem(lambda n: None), "too few distinct inputs"),
        (Problem(lambda n: n, judge=lambda x, y: True), "judge of .*TypeError"),
        (Problem(lambda n: float("nan")), "not a finite float"),
    ],
)
def test_a_broken_problem_is_reported(problem, message, tmp_path, tiny_options):
    with pytest.raises(InputError, match=message):
        conjecture.train(problem, out=tmp_path, **tiny_options)


def test_a_named_function_may_return_fractions(tmp_path, monkeypatch, run_json_command, write_file):
    write_file(
        "from fractions import Fraction\ndef divide(a, b): return Fraction(a, b)", "ratio.py"
    )
    monkeypatch.chdir(tmp_path)
    run_json_command("train", "ratio:divide", "--maxint", 30, "--examples", 64, "--out", "model")
    (record,) = run_json_command("predict", "model", write_file("4 6\n"))
    assert record["input"] == "(4, 6)"
    (scores,) = run_json_command("evaluate", "model", "ratio:divide", "--maxint", 999, "--limit", 9)
    assert scores["examples"] == 9
    generator = ProblemGenerator("ratio", Problem(lambda a, b: Fraction(a, b)), TaskConfig())
    assert generator.compute_answers([(4, 6)]) == [Fraction(2, 3)]


def test_axolver_files_test_a_problem(tmp_path, tiny_options, write_file):
    line = "V2 V2 INT+ 2 INT+ 0 INT+ 0 INT- 1 2\tV2 FLOAT- 1 2 E0 FLOAT+ 2 E0\n"
    test_path = write_file(line + "[[1, 0], [0, 3]]\t[1, 3]\n")
    conjecture.train("matrix_eigenvalues", out=tmp_path / "model", test=test_path, **tiny_options)
    scores = conjecture.evaluate(tmp_path / "model", test_path).scores
    assert (scores["examples"], scores["overlap"], scores["exact_accuracy"]) == (2, 0, 0)
    with pytest.raises(InputError, match="most answers are not those of"):
        conjecture.evaluate(tmp_path / "model", write_file("[[1, 0], [0, 3]]\t[1, 9]\n"))


def test_axolver_files_test_an_operation(parity_model, write_file):
    lines = [f"V2 INT+ 1 {a} INT+ 7\tINT+ {(a + 1) % 2}\n" for a in range(10)]
    scores = conjecture.evaluate(parity_model, write_file("".join(lines))).scores
    assert scores["examples"] + scores["overlap"] == 10


def test_axolver_files_with_queries_are_trained_on(tmp_path, tiny_options, write_file):
    lines = [f"G9 N{a} N{b}\tN{a} N{b}\tN{a} N{b}\n" for a in range(9) for b in range(9)]
    conjecture.train(write_file("".join(lines)), out=tmp_path / "model", **tiny_options)
    (prediction,) = conjecture.predict(tmp_path / "model", ["G9 N1 N2 <query> N1 N2"])
    assert prediction.input == "G9 N1 N2 <query> N1 N2"


def test_a_corpus_of_a_problem_is_trained_on(tmp_path, tiny_options):
    conjecture.build_pairs("legendre", out=tmp_path / "corpus", count=200)
    conjecture.train(tmp_path / "corpus", out=tmp_path / "model", **tiny_options)
    assert conjecture.evaluate(tmp_path / "model", tmp_path / "corpus").scores["examples"] == 100


@pytest.mark.parametrize(
    ("name", "source", "alternative", "expected", "wrong"),
    [
        (
            "shortest_path",
            ([[0, 1], [0, 2], [1, 3], [2, 3]], 0, 3),
            [0, 2, 3],
            [0, 1, 3],
            [0, 0, 3],
        ),
        ("integration", ("cos", "x"), ("add", 2, ("sin", "x")), ("sin", "x"), ("cos", "x")),
    ],
)
def test_documented_examples(name, source, alternative, expected, wrong, tmp_path, tiny_options):
    problem = replace(runpy.run_path(EXAMPLES / f"{name}.py")["problem"], test_size=40)
    generator = ProblemGenerator(name, problem, TaskConfig())
    assert generator.judge(source, alternative, expected)
    assert not any(generator.judge(source, answer, expected) for answer in (wrong, 7, []))
    assert all(
        generator.judge(x, y, y) for x, y in generator.sample_pairs(np.random.default_rng(0), 20)
    )
    conjecture.train(problem, out=tmp_path, **tiny_options)
    with pytest.warns(UserWarning, match="does not store the judge"):
        assert conjecture.evaluate(tmp_path).scores["examples"] == 40
