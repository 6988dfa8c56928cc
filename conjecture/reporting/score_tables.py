"""Evaluation and probe scores as rows of text, for both the terminal and the HTML report."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from conjecture.arithmetic.probes.results import Probe
    from conjecture.arithmetic.training.evaluation import Evaluation

Row = tuple[str, list[str]]  # a title, and cells that must not be wrapped

_TITLES = {
    "loops": "by k,k'",
    "by_residue": "",
    "ratios": "wrong / right",
    "shared_digits": "errors sharing a",
    "overlap": "seen, left out",
}


def _format_value(value: Any) -> str:
    match value:
        case [int(correct_count), int(total_count)] if total_count:
            return f"{correct_count / total_count:.1%} of {total_count:,}"
        case float():
            return f"{value:.2%}"
        case int():
            return f"{value:,}"
    return "unknown" if value is None else str(value)


def _format_accuracy(accuracy: float, interval: Sequence[float]) -> str:
    return f"{accuracy:.2%} (95% interval {interval[0]:.2%} to {interval[1]:.2%})"


def _format_table(title: str, table: Mapping[str, Any], max_entries: int) -> Iterator[Row]:
    """Yield a row for each innermost table, with its `max_entries` largest classes."""
    if all(isinstance(entry, dict) for entry in table.values()):
        for name, entry in table.items():
            yield from _format_table(f"{title} {name}".strip(), entry, max_entries)
        return
    by_size = sorted(table, key=lambda x: -table[x][1] if isinstance(table[x], list) else 0)
    largest = set(by_size[:max_entries])
    cells = [f"{name}: {_format_value(value)}" for name, value in table.items() if name in largest]
    if len(table) > max_entries:
        cells.append(f"and {len(table) - max_entries} more")
    yield title, cells


def format_evaluation_rows(evaluation: Evaluation, max_entries: int) -> Iterator[Row]:
    """Yield the scores and analyses of `evaluation`, with at most `max_entries` cells in a row."""
    scores = dict(evaluation.scores)
    scores["accuracy"] = _format_accuracy(scores["accuracy"], scores.pop("interval"))
    for name, value in (scores | dict(evaluation.analyses)).items():
        if name == "confusion":  # the report plots it
            continue
        title = _TITLES.get(name, name.replace("_", " "))
        if isinstance(value, dict):
            yield from _format_table(title, value, max_entries)
        else:
            yield title, [_format_value(value)]


def format_probe_rows(probe: Probe) -> Iterator[Row]:
    yield "fitted", [f"{probe.examples:,} examples of {probe.bits:,} bits"]
    yield "accuracy", [_format_accuracy(probe.accuracy, probe.interval)]
    yield "majority baseline", [_format_value(probe.majority_baseline)]
    for key in ("training", "validation"):
        title = f"bits by passes, {key}"
        yield title, [f"{row['passes']:.0f}: {row[key]:.2%}" for row in probe.history]
    for key in ("training", "held_out"):
        title = f"lookup by context, {key.replace('_', ' ')}"
        yield title, [f"{row['context']:.0f}: {row[key]:.2%}" for row in probe.lookup]


def format_rule_lines(probe: Probe) -> list[str]:
    return [
        f"{rule.format_sentence()} "
        f"(Right on {rule.accuracy:.2%}; majority {rule.majority_baseline:.2%}.)"
        for rule in probe.rules
    ]
