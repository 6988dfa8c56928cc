"""`conjecture report`: one self-contained HTML page, without scripts, on runs and libraries."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import matplotlib
from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from conjecture.arithmetic.probes.results import Probe
from conjecture.arithmetic.training.evaluation import evaluate_integer_model
from conjecture.arithmetic.training.predictor import IntegerPredictor
from conjecture.arithmetic.training.train import TEST_FILENAME
from conjecture.errors import InputError
from conjecture.reporting import plots, score_tables
from conjecture.reporting.number_embeddings import plot_number_embeddings
from conjecture.reporting.runs import (
    TrainingRun,
    find_varying_settings,
    get_final_point,
    locate_runs,
    read_run,
)

_MAX_TABLE_ENTRIES = 40


@dataclass
class Section:
    """The values that `page.html` shows for one run, probe or library."""

    name: str
    rows: Iterable[score_tables.Row] = ()
    lines: Sequence[str] = ()
    figures: dict[str, str] = field(default_factory=dict)  # data URLs by caption
    settings: Mapping[str, str] = field(default_factory=dict)
    test_accuracy: str = ""

    def add_figure(self, caption: str, figure: Figure | None) -> None:
        if figure:
            self.figures[caption] = plots.encode_data_url(figure)


def _build_run_section(run: TrainingRun) -> Section:
    section = Section(run.name, settings=run.settings)
    if run.loop_grids:
        figure = plots.plot_loop_grids(run.loop_grids)
        section.add_figure("Validation accuracy by (k, k') over time", figure)
    if len(run.class_curves) > 1:
        metric = "Share with the answer anywhere in the beam" if run.credits_beam else "Accuracy"
        figure = plots.plot_class_accuracy(run.class_curves)
        section.add_figure(f"{metric}, by class over time", figure)
    if run.model_directory:
        predictor = IntegerPredictor.load(run.model_directory)
        if (run.model_directory / TEST_FILENAME).is_file():
            evaluation = evaluate_integer_model(predictor)
            section.rows = list(score_tables.format_evaluation_rows(evaluation, _MAX_TABLE_ENTRIES))
            section.test_accuracy = f"{evaluation.accuracy:.2%}"
            if counts := evaluation.analyses.get("confusion"):
                section.add_figure(
                    "Confusion matrix of the test", plots.plot_confusion_matrix(counts)
                )
        section.add_figure("Number embeddings, by t-SNE", plot_number_embeddings(predictor))
    return section


def _build_probe_section(name: str, probe: Probe) -> Section:
    section = Section(
        f"{name}: a probe of {probe.source}",
        rows=list(score_tables.format_probe_rows(probe)),
        lines=score_tables.format_rule_lines(probe),
    )
    figure = plots.plot_probe_curves(probe)
    section.add_figure("Accuracy by passes, and the lookup-table ceiling", figure)
    return section


def _build_library_section(source: str | Path) -> Section:
    from conjecture.reporting.library_map import plot_library_map

    section = Section(f"The library {Path(source).name}")
    try:
        section.add_figure("Theorems by article", plot_library_map(source))
    except InputError as error:
        raise InputError(f"{source} holds no run, so it was read as a library. {error}") from None
    return section


def _format_summary_row(run: TrainingRun, section: Section, columns: Sequence[str]) -> list[str]:
    example_count, accuracy = get_final_point(run.accuracy)
    return [
        f"{example_count:,.0f}",
        f"{accuracy:.2%}" if run.accuracy else "",
        section.test_accuracy,
        *(run.settings.get(name, "") for name in columns),
    ]


def render_report(sources: Sequence[str | Path], report: Callable[[str], None]) -> str:
    """Return the HTML page for `sources`, and pass progress messages to `report`."""
    run_paths, libraries = locate_runs(sources)
    loaded = {name: read_run(name, path) for name, path in run_paths.items()}
    runs = [run for run in loaded.values() if isinstance(run, TrainingRun)]
    probes = {name: probe for name, probe in loaded.items() if isinstance(probe, Probe)}
    varying_settings = find_varying_settings(runs)
    sections = []
    summary_rows = []
    with matplotlib.rc_context(plots.STYLE):
        for run in runs:
            report(f"analysing {run.name}")
            sections.append(_build_run_section(run))
            summary_rows.append(_format_summary_row(run, sections[-1], varying_settings))
        sections += [_build_probe_section(name, probe) for name, probe in probes.items()]
        sections += map(_build_library_section, libraries)
        curves_url = plots.encode_data_url(plots.plot_learning_curves(runs)) if runs else None
    environment = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    return environment.get_template("page.html").render(
        curves_url=curves_url,
        varying_settings=varying_settings,
        summary_rows=summary_rows,
        sections=sections,
    )
