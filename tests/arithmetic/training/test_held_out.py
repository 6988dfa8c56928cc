"""A score describes the current task, on a uniform sample of examples never trained on."""

import shutil

import numpy as np
import pytest

import conjecture
from conjecture import InputError
from conjecture.api.training import ignore_progress
from conjecture.arithmetic.config import TaskConfig
from conjecture.arithmetic.data.sampling import TEST
from conjecture.arithmetic.training.sources import load_integer_task
from conjecture.model import checkpoint


def format_sorted_table(start, stop):
    """The first half of the rows has the label 0, and the second half the label 1."""
    return "".join(f"{n},{int(2 * n >= start + stop)}\n" for n in range(start, stop))


@pytest.fixture(scope="module")
def sorted_run(tmp_path_factory, tiny_options):
    directory = tmp_path_factory.mktemp("sorted")
    (table := directory / "sorted.csv").write_text(format_sorted_table(0, 8000))
    conjecture.train(table, out=directory / "model", base=10, **tiny_options)
    return directory / "model", table


def test_the_test_of_a_sorted_file_is_a_uniform_sample(sorted_run, write_file):
    model, table = sorted_run
    for test in (None, write_file(format_sorted_table(8000, 9000), "test.csv")):
        task = load_integer_task(table, TaskConfig(base=10), 0, test, ignore_progress)
        assert (
            0.35 < np.mean(task.codec.target.decode(task.sample_held_out(TEST, 100).targets)) < 0.65
        )
    for data in (None, table):
        scores = conjecture.evaluate(model, data, limit=100).scores
        assert scores["examples"] == 100 and scores["majority_baseline"] < 0.65


def test_training_rows_are_not_scored_with_an_empty_cache(sorted_run, tmp_path, monkeypatch):
    model, table = sorted_run
    expected = conjecture.evaluate(model, table).scores
    assert expected["overlap"] > 7000
    monkeypatch.setenv("CONJECTURE_CACHE", str(tmp_path / "empty"))
    assert conjecture.evaluate(model, table).scores == expected
    without_keys = shutil.copytree(model, tmp_path / "model")
    tensors, _ = checkpoint.read_tensors(model / "test.safetensors", "")
    del tensors["training_keys"]
    checkpoint.write_tensors(without_keys / "test.safetensors", tensors, {})
    assert conjecture.evaluate(without_keys, table).scores == expected


def test_an_edited_function_does_not_resume(write_file, tmp_path, tiny_options, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = tiny_options | {"out": tmp_path / "model", "base": 10, "maxint": 999}
    for comment in ("", "# same answers"):
        write_file(f"def label(n): return n % 2 {comment}\n", "edited_task.py")
        conjecture.train("edited_task:label", **options)
    saved_test = (tmp_path / "model/test.safetensors").read_bytes()
    write_file("def label(n): return n // 10 % 2\n", "edited_task.py")
    with pytest.raises(InputError, match="returns different outputs"):
        conjecture.train("edited_task:label", **options)
    assert (tmp_path / "model/test.safetensors").read_bytes() == saved_test


def test_another_test_file_does_not_resume(write_file, tmp_path, tiny_options):
    table = write_file(format_sorted_table(0, 50), "a.csv")
    options = tiny_options | {"out": tmp_path / "model"}
    for _ in range(2):
        conjecture.train(table, test=write_file(format_sorted_table(50, 90), "b.csv"), **options)
    with pytest.raises(InputError, match="another test"):
        conjecture.train(table, test=write_file(format_sorted_table(60, 90), "b.csv"), **options)


@pytest.mark.parametrize("option", [{"fill": False}, {"timeout": 1.5}, {"operators": 2}])
def test_evaluate_rejects_options_of_another_subject(sorted_run, option):
    with pytest.raises(InputError, match="does not apply"):
        conjecture.evaluate(sorted_run[0], **option)
