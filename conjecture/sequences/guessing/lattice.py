"""Recurrences from fewer equations than unknowns, by lattice reduction.

Large terms constrain a recurrence with small coefficients more than their number suggests: it is a
short vector among the many solutions (Kauers and Koutschan, "Guessing with little data", 2022).
The last term is held out, and must confirm the vector.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from flint import fmpq, fmpz, fmpz_mat, fmpz_mod_ctx, fmpz_mod_mat, fmpz_poly

from conjecture.sequences.formulas.values import Exact, get_bit_size
from conjecture.sequences.guessing.recurrences import (
    Ansatz,
    Recurrence,
    create_bilinear_ansatz,
    create_linear_ansatz,
    create_recurrence,
)
from conjecture.sequences.guessing.relations import (
    compute_max_bit_length,
    create_relation,
    split_vector,
)

MAX_TERM_COUNT = 64
_MIN_LAST_TERM_BITS = 24
_MAX_DIMENSION = 72
_MAX_ORDER = 8
_UNKNOWNS_PER_EQUATION = 1.6
_MERSENNE_EXPONENTS = (31, 61, 127)  # of the moduli; a larger one finds larger coefficients
_CHECKED_VECTOR_COUNT = 3


def _build_rows(
    terms: Sequence[Exact], ansatz: Ansatz, degree: int, first_index: int, origin: int
) -> list[list[fmpz]]:
    """Return an equation for each term from `first_index`, in powers of index + `origin`."""
    rows = []
    for index in range(first_index, len(terms)):
        values: list[fmpq] = [
            math.prod((terms[index - lag] for lag in m), start=fmpq(1)) for m in ansatz.monomials
        ]
        denominator = math.lcm(*(int(value.q) for value in values))
        powers = [(index + origin) ** power for power in range(degree + 1)]
        rows.append(
            [scaled * p for scaled in [(v * denominator).p for v in values] for p in powers]
        )
    return rows


def _find_short_vectors(rows: list[list[fmpz]], prime: int) -> list[list[fmpz]]:
    """Return the shortest vectors of a reduced basis of the solutions of `rows` modulo `prime`."""
    width = len(rows[0])
    echelon, rank = fmpz_mod_mat(rows, fmpz_mod_ctx(prime)).rref()
    entries = [list(map(int, row)) for row in echelon.tolist()[:rank]]
    pivots = {row.index(1): row for row in entries}
    basis = [[prime * (i == pivot) for i in range(width)] for pivot in pivots]
    basis += [
        [-pivots[i][free] if i in pivots else int(i == free) for i in range(width)]
        for free in range(width)
        if free not in pivots
    ]
    return fmpz_mat(basis).lll(delta=0.75).tolist()[:_CHECKED_VECTOR_COUNT]


def _guess_short_recurrence(
    terms: Sequence[Exact], offset: int, ansatz: Ansatz
) -> Recurrence | None:
    first_index = ansatz.order + min(2, len(terms) // 10)  # the first terms may be irregular
    equation_count = len(terms) - first_index - 1
    dimension = min(_MAX_DIMENSION, int(_UNKNOWNS_PER_EQUATION * equation_count) + 4)
    degree = dimension // len(ansatz.monomials) - 1
    if equation_count < 4 or degree < 1 or (degree + 1) * len(ansatz.monomials) <= equation_count:
        return None
    # The coefficients are smallest in powers of the index of the middle term.
    shift = -(ansatz.order // 2) - (offset if abs(offset) > 10 else 0)
    rows = _build_rows(terms, ansatz, degree, first_index, offset + shift)
    bit_size = get_bit_size(terms[len(terms) // 2])
    exponent = max(e for e in _MERSENNE_EXPONENTS if e <= max(bit_size, _MERSENNE_EXPONENTS[0]))
    for vector in _find_short_vectors(rows[:-1], 2**exponent - 1):
        if (fmpz_mat(rows) * fmpz_mat([vector]).transpose()).is_zero():
            relation = create_relation(
                [p(fmpz_poly([shift, 1])) for p in split_vector(vector, degree)]
            )
            # The coefficients count as the number of terms that have as many bits.
            fraction = relation.bit_length / compute_max_bit_length(terms)
            constant_count = min(math.ceil(fraction * len(terms)), relation.constant_count)
            if constant_count <= equation_count:
                return create_recurrence(ansatz, replace(relation, constant_count=constant_count))
    return None


def guess_short_recurrences(terms: Sequence[Exact], offset: int) -> Iterator[Recurrence]:
    """Yield recurrences with small coefficients that `terms` are too few to determine linearly."""
    if len(terms) > MAX_TERM_COUNT or get_bit_size(terms[-1]) < _MIN_LAST_TERM_BITS:
        return
    ansatzes = [
        create_linear_ansatz(order) for order in range(1, min(_MAX_ORDER, len(terms) // 4) + 1)
    ]
    if get_bit_size(terms[-1]) > 3 * get_bit_size(terms[len(terms) // 2]):
        ansatzes.insert(1, create_bilinear_ansatz(2))
    yield from filter(None, (_guess_short_recurrence(terms, offset, x) for x in ansatzes))
