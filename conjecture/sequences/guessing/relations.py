"""Relations over the integers, from relations modulo primes, by rational reconstruction."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, reduce

import numpy as np
from flint import fmpz, fmpz_mat, fmpz_poly, nmod_mat

from conjecture.sequences.formulas.values import Exact, get_bit_size
from conjecture.sequences.guessing.order_basis import (
    PRIME_LIMIT,
    Residues,
    System,
    compute_solutions,
    count_satisfiable_equations,
)

type SystemBuilder = Callable[[int], System]  # from a prime

_MAX_PRIME_COUNT = 400  # enough for coefficients of 1,500 digits
_RECONSTRUCTION_MARGIN_BITS = 12


@cache
def get_prime(index: int = 0) -> int:
    """Return the prime at `index`, counting down from `PRIME_LIMIT`."""
    limit = get_prime(index - 1) if index else PRIME_LIMIT
    return next(value for value in range(limit - 1, 1, -1) if fmpz(value).is_prime())


def reduce_terms(terms: Sequence[Exact], prime: int) -> Residues:
    """Return `terms` modulo `prime`. A fraction whose denominator `prime` divides gives 0."""
    residues = [
        term % prime
        if isinstance(term, int)
        else int(term.p * pow(term.q, prime - 2, prime) % prime)
        for term in terms
    ]
    return np.array(residues, np.int64)


def evaluate_polynomial(polynomial: fmpz_poly, points: Residues, prime: int) -> Residues:
    """Return the values of `polynomial` at `points`, modulo `prime`."""
    values = np.zeros_like(points)
    for coefficient in reversed(polynomial.coeffs()):
        values = (values * points + int(coefficient % prime)) % prime
    return values


def compute_max_bit_length(terms: Sequence[Exact]) -> int:
    """Return the most bits that the coefficients of a relation for `terms` may have in total.

    Piecewise smooth terms satisfy relations by accident, with coefficients as long as the terms.
    """
    return 24 + 6 * sum(map(get_bit_size, terms)) // 10


@dataclass(frozen=True, slots=True)
class Relation:
    """One polynomial coefficient for each column of a system."""

    polynomials: tuple[fmpz_poly, ...]
    constant_count: int  # the degrees of freedom that were fitted

    @property
    def bit_length(self) -> int:
        return sum(c.bit_length() for p in self.polynomials for c in p.coeffs())

    @property
    def degree(self) -> int:
        return max(polynomial.degree() for polynomial in self.polynomials)


def create_relation(polynomials: Sequence[fmpz_poly]) -> Relation:
    """Return the relation of `polynomials`, not all zero, without their common factor."""
    divisor = reduce(fmpz_poly.gcd, polynomials, fmpz_poly())
    constant_count = sum(polynomial.length() for polynomial in polynomials) - 1
    return Relation(tuple(p // divisor for p in polynomials), max(constant_count, 1))


def find_min_degree(
    system: System, min_spare_count: int, max_skip_count: int = 0, max_degree: int | None = None
) -> tuple[int, int] | None:
    """Return the least degree of an overdetermined solution, and the equations that it satisfies.

    The solution may fail the last `max_skip_count` equations. It must satisfy `min_spare_count`
    more than it has degrees of freedom, not counting equations that read 0 = 0.
    """
    width, equation_count = system.columns.shape
    limit = (equation_count + 1 - min_spare_count) // width - 1
    if (limit := limit if max_degree is None else min(limit, max_degree)) < 0:
        return None
    for degree, count in enumerate(count_satisfiable_equations(system, limit)):
        min_count = width * (degree + 1) - 1 + min_spare_count
        if count >= max(min_count, equation_count - max_skip_count):
            is_series = system.points is None
            if is_series or system.columns[:, :count].any(axis=0).sum() >= min_count:
                return degree, count
    return None


def solve_modular(system: System, degree: int, equation_count: int) -> list[int]:
    """Return the solution that ends in the earliest column, scaled to a last nonzero entry of 1.

    That choice is the same for all but finitely many primes. The entry of a column and a power is
    at `column * (degree + 1) + power`. The result is empty if there is no solution.
    """
    solutions = compute_solutions(system, degree, equation_count)
    if not len(solutions):
        return []
    rows = solutions.transpose(0, 2, 1).reshape(len(solutions), -1)[:, ::-1]
    echelon, _ = nmod_mat(rows.tolist(), system.prime).rref()
    return [int(echelon[len(rows) - 1, i]) for i in reversed(range(rows.shape[1]))]


def split_vector(vector: Sequence[int], degree: int) -> list[fmpz_poly]:
    """Return the polynomials whose `degree + 1` coefficients each are concatenated in `vector`."""
    return [fmpz_poly(list(part)) for part in itertools.batched(vector, degree + 1, strict=True)]


def reconstruct_vector(residues: Sequence[int], modulus: int) -> list[int] | None:
    """Return a short integer vector that is proportional to `residues` modulo `modulus`, if any."""
    bound = int(fmpz(modulus >> _RECONSTRUCTION_MARGIN_BITS).isqrt())
    half = modulus // 2
    denominator = 1
    for residue in residues:
        if bound < (scaled := residue * denominator % modulus) < modulus - bound:
            denominator *= abs(int(fmpz_mat([[modulus, 0], [scaled, 1]]).lll()[0, 1]))
            if not 0 < denominator <= bound:
                return None
    vector = [(residue * denominator + half) % modulus - half for residue in residues]
    return vector if max(map(abs, vector)) <= bound else None


def _combine_solutions(
    build_system: SystemBuilder, degree: int, equation_count: int
) -> Iterator[tuple[list[int], int]]:
    """Yield the solution modulo growing products of primes, by the Chinese remainder theorem."""
    combined: list[int] = []
    modulus = 1
    for prime in map(get_prime, range(_MAX_PRIME_COUNT)):
        if not (solution := solve_modular(build_system(prime), degree, equation_count)):
            return
        inverse = pow(modulus, -1, prime)
        pairs = itertools.zip_longest(combined, solution, fillvalue=0)
        combined = [old + (new - old) * inverse % prime * modulus for old, new in pairs]
        modulus *= prime
        yield combined, modulus


def find_relation(
    build_system: SystemBuilder,
    max_bit_length: int,
    min_spare_count: int,
    max_skip_count: int = 0,
    max_degree: int | None = None,
) -> Relation | None:
    """Return an integer relation of minimal degree with at most `max_bit_length` bits, or None.

    The other parameters are those of `find_min_degree`.
    """
    shape = find_min_degree(build_system(get_prime()), min_spare_count, max_skip_count, max_degree)
    for residues, modulus in _combine_solutions(build_system, *shape) if shape else ():
        if shape and (vector := reconstruct_vector(residues, modulus)):
            relation = create_relation(split_vector(vector, shape[0]))
            return relation if relation.bit_length <= max_bit_length else None
        # The limit allows the longest coefficient four times its share of `max_bit_length`.
        share = min(1, 4 / sum(map(bool, residues)))
        if modulus.bit_length() > 2 * share * max_bit_length + 4 * _RECONSTRUCTION_MARGIN_BITS:
            break
    return None
