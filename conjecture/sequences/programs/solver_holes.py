"""Holes that stand for a whole family of formulas, and that one solver fills.

A model writes one as the entire body of a template, as in `terms0 ?eta`.
"""

from enum import StrEnum


class SolverHole(StrEnum):
    """The values are tokens of trained models, and targets in stored corpora."""

    APERIODIC = "?aperiodic"
    BACK_REFERENCE = "?backreference"
    CLASSIC = "?classic"
    CLOSURE = "?closure"
    CONCATENATION = "?concatenation"
    CONDITION = "?condition"
    CONSTANT_DIGITS = "?constant"
    CONVOLUTION = "?convolution"
    DIGIT_POSITIONS = "?positions"
    ETA = "?eta"
    FIXED_TEMPLATE = "?template"
    GREEDY = "?greedy"
    HOLONOMIC = "?holonomic"
    LARGE_EQUATION = "?large"
    MODULAR = "?modular"
    MULTIPLICATIVE = "?multiplicative"
    NESTED = "?nested"
    NONLINEAR = "?nonlinear"
    OTHER_RECURRENCE = "?recurrence"
    PIECEWISE = "?piecewise"
    PRIME_MODULUS = "?primemodulus"
    PRIME_VALUES = "?primevalues"
    PRODUCT = "?product"
    Q_SUM = "?qsum"
    RADIX = "?radix"
    RATIOS = "?ratios"
    RECIPROCAL = "?reciprocal"
    REGULAR = "?regular"
    REPRESENTATIONS = "?representations"
    SELF_TRANSFORM = "?selftransform"
    SERIES_EQUATION = "?series"
    SHORT_RECURRENCE = "?short"
    TABLE = "?table"
    TRIANGLE_ELEMENTS = "?elements"
    # A transform of helper sequences, which the cheapest solvers then solve.
    BINOMIAL_VIEW = "?binomial"
    DECODED_VIEW = "?decoded"
    DIFFERENCE_VIEW = "?differences"
    DIVISOR_VIEW = "?divisors"
    FACTORIAL_VIEW = "?exponential"
    PARTS_VIEW = "?parts"
    POSITION_VIEW = "?runs"
    RATIO_VIEW = "?quotients"
    SECTION_VIEW = "?sections"
    SERIES_VIEW = "?transform"
    SUM_VIEW = "?sums"
    TRIANGLE_VIEW = "?triangle"


SOLVER_HOLES = tuple(hole.value for hole in SolverHole)
SOLVER_HEAD = "terms0"  # of every template that names a solver
