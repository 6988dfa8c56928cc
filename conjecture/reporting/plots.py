"""The figures of a report. `STYLE` disables mathtext, because labels may be a user's text."""

import base64
import io
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, PercentFormatter

from conjecture.arithmetic.probes.results import Probe
from conjecture.arithmetic.training.analysis import LOOP_GRID_SIZE
from conjecture.reporting.runs import Curve, LoopGrid, TrainingRun

STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "",
    "font.size": 9,
}
_MAX_LEGEND_ENTRIES = 20
_MAX_GRID_SNAPSHOTS = 6
_MAX_HEATMAP_ROWS = 60
_MAX_LABEL_LENGTH = 12
_LINE_STYLES = ("-", "--", ":", "-.")


def encode_data_url(figure: Figure) -> str:
    """Return `figure` as an SVG data URL. In an `<img>` it runs no script and shares no ids."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(buffer.getvalue()).decode()


def _create_figure(height: float) -> Figure:
    return Figure(figsize=(10, height), layout="constrained")


def _format_percent_axes(axes: Axes, title: str) -> None:
    axes.set_title(title)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.25)


def _draw_curve(axes: Axes, curve: Curve, run_index: int) -> None:
    x, y = np.reshape(sorted(curve.items()), (-1, 2)).T
    line_style = _LINE_STYLES[run_index // 10 % len(_LINE_STYLES)]
    marker = "o" if len(curve) < 8 else ""
    axes.plot(x, y, f"C{run_index % 10}", ls=line_style, marker=marker, ms=3)


def plot_learning_curves(runs: Sequence[TrainingRun]) -> Figure:
    figure = _create_figure(3.8)
    has_validation_loss = any(run.validation_loss for run in runs)
    panels = figure.subplots(1, 2 + has_validation_loss, sharex=True)
    accuracy_axes, loss_axes, *validation_panels = panels
    for index, run in enumerate(runs):
        _draw_curve(accuracy_axes, run.accuracy, index)
        _draw_curve(loss_axes, run.loss, index)
        for axes in validation_panels:
            _draw_curve(axes, run.validation_loss, index)
    _format_percent_axes(accuracy_axes, "Validation accuracy of the top answer")
    for axes, title in zip(
        panels[1:], ("Training loss per token", "Validation loss"), strict=False
    ):
        axes.set_title(title)
        axes.grid(alpha=0.25)
    for axes in panels:
        axes.set(xlabel="examples", xlim=(0, None), ylim=(0, None))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    names = [run.name for run in runs[:_MAX_LEGEND_ENTRIES]]
    labels = [name if len(name) < 40 else "…" + name[-38:] for name in names]
    handles = accuracy_axes.lines[:_MAX_LEGEND_ENTRIES]
    figure.legend(handles, labels, loc="outside right upper", frameon=False)
    return figure


def plot_loop_grids(grids: Mapping[float, LoopGrid]) -> Figure:
    """Plot evenly spaced `grids`, which are keyed by example count. An empty cell is blank."""
    example_counts = sorted(grids)
    positions = np.linspace(0, len(example_counts) - 1, _MAX_GRID_SNAPSHOTS + 1)[1:]
    snapshots = [example_counts[index] for index in np.unique(positions.round().astype(int))]
    figure = _create_figure(2.3)
    panels = figure.subplots(1, len(snapshots), sharey=True, squeeze=False)[0]
    lengths = range(1, LOOP_GRID_SIZE + 1)
    labels = [*map(str, range(1, LOOP_GRID_SIZE)), f"{LOOP_GRID_SIZE}+"]
    for axes, example_count in zip(panels, snapshots, strict=True):
        cells = [[grids[example_count].get((k, j), np.nan) for j in lengths] for k in lengths]
        image = axes.imshow(cells, vmin=0, vmax=1)
        axes.set(title=f"{example_count:,.0f}\nexamples", xlabel="k'")
        axes.set_xticks(range(LOOP_GRID_SIZE), labels)
        axes.set_yticks(range(LOOP_GRID_SIZE), labels)
    panels[0].set_ylabel("k")
    figure.colorbar(image, ax=panels, format=PercentFormatter(1), shrink=0.7)
    return figure


def plot_class_accuracy(curves: Mapping[str, Curve]) -> Figure:
    """Plot a heatmap of `curves` by class, keeping the classes that occur in the most epochs."""
    frequent = sorted(curves, key=lambda name: -len(curves[name]))[:_MAX_HEATMAP_ROWS]
    names = sorted(frequent, key=lambda name: (len(name), name))
    example_counts = sorted({count for name in names for count in curves[name]})
    figure = _create_figure(1.2 + 0.13 * len(names))
    axes = figure.add_subplot(xlabel="evaluation", ylabel="class")
    cells = [[curves[name].get(count, np.nan) for count in example_counts] for name in names]
    image = axes.imshow(cells, vmin=0, vmax=1, aspect="auto", interpolation="none")
    axes.set_yticks(range(len(names)), names, fontsize=7)
    axes.locator_params("x", integer=True, min_n_ticks=1)
    figure.colorbar(image, format=PercentFormatter(1))
    return figure


def plot_confusion_matrix(counts: Mapping[str, Mapping[str, int]]) -> Figure:
    """Plot `counts`, by expected and then predicted class. Colour is the fraction of the row."""
    columns = list(dict.fromkeys([*counts, *(name for row in counts.values() for name in row)]))
    cells = np.array([[row.get(name, 0) for name in columns] for row in counts.values()])
    fractions = cells / cells.sum(axis=1, keepdims=True)
    figure = _create_figure(1.6 + 0.25 * len(counts))
    axes = figure.add_subplot(xlabel="predicted", ylabel="expected")
    image = axes.imshow(fractions, "Blues", vmin=0, vmax=1, aspect="auto", interpolation="none")
    axes.set_xticks(range(len(columns)), [name[:_MAX_LABEL_LENGTH] for name in columns])
    axes.set_yticks(range(len(counts)), [name[:_MAX_LABEL_LENGTH] for name in counts])
    for row, column in np.argwhere(cells):
        colour = "white" if fractions[row, column] > 0.5 else "black"
        axes.text(column, row, cells[row, column], color=colour, size=7, ha="center", va="center")
    figure.colorbar(image, format=PercentFormatter(1))
    return figure


def plot_probe_curves(probe: Probe) -> Figure:
    figure = _create_figure(3)
    panels = (
        (probe.history, "passes", "validation", "Probe: mean accuracy of a bit"),
        (probe.lookup, "context", "held_out", "Lookup table: accuracy of whole answers"),
    )
    for axes, (rows, x_key, held_out_key, title) in zip(figure.subplots(1, 2), panels, strict=True):
        x = [row[x_key] for row in rows]
        for key in ("training", held_out_key):
            axes.plot(x, [row[key] for row in rows], marker="o", ms=3, label=key.replace("_", " "))
        _format_percent_axes(axes, title)
        axes.set_xlabel(x_key)
        axes.locator_params("x", integer=True)
        axes.legend(frameon=False)
    return figure


def plot_number_map(numbers: Sequence[int], points: np.ndarray, modulus: int) -> Figure:
    """Draw each of `numbers` at its row of `points`, coloured by its residue mod `modulus`."""
    figure = _create_figure(5.5)
    axes = figure.add_subplot(xticks=[], yticks=[])
    axes.set_title(f"Embeddings of {len(numbers)} input tokens, coloured by residue mod {modulus}")
    axes.update_datalim(points)
    axes.autoscale_view()
    palette = matplotlib.colormaps["tab10"]
    font_size = 12 if len(numbers) < 100 else 7
    for number, (x, y) in zip(numbers, points, strict=True):
        colour = palette(number % modulus)
        axes.text(x, y, str(number), color=colour, size=font_size, ha="center", va="center")
    return figure
