"""The built-in problems on matrices, polynomials, sequences and primes.

Matrix inputs have the layout of Axolver's files: a second operand is stacked below the first.
"""

import cmath
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from flint import fmpz, fmpz_mat, fmpz_poly
from numpy.random import Generator

from conjecture.arithmetic.data.operations import MAX_FACTORED
from conjecture.arithmetic.data.sampling import IntegerSampler
from conjecture.arithmetic.problem import Problem, Vectorized
from conjecture.model.config import check_range

type Matrix = list[list[int]]

_MAX_ENTRY = 10**8  # keeps the products of matrix entries within int64
_NOISE_DECIMALS = 9  # rounding to these removes the noise from an eigenvalue of zero


def _sample_sizes(rng: Generator, count: int, min_size: int | None, max_size: int) -> list[int]:
    check_range("min-size", min_size, 1, max_size)
    return rng.integers(min_size or max_size, max_size + 1, count).tolist()


def _sample_entries(rng: Generator, maxint: int, *shape: int) -> np.ndarray:
    check_range("maxint", maxint, 1, _MAX_ENTRY)
    return rng.integers(-maxint, maxint + 1, shape)


def _sample_matrices(
    count_rows: Callable[[int], int],
    rng: Generator,
    count: int,
    maxint: int = 5,
    dim1: int = 4,
    dim2: int = 4,
    min_size: int | None = None,
) -> list[np.ndarray]:
    """`count_rows` maps the rows of the first operand to those of the stacked operands."""
    entries = _sample_entries(rng, maxint, count, count_rows(dim1), dim2)
    heights, widths = (_sample_sizes(rng, count, min_size, size) for size in (dim1, dim2))
    return [
        matrix[: count_rows(height), :width]
        for matrix, height, width in zip(entries, heights, widths, strict=True)
    ]


def _sample_square_matrices(
    rng: Generator,
    count: int,
    maxint: int = 5,
    dim1: int = 4,
    min_size: int | None = None,
    is_symmetric: bool = False,
) -> list[np.ndarray]:
    entries = _sample_entries(rng, maxint, count, dim1, dim1)
    if is_symmetric:
        entries = np.triu(entries) + np.triu(entries, 1).mT
    sizes = _sample_sizes(rng, count, min_size, dim1)
    return [matrix[:size, :size] for matrix, size in zip(entries, sizes, strict=True)]


def _compute_eigenvalues(matrices: list[Matrix]) -> list[list[float]]:
    """Return the ascending eigenvalues of symmetric `matrices`, in one call for each size."""
    indices_by_size = defaultdict(list)
    for index, matrix in enumerate(matrices):
        indices_by_size[len(matrix)].append(index)
    eigenvalues: dict[int, list[float]] = {}
    for indices in indices_by_size.values():
        stacked = np.array([matrices[index] for index in indices], float)
        spectra = np.linalg.eigvalsh(stacked).round(_NOISE_DECIMALS).tolist()
        eigenvalues.update(zip(indices, spectra, strict=True))
    return [eigenvalues[index] for index in range(len(matrices))]


def _invert_matrix(matrix: Matrix) -> list[list[float]] | None:
    if not (exact := fmpz_mat(matrix)).det():
        return None
    return [[int(entry.p) / int(entry.q) for entry in row] for row in exact.inv().tolist()]


def _sample_polynomials(
    rng: Generator, count: int, maxint: int = 10, min_size: int = 3, max_size: int = 6
) -> Iterator[list[int]]:
    """Yield the coefficients, leading first, of products of monic factors of degree 1 or 2."""
    degrees = _sample_sizes(rng, count, min_size, max_size)
    all_roots = _sample_entries(rng, maxint, count, max_size, 2).tolist()
    for degree, roots in zip(degrees, all_roots, strict=True):
        product = fmpz_poly([1])
        for real, imaginary in roots:
            if imaginary > 0 and product.degree() + 2 <= degree:
                product *= fmpz_poly([real**2 + imaginary**2, -2 * real, 1])
            elif product.degree() < degree:
                product *= fmpz_poly([-real, 1])
        yield list(map(int, reversed(product.coeffs())))


def _compute_simple_roots(coefficients: list[int]) -> list[complex]:
    """Return the roots of an irreducible polynomial, whose `coefficients` are leading first."""
    match coefficients:
        case a, b:
            return [complex(-b / a)]
        case a, b, c:
            return [(-b + sign * cmath.sqrt(b * b - 4 * a * c)) / (2 * a) for sign in (-1, 1)]
    return np.roots(coefficients).round(_NOISE_DECIMALS).astype(complex).tolist()


def _compute_roots(coefficients: list[int]) -> list[complex]:
    """Return the roots with multiplicity, by real and then imaginary part."""
    # Floating-point root finding loses most digits of a repeated root, so factor exactly first.
    _, factors = fmpz_poly(coefficients[::-1]).factor()
    roots = []
    for factor, multiplicity in factors:
        roots += _compute_simple_roots(list(map(int, reversed(factor.coeffs())))) * multiplicity
    return sorted(roots, key=lambda root: (root.real, root.imag))


