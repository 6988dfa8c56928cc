"""Admissible words, parents, linear relations and the completion of a partial symbol."""

import numpy as np
import pytest

import conjecture
from conjecture import InputError
from conjecture.arithmetic.amplitudes import words
from conjecture.arithmetic.amplitudes.reader import read_symbols
from conjecture.arithmetic.amplitudes.symbol import lookup_parent_coefficients

LOOP_1 = dict.fromkeys(["ae", "af", "bd", "bf", "cd", "ce"], -2)
LOOP_2 = dict.fromkeys(["aaae", "aaaf", "bbbd", "bbbf", "cccd", "ccce"], 16)
LOOP_2 |= dict.fromkeys(["aeee", "afff", "bddd", "bfff", "cddd", "ceee"], 8)


def format_table(terms):
    return "".join(f"{word}\t{coefficient}\n" for word, coefficient in sorted(terms.items()))


def get_symbol_path(data, loop):
    return data / "amplitudes" / f"loop{loop}.tsv.xz"


def test_admissible_words_are_counted_and_listed():
    assert [len(words.WordSet(2 * n)) for n in range(1, 6)] == [6, 102, 1830, 32_838, 589_254]
    listed = np.sort(words.WordSet(6).unrank_words(np.arange(1830)))
    assert (listed == np.flatnonzero(words.is_admissible(np.arange(6**6), 6))).all()


def test_parents_delete_two_letters(write_file):
    lower = read_symbols(write_file(format_table(LOOP_1)))[1]
    word = np.array([words.encode_word("aaaf")])
    assert lookup_parent_coefficients(word, lower).tolist() == [[-2, -2, 0, -2, 0, 0]]
    assert lookup_parent_coefficients(word, lower, 1).tolist() == [[-2, -2, 0]]


def test_relations_hold_until_a_coefficient_changes(write_file, run_command):
    assert run_command("relations", write_file(format_table(LOOP_2)))[0] == 0
    counts_by_family = conjecture.relations(path := write_file(format_table(LOOP_2 | {"aaae": 15})))
    assert (
        counts_by_family["dihedral symmetry"] == [1, 2] and run_command("relations", path)[0] == 1
    )


def test_every_relation_holds_at_loop_4(data):
    counts_by_family = conjecture.relations(get_symbol_path(data, 4))
    assert len(counts_by_family) == 6 and all(
        satisfied == total for satisfied, total in counts_by_family.values()
    )


def test_completion_is_exact_and_a_model_fills_the_rest(data, write_file, tmp_path, tiny_options):
    expected = read_symbols(get_symbol_path(data, 3))[3]
    output_path = tmp_path / "whole.tsv"
    partial = write_file("".join(list(expected.format_lines())[::50]))
    counts = conjecture.complete(partial, out=output_path)
    completed = read_symbols(output_path)[3]
    assert counts["by_relations"] and len(completed) + counts["unknown"] == 1830
    assert (expected[completed.words] == completed.coefficients).all()
    conjecture.build_pairs("amplitudes", get_symbol_path(data, 3), out=tmp_path / "corpus")
    conjecture.train(tmp_path / "corpus", out=(model := tmp_path / "model"), **tiny_options)
    assert (
        conjecture.complete(partial, out=output_path, model=model)["by_model"] == counts["unknown"]
    )
    assert {"sign_accuracy", "magnitude_accuracy"} < conjecture.evaluate(model).scores.keys()
    assert conjecture.relations(get_symbol_path(data, 3), model=model)["dihedral symmetry"][1] == 11


def test_a_contradiction_is_not_completed(write_file, tmp_path):
    with pytest.raises(InputError, match="differs from an image"):
        conjecture.complete(write_file("aaae\t16\nbbbd\t8\n"), out=tmp_path / "out.tsv")
