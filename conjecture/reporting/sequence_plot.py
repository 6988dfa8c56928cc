"""A plot of a sequence: the given terms, and those that its best formula predicts."""

import io
import math
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from conjecture.files import write_atomically
from conjecture.outputs import check_replaceable, compute_job_stamp
from conjecture.sequences.formulas.values import Exact, RoundedFloat
from conjecture.sequences.results import SequenceResult

_MAX_LINEAR_DECADES = 4  # a wider range of magnitudes gets a logarithmic axis
_MAX_FLOAT_EXPONENT = 300
_MAX_LARGE_MARKERS = 150
_ROUNDING_MARGIN = 100  # of the y axis of terms that are constant, in rounding errors
_DPI = 150


def _compute_signed_log(term: Exact | float) -> float:
    """Return sign(term) * log10(1 + |term|), also for a `term` outside the range of a float."""
    if isinstance(term, float):
        return math.copysign(math.log10(1 + abs(term)), term)
    numerator, denominator = int(term.numerator), int(term.denominator)
    magnitude = math.log10(abs(numerator) + denominator) - math.log10(denominator)
    return magnitude * (1 if numerator > 0 else -1)


def _format_log_tick(exponent: float, _: object) -> str:
    return f"${'-' if exponent < 0 else ''}10^{{{abs(exponent):.0f}}}$" if exponent else "0"


def plot_sequence(result: SequenceResult) -> Figure:
    next_terms = result.candidates[0].next if result.candidates else result.guess
    given_terms = result.entry.all_terms
    points = [
        (index, term)
        for index, term in enumerate(result.complete_entry().all_terms + next_terms)
        if term is not None
    ]
    terms = [term for _, term in points]
    is_given = np.array([i < len(given_terms) and given_terms[i] is not None for i, _ in points])
    figure = Figure(figsize=(8, 3), layout="constrained")
    axes = figure.subplots()
    y = list(map(_compute_signed_log, terms))
    largest = max(map(abs, y))
    if largest - min(map(abs, y)) > _MAX_LINEAR_DECADES or largest > _MAX_FLOAT_EXPONENT:
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.yaxis.set_major_formatter(FuncFormatter(_format_log_tick))
    else:
        y = list(map(float, terms))
        error = max(
            (term.error for term in given_terms if isinstance(term, RoundedFloat)), default=0
        )
        if error and max(y) - min(y) <= 2 * error:  # autoscaling would magnify the rounding
            axes.set_ylim(min(y) - _ROUNDING_MARGIN * error, max(y) + _ROUNDING_MARGIN * error)
            axes.ticklabel_format(axis="y", useOffset=False)
    x = result.offset + np.array([index for index, _ in points])
    marker_size = 5 if len(terms) < _MAX_LARGE_MARKERS else 1
    axes.plot(x, y, color="0.8", linewidth=0.8)
    axes.plot(x[is_given], np.array(y)[is_given], "o", ms=marker_size, label="given")
    if not is_given.all():
        label = "predicted" if result.candidates else "guessed, with no formula"
        axes.plot(
            x[~is_given], np.array(y)[~is_given], "D", ms=marker_size, fillstyle="none", label=label
        )
    axes.set(xlabel="n", ylabel="a(n)", title=result.id or "")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    return figure


def save_sequence_plot(result: SequenceResult, path: Path) -> None:
    """Save the plot to `path`, which may hold only an earlier plot of the same terms."""
    job_stamp = compute_job_stamp("plot", list(map(_compute_signed_log, result.entry.terms)))

    def is_same_plot(existing_path: Path) -> bool:
        if job_stamp.encode() in (content := existing_path.read_bytes()):
            return True
        plot_sequence(result).savefig(unstamped := io.BytesIO(), format="png", dpi=_DPI)
        return unstamped.getvalue() == content

    check_replaceable(path, is_same_plot)
    stamp_key = "Description" if path.suffix.lower() == ".svg" else "Keywords"
    with write_atomically(path) as temporary_path:
        plot_sequence(result).savefig(temporary_path, dpi=_DPI, metadata={stamp_key: job_stamp})
