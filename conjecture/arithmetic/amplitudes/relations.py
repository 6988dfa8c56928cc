"""The linear relations among coefficients: `bf - bd` at the end means c(...bf) = c(...bd).

An instance of a relation fixes its position in the word and all the other letters. Every dihedral
image of a relation also holds.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from conjecture.arithmetic.amplitudes import words
from conjecture.arithmetic.amplitudes.words import Int64Array

SYMMETRY_FAMILY = "dihedral symmetry"
FORCED_ZERO_FAMILY = "forced zeros"
# Where a relation applies, as slices of the positions counted from the end of the word.
_ANYWHERE = slice(None)
_LAST = slice(1)
_FIRST = slice(-1, None)
_FAMILIES: dict[str, tuple[slice, *tuple[str, ...]]] = {
    "integrability": (
        _ANYWHERE,
        "ab + ac - ba - ca",
        "db - dc - bd + cd + ec - ea - ce + ae + fa - fb - af + bf + 2cb - 2bc",
    ),
    "triple adjacency": (_ANYWHERE, "aab + abb + acb"),
    "final entries": (
        _LAST,
        *("abd", "ace", "abbd", "cbbd", "bf - bd", "cdd + cee", "fbd - dbd + bdd"),
        *("ddbd - dbdd", "cbdd - cdbd", "bddd + faff - dbdd - eaff + fbdd - aeee"),
        "2abdd - cddd - dcee + aeee + eaff - faff + ecee",
        "2cbdd - bfff + dcee - ecee + cddd + dbdd - fbdd",
        "2fbbd - 2dbbd + 2bbdd - faff + dbdd - fbdd + eaff + aeee - bfff",
    ),
    "initial entries": (
        _FIRST,
        *("abd", "cb - bc", "cd - bd", "abb + aab + cab", "aaf - 2abf + bbf"),
        *("aba - aab + abc - cab", "aac - cab + abc + bca + cca"),
        "afb - afa - 2cab + 2bca + abf - bbf",
    ),
}


@dataclass(frozen=True)
class RelationInstances:
    """Instances of one relation: in each row, the coefficients times `factors` sum to 0."""

    family: str
    words: Int64Array  # (instances, terms)
    factors: Int64Array  # (terms,)


def _parse_relation(
    relation: str, includes_images: bool
) -> Iterator[tuple[int, Int64Array, Int64Array]]:
    """Yield the width, encoded windows and factors of `relation` and, optionally, its images."""
    terms = re.findall(r"(-?)([0-9]*)([a-f]+)", relation.replace(" ", ""))
    factors = np.array([int(sign + (magnitude or "1")) for sign, magnitude, _ in terms])
    width = len(terms[0][2])
    seen = set()
    images = words.compute_images(
        np.array([words.encode_word(window) for *_, window in terms]), width
    )
    for windows in images if includes_images else images[:1]:
        order = np.argsort(windows)
        key = tuple(windows[order]), tuple(factors[order] * np.sign(factors[order[0]]))
        if key not in seen:
            seen.add(key)
            yield width, windows, factors


def enumerate_instances(
    codes: Int64Array, length: int, includes_images: bool = True
) -> Iterator[RelationInstances]:
    """Yield every instance that has one of the words `codes` as a term."""
    for family, (positions, *relations) in _FAMILIES.items():
        for width, windows, factors in (
            form for relation in relations for form in _parse_relation(relation, includes_images)
        ):
            is_term_window = np.isin(np.arange(6**width), windows)
            for position in range(length - width + 1)[positions]:
                word_windows = codes // 6**position % 6**width
                contexts = np.unique(
                    (codes - word_windows * 6**position)[is_term_window[word_windows]]
                )
                yield RelationInstances(family, contexts[:, None] + windows * 6**position, factors)


def collect_related_words(codes: Int64Array, length: int) -> Int64Array:
    """Return every word whose coefficient `check_relations` needs for `codes`."""
    terms = [instances.words.ravel() for instances in enumerate_instances(codes, length)]
    return np.unique(np.concatenate([words.compute_images(codes, length).ravel(), *terms]))


def check_relations(
    get_coefficients: Callable[[Int64Array], Int64Array], codes: Int64Array, length: int
) -> dict[str, list[int]]:
    """Return [satisfied, total] for each family, over the instances that contain `codes`."""
    orbits = get_coefficients(
        words.compute_images(np.unique(words.compute_orbit_representatives(codes, length)), length)
    )
    results = {
        SYMMETRY_FAMILY: [(orbits == orbits[0]).all(axis=0)],
        FORCED_ZERO_FAMILY: [words.is_admissible(codes, length) | (get_coefficients(codes) == 0)],
    }
    for instances in enumerate_instances(codes, length):
        results.setdefault(instances.family, []).append(
            get_coefficients(instances.words) @ instances.factors == 0
        )
    counts = {
        name: [sum(int(mask.sum()) for mask in masks), sum(map(len, masks))]
        for name, masks in results.items()
    }
    return {name: count for name, count in counts.items() if count[1]}
