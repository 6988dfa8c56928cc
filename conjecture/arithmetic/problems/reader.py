"""Files of a problem's examples: Python literals, integer tables or Axolver's tokens."""

from collections.abc import Iterator
from pathlib import Path

from conjecture.arithmetic.data import axolver, csv_reader
from conjecture.arithmetic.data.values import Value, parse_value
from conjecture.errors import InputError
from conjecture.files import read_lines


def _read_rows(path: Path | str, base: int) -> Iterator[tuple[str, list[Value]]]:
    """Yield the location and the tab-separated values of each row; an integer table's cells."""
    if csv_reader.has_table_suffix(Path(path)):
        yield from ((location, list(row)) for location, row in csv_reader.read_integer_rows(path))
        return
    for line_number, line in read_lines(path):
        location = f"{path}:{line_number}"
        texts = [text for text in line.split("\t") if text.strip()]
        try:
            if axolver.LINE_START.match(line):
                yield location, [axolver.parse_axolver_value(text, base) for text in texts]
            elif texts:
                yield location, list(map(parse_value, texts))
        except ValueError as error:
            raise InputError(f"{location}: {error}. Correct or remove the line.") from None


def _join_arguments(arguments: list[Value]) -> Value:
    return tuple(arguments) if len(arguments) > 1 else arguments[0]


def read_value_inputs(path: Path | str, base: int) -> Iterator[tuple[str, Value]]:
    """Yield the location and the input of each row. `base` is that of Axolver's digits."""
    return ((location, _join_arguments(row)) for location, row in _read_rows(path, base))


def read_value_examples(path: Path, base: int) -> Iterator[tuple[str, Value, Value]]:
    """Yield the location, input and answer of each row. The answer is the last column."""
    for location, (*arguments, answer) in _read_rows(path, base):
        if not arguments:
            raise InputError(f"{location}: there is no answer. Write the input, a tab, the answer.")
        yield location, _join_arguments(arguments), answer
