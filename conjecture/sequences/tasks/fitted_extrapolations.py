"""Extrapolations whose coefficients are fitted to the latest terms, for the numeric model.

Each solves a square linear system on the shortest window that determines it, in floating point.
They are linear and quadratic autoregressions with a trend, and polynomial and rational
extrapolation.
"""

import itertools

import numpy as np

from conjecture.sequences.programs.compilation import jit, jit_without_nrt
from conjecture.sequences.tasks.features import Floats

_MAX_COLUMN_COUNT = 8
_PIVOT_TOLERANCE = 1e-12
_LAGS = range(1, 7)
_SQUARED = 100  # added to a lag, for the square of that term


def _list_trend(degree: int) -> list[tuple[int, int]]:
    return [(-1, power) for power in range(degree + 1)]


# A column (lag, power) is a(n - lag) * n^power. Lag -1 stands for 1, and lag 0 for a(n) itself.
# Trained weights depend on the order.
_MODELS = [
    *([(lag, 0), *_list_trend(1)] for lag in _LAGS),
    *([(lag, 0), (lag, 1), (-1, 0)] for lag in _LAGS),
    *([*((lag + 1, 0) for lag in range(order)), *_list_trend(1)] for order in range(2, 7)),
    [(1, 0), *_list_trend(2)],
    [(1, 0), (0, 1), (1, 1)],  # a rational ratio of consecutive terms
    _list_trend(4),
    [(0, 1), *_list_trend(2)],  # rational functions
    [(0, 1), (0, 2), *_list_trend(3)],
    *([(_SQUARED + lag, 0), (-1, 0), (lag, 0)] for lag in _LAGS),
    *([(lag, 0), (lag, 1), *_list_trend(2), (lag, 2)] for lag in _LAGS),
    *([(u, 0), (v, 0), *_list_trend(1)] for u, v in itertools.combinations(_LAGS, 2) if v > 2),
]
FITTED_COUNT = len(_MODELS)
_COLUMN_COUNTS = np.array(list(map(len, _MODELS)))
_COLUMNS = np.array([model + [(-1, 0)] * (_MAX_COLUMN_COUNT - len(model)) for model in _MODELS])


@jit_without_nrt
def _predict_term(terms: Floats, index: int, model: int, matrix: Floats) -> float:
    """Return the prediction of `terms[index]` from the earlier terms, or 0 if there are too few.

    The variable n is 0 at `index`, so a column with a positive power is 0 in the predicted row.
    """
    size = _COLUMN_COUNTS[model]
    max_lag = 0
    for column in range(size):
        lag = _COLUMNS[model, column, 0]
        max_lag = max(max_lag, lag - _SQUARED if lag > _SQUARED else lag)
    # With fewer rows than columns, the last columns get the coefficient 0.
    row_count = min(size, index - max_lag)
    if row_count < 1:
        return 0.0
    for row in range(row_count + 1):  # row 0 is the predicted one
        scale = abs(terms[index - row]) + abs(terms[index - max(row, 1)]) + 1e-100 if row else 1.0
        for column in range(size):
            lag, power = _COLUMNS[model, column, 0], _COLUMNS[model, column, 1]
            if lag > _SQUARED:
                value = terms[index - row - lag + _SQUARED] ** 2
            else:
                value = 1.0 if lag < 0 else terms[index - row - lag] if row or lag else 0.0
            matrix[row, column] = value * float(row) ** power / scale
        matrix[row, size] = terms[index - row] / scale if row else 0.0
    # Gaussian elimination leaves minus the prediction in row 0.
    rank = 0
    for column in range(size):
        pivot, largest = 0, 0.0
        for row in range(1, row_count + 1):
            largest = max(largest, abs(matrix[row, column]))
            if row > rank and (not pivot or abs(matrix[row, column]) > abs(matrix[pivot, column])):
                pivot = row
        if not pivot or abs(matrix[pivot, column]) <= _PIVOT_TOLERANCE * largest:
            continue
        rank += 1
        for other in range(size + 1):
            matrix[rank, other], matrix[pivot, other] = matrix[pivot, other], matrix[rank, other]
        for row in range(row_count + 1):
            if row == 0 or row > rank:
                factor = matrix[row, column] / matrix[rank, column]
                for other in range(column, size + 1):
                    matrix[row, other] -= factor * matrix[rank, other]
    return -matrix[0, size]


@jit
def compute_fitted_extrapolations(values: Floats, starts: np.ndarray, stops: np.ndarray) -> Floats:
    """Return (extrapolations, sequences, positions) for `values`, given as (sequences, positions).

    Only the positions from `starts` to `stops` of each sequence are computed; the rest are 0.
    """
    predictions = np.zeros((FITTED_COUNT, *values.shape))
    matrix = np.zeros((_MAX_COLUMN_COUNT + 1, _MAX_COLUMN_COUNT + 1))
    for row in range(len(values)):
        for index in range(starts[row], stops[row]):
            for model in range(FITTED_COUNT):
                predictions[model, row, index] = _predict_term(values[row], index, model, matrix)
    return predictions
