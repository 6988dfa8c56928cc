"""Corpora built from a symbol, and what their splits hold out."""

import itertools
import lzma

import numpy as np
import pytest

import conjecture
from conjecture.arithmetic.amplitudes import words
from conjecture.arithmetic.amplitudes.reader import read_symbols


def get_symbol_path(data, loop):
    return data / "amplitudes" / f"loop{loop}.tsv.xz"


def read_splits(directory):
    return {
        split_name: [
            line.split("\t") for line in (directory / f"{split_name}.txt").read_text().splitlines()
        ]
        for split_name in ("train", "valid", "test")
    }


@pytest.mark.parametrize(("split", "leaks"), [("orbit", False), ("word", True)])
def test_only_a_split_by_word_leaks_orbits(data, tmp_path, split, leaks):
    conjecture.build_pairs("amplitudes", get_symbol_path(data, 3), out=tmp_path, split=split)
    splits = read_splits(tmp_path)
    train, test = (
        words.compute_orbit_representatives(
            np.array([words.encode_word(word.replace(" ", "")) for word, _ in splits[split_name]]),
            6,
        )
        for split_name in ("train", "test")
    )
    assert sum(map(len, splits.values())) == 636 and np.isin(test, train).any() == leaks


@pytest.mark.parametrize(
    ("negatives", "min_fraction", "max_fraction"), [("hard", 1, 1), ("easy", 0, 0.1)]
)
def test_zeros_are_balanced_and_follow_the_negatives_option(
    data, tmp_path, negatives, min_fraction, max_fraction
):
    options = {"experiment": "zeros", "negatives": negatives}
    conjecture.build_pairs("amplitudes", get_symbol_path(data, 3), out=tmp_path, **options)
    rows = list(itertools.chain(*read_splits(tmp_path).values()))
    zeros = np.array(
        [words.encode_word(word.replace(" ", "")) for word, label in rows if label == "0"]
    )
    assert (
        len(rows) == 2 * len(zeros) == 1272
        and not read_symbols(get_symbol_path(data, 3))[3][zeros].any()
    )
    assert min_fraction <= words.is_admissible(zeros, 6).mean() <= max_fraction


def test_compression_keeps_the_published_counts(data, tmp_path):
    summary = conjecture.build_pairs(
        "amplitudes", get_symbol_path(data, 4), out=tmp_path / "quad", compression="quad"
    )
    assert summary["train"] + summary["valid"] + summary["test"] == 1001
    endings = data / "amplitudes" / "octuple_endings.txt"
    options = {"compression": "octuple", "endings": str(endings)}
    conjecture.build_pairs("amplitudes", get_symbol_path(data, 5), out=tmp_path, **options)
    (ending, *stem), coefficient = (side.split() for side in read_splits(tmp_path)["test"][0])
    word = "".join(stem) + endings.read_text().split()[int(ending[1:])]
    value = int(coefficient[0] + "".join(digit.zfill(3) for digit in coefficient[1:]))
    assert f"{word}\t{value}\n" in lzma.decompress(get_symbol_path(data, 5).read_bytes()).decode()


@pytest.mark.parametrize("transform", ["plain", "shuffled", "sorted", "signs", "magnitudes"])
def test_no_list_of_parents_is_in_two_splits(data, tmp_path, transform):
    options = {
        "experiment": "parents",
        "lower": str(get_symbol_path(data, 3)),
        "parents": transform,
    }
    conjecture.build_pairs("amplitudes", get_symbol_path(data, 4), out=tmp_path, **options)
    order = sorted if transform == "shuffled" else list
    splits = [{tuple(order(s.split())) for s, _ in rows} for rows in read_splits(tmp_path).values()]
    assert len(set.union(*splits)) == sum(map(len, splits))
    assert transform != "plain" or sum(map(len, splits)) == 1653
