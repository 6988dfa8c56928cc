"""The long Collatz step: from an odd n, apply (3n + 1)/2 while odd, then halve while even.

With n = 2^k m - 1 and m odd, the first loop runs k times and reaches 3^k m - 1; the second runs
k' times. So 27 = 2^2 * 7 - 1 goes to 62, and then to 31, with (k, k') = (2, 1).
"""

import math
from fractions import Fraction

import numpy as np

from conjecture.arithmetic.data.codecs import IntegerArray, narrow_dtype
from conjecture.arithmetic.data.sampling import IntegerSampler

MAX_K = 16  # the largest k sampled when --outcomes sets the distribution of k
RATIO_TOLERANCE = 0.01  # relative distance within which a ratio counts as near another
ERROR_CLASSES = (
    "exactly 2^j (k' underestimated)",
    "near 2^j or 1/B^j",
    "near (2/3)^a, perhaps over B (k underestimated)",
    "other",
)
_bit_length = np.frompyfunc(int.bit_length, 1, 1)


def _count_trailing_zeros(values: IntegerArray) -> IntegerArray:
    if values.dtype != object:
        return np.bitwise_count((values & -values) - 1).astype(np.int64)
    return np.asarray(_bit_length(values & -values)) - 1


def compute_long_step(n: IntegerArray) -> tuple[IntegerArray, IntegerArray, IntegerArray]:
    """Return the successor, k and k' of each odd number in `n`."""
    n = narrow_dtype(n)
    k = _count_trailing_zeros(n + 1)
    max_k = int(k.max(initial=0))
    if 3**max_k * (int(n.max(initial=0)) + 1) >> max_k >= 2**62:
        n, k = n.astype(object), k.astype(object)
    peak = 3**k * ((n + 1) >> k) - 1
    halvings = _count_trailing_zeros(peak)
    return peak >> halvings, k, halvings


def compute_successor_bound(high: int) -> int:
    """Return an upper bound on the successor of any odd number up to `high`."""
    k = (high + 1).bit_length() - 1
    return 3**k * (high + 1) >> k


def sample_odd_inputs(sampler: IntegerSampler, count: int) -> IntegerArray:
    return 2 * sampler.sample_range(sampler.low // 2, (sampler.high - 1) // 2, (count, 1)) + 1


def sample_inputs_with_k(sampler: IntegerSampler, k: IntegerArray) -> IntegerArray:
    """Sample an odd number for each value in `k` that has one in the range of `sampler`."""
    k = k.astype(object)
    low, high = -((-sampler.low - 1) >> k) // 2, (((sampler.high + 1) >> k) - 1) // 2
    k, low, high = (column[low <= high] for column in (k, low, high))
    return (((2 * sampler.sample_range(low, high, k.shape) + 1) << k) - 1)[:, None]


def classify_error(predicted: int, target: int, base: int) -> str:
    """Return the entry of ERROR_CLASSES for the ratio of `predicted` to `target`."""
    if predicted <= 0:
        return ERROR_CLASSES[3]
    ratio = Fraction(predicted, target)
    if ratio.denominator == 1 and ratio.numerator.bit_count() == 1:
        return ERROR_CLASSES[0]
    log_ratio = math.log(predicted) - math.log(target)

    def is_near_power(log: float, factor: float, min_exponent: int) -> bool:
        exponent = max(round(log / math.log(factor)), min_exponent)
        return abs(log - exponent * math.log(factor)) < RATIO_TOLERANCE

    if is_near_power(log_ratio, 2, 0) or is_near_power(log_ratio, 1 / base, 1):
        return ERROR_CLASSES[1]
    if is_near_power(log_ratio, 2 / 3, 1) or is_near_power(log_ratio + math.log(base), 2 / 3, 1):
        return ERROR_CLASSES[2]
    return ERROR_CLASSES[3]
