"""The output of every proposer: a formula that fits the first terms, and what was fitted."""

from dataclasses import dataclass
from enum import StrEnum

from conjecture.sequences.formulas.formula import Formula
from conjecture.sequences.programs.program import Program


class Family(StrEnum):
    """The method that produced a fit. The values are part of the keys in `calibration.json`."""

    ALGEBRAIC = "algebraic"
    BINOMIAL = "binomial"
    CLASSIC = "classic"
    COMPOSITION = "composition"
    CONDITION = "condition"
    CONSTANT = "constant"
    DECODED = "decoded"
    DIFFERENCE = "difference"
    DIVISORS = "divisors"
    ETA = "eta"
    EULER = "euler"
    FACTORIAL = "factorial"
    GREEDY = "greedy"
    HOLONOMIC = "holonomic"
    LINEAR = "linear"
    MODULAR = "modular"
    MORPHIC = "morphic"
    MULTIPLE = "multiple"
    MULTIPLICATIVE = "multiplicative"
    NESTED = "nested"
    NUMBERS = "numbers"
    PARTS = "parts"
    POLYNOMIAL = "polynomial"
    POSITIONS = "positions"
    POWER = "power"
    PRIMES = "primes"
    PRODUCT = "product"
    PROGRAM = "program"
    RADIX = "radix"
    RATIO = "ratio"
    SECTIONS = "sections"
    SELF_TRANSFORM = "self-transform"
    SERIES = "series"
    SIEVE = "sieve"
    SPARSE = "sparse"
    STURMIAN = "sturmian"
    SUBSEQUENCE = "subsequence"
    SUMS = "sums"
    TRIANGLE = "triangle"


class SearchMethod(StrEnum):
    """How the search reached a fit. One that tries more formulas has more coincidences.

    The values are part of the keys in `calibration.json`.
    """

    ENUMERATION = "enumeration"
    HELPER = "helper"  # of a transform
    MUTATION = "mutation"
    NEAREST = "nearest"
    NEIGHBOUR = "neighbour"
    PAIR = "pair"
    SINGLE = "single"
    WIDE_BEAM = "wide beam"


@dataclass(frozen=True, slots=True)
class Fit:
    formula: Formula
    family: Family
    initial_count: int  # first terms that the formula lists: initial values and irregular terms
    irregular_count: int  # those of them for which the rule is defined but wrong
    constant_count: int  # numbers fitted to the terms
    template: Program | None = None  # the one that was fitted, if any
    method: SearchMethod | None = None
