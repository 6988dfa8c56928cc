"""The bytes that results files hash, which format version 1 fixes."""

from conjecture.statements.core.library import decode_term, encode_term
from conjecture.statements.core.source import Source
from conjecture.statements.handle import compute_library_digest
from conjecture.statements.loaders.theory import read_theory

THEORY = """mode M; reserve a, b for M; func [: a, b :] -> M; commutativity;
attr a is small means [: a, a :] = a; cluster small for M; theorem T: a = b;"""


def test_decoding_inverts_encoding(starter):
    for fact in starter.library.facts:
        assert decode_term(encode_term(fact.formula)) == fact.formula


def test_the_library_digest_is_stable():
    library, _ = read_theory([Source(THEORY, "theory.miz")], "theory")
    assert compute_library_digest(library) == "e6a3b3d3c8fe9b8b"


def test_the_repr_of_a_source_is_stable():
    assert repr(Source("x = x", "a.miz", 3)) == "Source(text='x = x', file='a.miz', line=3)"
