"""The scan finds each kind of edit of a known program, and nothing for random terms."""

from random import Random

import numpy as np
import pytest
import sympy

from conjecture.sequences.config import DEFAULT_MODEL_DIRECTORY
from conjecture.sequences.fitting.candidates import extend_sequence
from conjecture.sequences.fitting.template_fitter import TemplateFitter
from conjecture.sequences.programs import neighbours, opcodes
from conjecture.sequences.programs.execution import compute_int64_terms
from conjecture.sequences.programs.program import Program
from conjecture.sequences.search.local import LocalSearch
from conjecture.sequences.search.pool import load_pool
from conjecture.sequences.search.probes import build_probes


def compute_terms(text):
    program = Program.parse(text)
    return list(compute_int64_terms(program, (1,) * program.order, 27))


def scan_parents(texts, terms, max_steps=10**7):
    parents = opcodes.stack_rows([opcodes.encode_program(Program.parse(text)) for text in texts])
    target = np.array(terms[:25])
    tables = opcodes.load_operator_tables()
    rows = neighbours.scan_neighbours(parents, *build_probes(target), target, max_steps, tables)
    return [str(opcodes.decode_program(row)[0]) for row in rows]


@pytest.mark.parametrize(
    ("parent", "expected"),
    [
        ("terms1 mod sigma n primepi add n 1", "terms1 mod phi n primepi add n 1"),
        ("terms1 add sumdigits n 10 reverse n 10", "terms1 add sumdigits n 3 reverse n 3"),
        ("terms1 sub sigma add n 1 sigma n", "terms1 sub rad add n 1 rad n"),
        ("terms1 sum_divisors square j n", "terms1 sum_divisors square tau j n"),
        ("terms1 sum_divisors add j 1 n", "terms1 product_divisors add j 1 n"),
        ("terms1 prime sigma n", "terms1 prime gcd sigma n n"),
        ("terms1 add a1 tau a1", "terms1 add a1 sigma a1"),
        ("triangle1 add prime n prime k", "triangle1 mul prime n prime k"),
        ("numbers1 isprime add square n prime n", "numbers1 isprime add phi n prime n"),
        ("primes eq mod n 4 1", "primes eq mod hammingweight n 4 1"),
    ],
)
def test_each_kind_of_edit_is_found(parent, expected):
    assert expected in scan_parents([parent], compute_terms(expected))


@pytest.mark.parametrize(("prefix", "skipped_count"), [([99], 0), ([], 1), ([], 2), ([99], 1)])
def test_explicit_neighbour_is_found_with_other_first_terms(prefix, skipped_count):
    terms = prefix + compute_terms("terms1 mul phi n tau n")[skipped_count:]
    assert "terms1 mul phi n tau n" in scan_parents(["terms1 mul sigma n tau n"], terms)


def test_parent_that_matches_is_not_edited():
    parent = "terms1 mul sigma n tau n"
    assert scan_parents([parent], compute_terms(parent)) == [parent]


def test_scan_ends_at_max_steps():
    parents = ["terms1 add n lpf n", "terms1 mul sigma n tau n"]
    terms = compute_terms("terms1 mul phi n tau n")
    assert scan_parents(parents, terms)
    assert not scan_parents(parents, terms, max_steps=1)


def test_copy_of_the_previous_term_does_not_match_random_terms():
    terms = Random(0).sample(range(100), 25)
    assert not scan_parents(["terms1 add a1 n", "numbers1 isprime n"], terms)


def test_list_is_not_matched_on_the_few_numbers_that_fit_in_int64():
    def is_member(number):
        return sympy.isprime(3 + 4 * sympy.bell(number))

    terms = [*filter(is_member, range(1, 24)), *range(30, 90, 3)]
    condition = "numbers1 isprime add 3 mul 4 bell n"
    assert condition not in scan_parents([condition], terms)


def test_neighbour_of_the_pool_continues_the_terms():
    terms = [k for k in range(1, 300) if sympy.isprime(2 * sympy.nextprime(k) - k)][:35]
    search = LocalSearch(load_pool(DEFAULT_MODEL_DIRECTORY), terms[:25])
    list(search.find_nearest())
    fit, *_ = TemplateFitter(terms[:25]).fit_templates(search.scan_pool())
    assert extend_sequence(fit.formula, terms[:25], 0, 10) == terms[25:]
