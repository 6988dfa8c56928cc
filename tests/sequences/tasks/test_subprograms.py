from conjecture.sequences.programs.program import Program
from conjecture.sequences.tasks.subprograms import count_missing_operands
from conjecture.sequences.tasks.vocabulary import Vocabulary, build_signature


def test_frequent_subprograms_become_tokens_that_shorten_targets():
    programs = [Program.parse(f"terms0 add mul ? square n {c}") for c in range(100, 160)]
    tokens = build_signature(programs=programs).vocabulary
    vocabulary = Vocabulary(tokens)
    assert count_missing_operands(tokens[-1]) == 1
    assert [tokens[index] for index in vocabulary.encode(programs[7])] == [
        "terms0",
        "add mul ? square n",
        *("1_", "0_", "7"),
    ]
    assert all(vocabulary.decode(vocabulary.encode(p)) == p for p in programs)


def test_extended_vocabulary_keeps_the_ids_of_an_older_one():
    old_tokens = tuple(t for t in build_signature().vocabulary if t not in ("s", "iterate"))
    assert build_signature(old_tokens).vocabulary == (*old_tokens, "s", "iterate")
    assert Vocabulary(old_tokens).encode(Program.parse("terms0 iterate s 1 n")) is None
