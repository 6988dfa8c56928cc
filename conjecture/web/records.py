"""Results as the API returns them: their `to_json`, with what the page needs to show them."""

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from latex2mathml.converter import convert

from conjecture.errors import InputError
from conjecture.sequences import exports
from conjecture.sequences.config import EXPORT_FORMATS
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.formula import Form
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.row_shapes import RowShape, find_row_shape
from conjecture.sequences.results import Candidate, SequenceResult

if TYPE_CHECKING:
    from conjecture.statements.checker import Checker

type Record = dict[str, Any]

_MAX_TYPESET_LENGTH = 2000  # characters of a formula
_NARROW_PLOT_INCHES = (3.4, 2.4)  # at phone width, this keeps the labels at their nominal size


def _convert_to_mathml(formula: str, entry: Entry) -> list[str]:
    """Return one element for each clause of `formula`, or none if it is too long to typeset."""
    if len(formula) > _MAX_TYPESET_LENGTH:
        return []
    return [
        convert(x, display="block") for x in exports.format_latex_clauses(formula, entry.is_real)
    ]


def _export_candidate(result: SequenceResult, export_format: str, rank: int) -> str:
    """Return the export, or the reason why the candidate has none in `export_format`."""
    try:
        return result.export(export_format, rank)
    except InputError as error:
        return str(error)


def _iterate_row_lengths(candidate: Candidate, entry: Entry) -> Iterator[int]:
    """Yield the lengths of the rows that hold the given and next terms; none if not a triangle."""
    if entry.is_real or (formula := parse_formula(candidate.formula)).form is not Form.TRIANGLE:
        return
    shape = find_row_shape(formula) or RowShape(0, 0)
    remaining_count = len(entry.all_terms) + len(candidate.next)
    for row_index in itertools.count():
        if remaining_count <= 0:
            return
        yield (length := shape.get_row_length(row_index))
        remaining_count -= length


def serialize_sequence_result(result: SequenceResult) -> Record:
    """Return the JSON of `result` with plots, MathML, exports and the row lengths of a triangle."""
    from conjecture.reporting.plots import encode_data_url
    from conjecture.reporting.sequence_plot import plot_sequence

    record, entry = result.to_json(), result.entry
    figure = plot_sequence(result)
    (axes,) = figure.axes
    axes.set_title("")
    axes.legend(frameon=False, ncols=2, loc="lower right", bbox_to_anchor=(1, 1), borderpad=0)
    record["plot"] = encode_data_url(figure)
    figure.set_size_inches(_NARROW_PLOT_INCHES)
    record["narrow_plot"] = encode_data_url(figure)
    for item in (*record["candidates"], *record["corrections"], *record["columns"]):
        formulas = (item["formula"], *item.get("also", ()))
        item["mathml"] = [_convert_to_mathml(formula, entry) for formula in formulas]
    for rank, item in enumerate(record["candidates"]):
        item["exports"] = {name: _export_candidate(result, name, rank) for name in EXPORT_FORMATS}
        item["row_lengths"] = list(_iterate_row_lengths(result.candidates[rank], entry))
    return record


def add_premise_statements(record: Record, checker: Checker) -> Record:
    """Return `record`, a statement's, with the text of the premises of it and of its candidates."""
    library = checker.library
    names = [name for item in record.get("candidates", [record]) for name in item["premises"]]
    statements = {
        name: checker.language.show(library.get_fact(name).formula)
        for name in (*names, *record.get("prompt_premises", ()))
        if name in library.tables.fact_indices
    }
    return record | {"premise_statements": statements}
