import pytest

import conjecture
from conjecture.model.corpus import read_corpus_metadata
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.programs.execution import compute_exact_terms
from conjecture.sequences.tasks.corpus import RESERVED_FILE, read_pairs


def test_every_formula_gives_the_terms_of_its_pair(corpus_directory):
    pairs = list(read_pairs(corpus_directory))
    assert {"paper", "mutant"} < {pair.source for pair in pairs}
    for pair in pairs:
        offset = 0 if pair.source.startswith("A") else pair.target.start
        terms = compute_exact_terms(parse_formula(pair.formula), offset, len(pair.terms))
        assert terms == list(pair.terms)


def test_benchmark_near_duplicate_and_reserved_sequences_have_no_pairs(corpus_directory):
    training_ids = {pair.source for pair in read_pairs(corpus_directory)}
    reserved_ids = {entry.id for entry in read_entries(corpus_directory / RESERVED_FILE)}
    assert reserved_ids
    assert len(training_ids) > 100
    assert not training_ids & (reserved_ids | {"A000000", "A000001"})
    assert read_corpus_metadata(corpus_directory)["excluded"] == 2


def test_metadata_has_the_format_1_keys(corpus_directory):
    expected = "format task digest pairs training reserved excluded mined programs seed"
    assert " ".join(read_corpus_metadata(corpus_directory)) == expected


def test_existing_corpus_is_not_overwritten(corpus_directory):
    with pytest.raises(conjecture.InputError, match="already holds a corpus"):
        conjecture.build_pairs("recurrences", out=corpus_directory)