def _sample_lists(
    rng: Generator,
    count: int,
    minint: int = 0,
    maxint: int = 9,
    min_size: int = 1,
    max_size: int = 20,
) -> list[np.ndarray]:
    items = IntegerSampler(rng, minint, maxint).sample_operands(count, max_size)
    sizes = _sample_sizes(rng, count, min_size, max_size)
    return [row[:size] for row, size in zip(items, sizes, strict=True)]


def _sample_brackets(
    rng: Generator, count: int, min_size: int = 1, max_size: int = 10
) -> list[np.ndarray]:
    """Return uniform balanced sequences of sampled numbers of pairs; 0 opens and 1 closes."""
    pair_counts = np.array(_sample_sizes(rng, count, min_size, max_size))[:, None]
    lengths = 2 * pair_counts + 1  # with one closing bracket too many
    columns = np.arange(2 * max_size + 1)
    is_used = columns < lengths
    brackets = np.where(is_used, rng.random(is_used.shape), 1).argsort(axis=1) >= pair_counts
    # By the cycle lemma, exactly one rotation is balanced up to its final closing bracket.
    starts = 1 + np.cumsum((1 - 2 * brackets) * is_used, axis=1).argmin(axis=1, keepdims=True)
    rotated = np.take_along_axis(brackets, (starts + columns) % lengths, axis=1).astype(int)
    return [row[: length - 1] for row, (length,) in zip(rotated, lengths.tolist(), strict=True)]


def _match_brackets(brackets: list[int]) -> list[int]:
    partners = [0] * len(brackets)
    open_indices: list[int] = []
    for index, is_closing in enumerate(brackets):
        if is_closing:
            partners[index] = open_indices.pop()
            partners[partners[index]] = index
        else:
            open_indices.append(index)
    return partners


def _sample_residues_and_primes(
    rng: Generator, count: int, minint: int = 3, maxint: int = 1000
) -> list[tuple[int, int] | None]:
    """Return pairs (a, p): a uniform odd prime p in the range, and a uniform a below it."""
    check_range("minint", minint, 3)
    sampler = IntegerSampler(rng, minint, maxint)
    candidates = sampler.sample_operands(count * maxint.bit_length()).tolist()
    primes = [candidate for candidate in candidates if fmpz(candidate).is_probable_prime()][:count]
    if not primes:
        return []
    residues = sampler.sample_range(0, [prime - 1 for prime in primes], (len(primes),))
    return list(zip(residues.tolist(), primes, strict=True))


def _sample_factorable(rng: Generator, count: int, minint: int = 2, maxint: int = 10**6) -> Any:
    check_range("minint", minint, 1)
    check_range("maxint", maxint, minint, MAX_FACTORED)
    return rng.integers(minint, maxint + 1, count)


def _factorize(number: int) -> list[int]:
    return sorted(int(prime) for prime, exponent in fmpz(number).factor() for _ in range(exponent))


def _add_halves(stacked: Matrix) -> np.ndarray:
    return np.add(*np.split(np.array(stacked), 2))


_LISTS = Vectorized(_sample_lists)

PROBLEMS = {
    "matrix_transpose": Problem(
        lambda matrix: np.transpose(matrix), Vectorized(partial(_sample_matrices, lambda n: n))
    ),
    "matrix_sum": Problem(_add_halves, Vectorized(partial(_sample_matrices, lambda n: 2 * n))),
    "matrix_vector": Problem(
        lambda stacked: np.dot(stacked[:-1], stacked[-1]),
        Vectorized(partial(_sample_matrices, lambda n: n + 1)),
    ),
    "matrix_determinant": Problem(
        lambda matrix: int(fmpz_mat(matrix).det()), Vectorized(_sample_square_matrices)
    ),
    "matrix_eigenvalues": Problem(
        Vectorized(_compute_eigenvalues),
        Vectorized(partial(_sample_square_matrices, dim1=3, is_symmetric=True)),
    ),
    "matrix_inverse": Problem(
        _invert_matrix, Vectorized(partial(_sample_square_matrices, dim1=3, is_symmetric=True))
    ),
    "polynomial_roots": Problem(_compute_roots, Vectorized(_sample_polynomials)),
    "copy": Problem(lambda items: items, _LISTS),
    "reverse": Problem(lambda items: items[::-1], _LISTS),
    "sort": Problem(sorted, _LISTS),
    "parity": Problem(lambda items: [sum(items) % 2], _LISTS),
    "deduplicate": Problem(lambda items: list(dict.fromkeys(items)), _LISTS),
    "bracket_match": Problem(_match_brackets, Vectorized(_sample_brackets)),
    "legendre": Problem(
        lambda residue, prime: int(fmpz(residue).jacobi(prime)),
        Vectorized(_sample_residues_and_primes),
    ),
    "factorization": Problem(_factorize, Vectorized(_sample_factorable)),
}
