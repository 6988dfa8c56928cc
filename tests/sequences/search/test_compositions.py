import lzma

import pytest

from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.printer import format_formula
from conjecture.sequences.search import compositions
from conjecture.sequences.search.pool import load_pool
from conjecture.sequences.tasks.corpus import PROGRAMS_FILE

PROGRAMS = """# programs, format 1
terms0 add a1 sumdigits a1 7 | 3
numbers1 eq tau n 6 |
terms1 sub sigma n gpf n |
"""
RECURRENCE = "b(n) = b(n-1) + sumdigits(b(n-1),7), b(0) = 3"


@pytest.fixture(scope="module")
def pool(tmp_path_factory):
    directory = tmp_path_factory.mktemp("pool")
    (directory / PROGRAMS_FILE).write_bytes(lzma.compress(PROGRAMS.encode()))
    return load_pool(directory)


@pytest.mark.parametrize("offset", [0, 2])
@pytest.mark.parametrize(
    "rule",
    [
        f"a(n) = phi(b(n)), {RECURRENCE}",
        f"a(n) = 100 - 3*b(n+1), {RECURRENCE}",
        f"a(n) = sigma(b(n-1)), a(0) = 99, {RECURRENCE}",
        "a(n) = (b(n) mod 7) + 1, b(n) = Min_{m>=b(n-1)+1, (tau(m) = 6)} m, b(0) = 12",
        "sigma(semiprime(n+1)) - gpf(semiprime(n+1))",
    ],
)
def test_composition_is_continued_as_printed(pool, rule, offset):
    terms = extend_sequence(parse_formula(rule), (), 0, 35)
    texts = [format_formula(f.formula) for f in compositions.find_fits(pool, terms[:25], offset)]
    assert terms[25:] in [extend_sequence(parse_formula(t), terms[:25], offset, 10) for t in texts]


def test_terms_that_deviate_after_the_hashed_ones_have_no_fit(pool):
    terms = extend_sequence(parse_formula(f"a(n) = phi(b(n)), {RECURRENCE}"), (), 0, 25)
    terms[20] += 1
    assert list(compositions.find_fits(pool, terms, 0)) == []
