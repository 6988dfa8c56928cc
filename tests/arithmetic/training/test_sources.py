"""Tasks loaded from files and corpora keep training and test examples disjoint."""

import numpy as np
import pytest

import conjecture
from conjecture import InputError
from conjecture.api.training import ignore_progress
from conjecture.arithmetic.config import TaskConfig
from conjecture.arithmetic.data.sampling import TEST
from conjecture.arithmetic.training.sources import load_integer_task


def test_a_split_file_never_trains_on_its_test(write_file):
    path = write_file("".join(f"{n % 300},{n % 7}\n" for n in range(900)), "data.csv")
    task = load_integer_task(path, TaskConfig(), 0, None, ignore_progress)
    training_inputs = task.codec.source.decode(
        task.sample_arrays(np.random.default_rng(0), 0, 5000)[0]
    )
    test_inputs = task.codec.source.decode(task.sample_held_out(TEST).sources)
    assert test_inputs and not set(training_inputs) & set(test_inputs)


def test_overlap_is_reported_and_excluded(write_file, tiny_options, tmp_path):
    ranges = {"train.csv": range(100), "test.csv": range(90, 120)}
    train, test = (
        write_file("".join(f"{n},{n % 3}\n" for n in s), name) for name, s in ranges.items()
    )
    with pytest.warns(UserWarning, match="10 of 30 inputs are among the training"):
        conjecture.train(train, test=test, out=tmp_path / "model", base=10, **tiny_options)
    scores = conjecture.evaluate(tmp_path / "model", test).scores
    assert (scores["examples"], scores["overlap"]) == (20, 10)
    with pytest.raises(InputError, match="all 100 inputs are among"):
        conjecture.evaluate(tmp_path / "model", train)


def test_any_tokens_can_be_learned(write_file, tiny_options, tmp_path):
    colours = ["red", "green", "blue"]
    path = write_file(
        "".join(f"{colours[n % 3]} w{n // 3}\t{colours[n % 3]} !\n" for n in range(300))
    )
    conjecture.train(path, out=tmp_path / "model", **tiny_options | {"examples": 3000})
    (prediction,) = conjecture.predict(tmp_path / "model", write_file("blue w7\n", "inputs.txt"))
    assert prediction.output == "blue !"


def test_corpus_splits_are_disjoint(tmp_path, tiny_options):
    corpus = tmp_path / "corpus"
    conjecture.build_pairs("gcd", out=corpus, count=500, maxint=60, base=10)
    splits = [set(path.read_text().splitlines()) for path in corpus.glob("*.txt")]
    assert len(splits) == 3 and len(set.union(*splits)) == sum(map(len, splits))
    conjecture.train(corpus, out=tmp_path / "model", **tiny_options)
    assert conjecture.evaluate(tmp_path / "model", corpus).scores["overlap"] == 0
