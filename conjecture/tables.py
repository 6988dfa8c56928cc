"""The table reader of every subject: CSV, TSV, aligned columns, Markdown, LaTeX or a worksheet.

`read_table` separates the titles and the header from the rows, and splits each row into cells.
`normalize_integer` decides which cells are exact integers: `25`, `25.` and `2.5e+01` are.
"""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from conjecture.errors import InputError

type Lines = Iterable[tuple[int, str]]

MAX_TITLE_LINES = 1000
GROUPED_NUMBER = re.compile(r"[-+]?[1-9][0-9]{0,2}([,' \u00a0\u202f][0-9]{3})+")

_TYPOGRAPHY = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2026": "...", "\ufeff": None})
_LATEX_SUBSTITUTIONS = (
    (r"(?<=\d)(?:\\,|\{,\})(?=\d{3}(?!\d))", ""),  # digit grouping
    (r"\\[dt]?frac\{(-?\d+)\}\{(\d+)\}", r"\1/\2"),
    (r"\\[lc]?dots[bc]?\b", "..."),
    (r"\\([{}])", r"\1"),
    (
        r"\\(?:begin|end)\{\w+\*?\}(?:\[\w+!?\]|\{[lcr| ]+\})*|\\(?:hline|(?:top|mid|bottom)rule)"
        r"|\\(?:left|right|q?quad|centering|displaystyle)\b|\\[][(),;: \\]|\$",
        " ",
    ),
)
_SEPARATORS = "\t;|&,"  # in order of precedence
_MISSING_VALUE = re.compile(r"(nan|n/?a|null|none|-?inf(inity)?)$|#(N/A|[A-Z]+(/0)?[!?])", re.I)
_COMMENT = re.compile(r"#|```|//|%[\s%-]|%$|(Name: .*|Length: .*)?dtype: \w+$")
_RULE = re.compile(r"[-=+:|\s\u2500-\u257f]{3,}|[\s,;|&\"]*")
_NUMBER = re.compile(r"[-+]?\.?\d[-+\d.,/eE']*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d?([./])\d\d?\1\d{4}")
_TERM_RUN = re.compile(
    r"(?<![\w.^-])-?\d[\d./]*(?:[\s,;]+-?\d[\d./]*){2}"  # three numbers in a row
    r"|[\[{(=:]\s*-?\d[\d./]*\s*[,;\\]$"  # a list that continues on the next line
    r"|[\[{]\s*-?\d[\d./]*$|^\s*[-*]\s+-?\d+$"  # its first term alone, or an item with a bullet
)
_PLAIN_INTEGER = re.compile(r"[-+]?(?:0|[1-9][0-9]*)")
_FLOAT = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,15})(?:\.[0-9]*)?(?:[eE][-+]?[0-9]{1,3})?")
_AMBIGUOUS_FLOAT = re.compile(r"[-+]?[1-9][0-9]{0,2}\.000")  # 1.000 is 1000 in many locales
_MAX_EXACT_FLOAT = 2**53
_MAX_SHORT_FLOAT = 10**7  # R and numpy print 100000 as 1e+05, but keep seven significant digits
_ERROR_CAUSES = (
    (GROUPED_NUMBER, "may be one number with thousands separators. Remove the separators"),
    (r"[-+]?0[0-9]+", "has a leading zero, as after a thousands separator. Remove the separator"),
    (r"[-+]?[0-9]+,[0-9]+", "may have a decimal comma. Write a point, as in 1.5"),
    (r"[-+]?[0-9.,]+[eE][-+]?[0-9]+", "is rounded, as spreadsheets do. Give every digit"),
    (r"[-+]?[0-9]{1,3}(\.[0-9]{3})+", "may have thousands separators. Remove them"),
    (r"[-+]?[0-9]*\.[0-9]+", "has a point where an exact number is needed. Give every digit"),
    (r"[-+]?[0-9]+/0+", "is a division by zero. Correct the fraction"),
    (r"\.{2,}|[\u22ee\u22ef]", "stands for omitted values. Print all of them"),
    (r"", "is an empty cell between two separators. Fill it in or remove one"),
)


class Row(NamedTuple):
    location: str  # `path:line`
    cells: list[str]  # empty cells included
    text: str


@dataclass(frozen=True)
class Table:
    header: list[str]  # the cells of the line above the rows, which may be only a title
    has_index: bool  # whether the first column holds unnamed row labels, as pandas and R write
    first_row: Row
    rows: Iterator[Row]  # `first_row` included


def normalize_integer(cell: str) -> str | None:
    """Return the digits of `cell` if it is an integer, or a float that has lost no digit of one."""
    if _PLAIN_INTEGER.fullmatch(cell):
        return cell
    if not _FLOAT.fullmatch(cell) or _AMBIGUOUS_FLOAT.fullmatch(cell):
        return None
    value = Decimal(cell)
    _, digits, exponent = value.as_tuple()
    has_every_digit = int(exponent) <= 0 or (len(digits) == 1 and abs(value) < _MAX_SHORT_FLOAT)
    is_exact = has_every_digit and abs(value) < _MAX_EXACT_FLOAT and value == int(value)
    return str(int(value)) if is_exact else None


def make_cell_error(cell: str, location: str, default_cause: str) -> InputError:
    """Return the error for a `cell` that is not an exact number, with its most likely cause."""
    causes = (cause for pattern, cause in _ERROR_CAUSES if re.fullmatch(pattern, cell))
    return InputError(f"{location}: `{cell[:40]}` {next(causes, default_cause)}.")


def normalize_line(line: str) -> str:
    """Replace typographic signs with ASCII, and remove LaTeX markup and trailing whitespace."""
    if not line.isascii():
        line = line.translate(_TYPOGRAPHY)
    if "\\" in line or "$" in line:
        for pattern, replacement in _LATEX_SUBSTITUTIONS:
            line = re.sub(pattern, replacement, line)
    return line.rstrip()


def is_content(line: str) -> bool:
    """Return False for a blank line, an empty row, a horizontal rule or a comment."""
    line = line.strip()
    is_comment = _COMMENT.match(line) and not _MISSING_VALUE.match(line)
    return not (is_comment or _RULE.fullmatch(line))


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not _DATE.fullmatch(cell)


def is_title(line: str) -> bool:
    """Return whether `line` is text without values. A missing value, such as NaN, is a value."""
    cells = [cell.strip(' "[]{}()') for cell in re.split(f"[{_SEPARATORS}]", line)]
    first_word = next((word for cell in cells for word in cell.split()), "")
    return not (
        any(map(_is_number, (first_word, *cells)))
        or _MISSING_VALUE.match(first_word)
        or _TERM_RUN.search(line)
    )


def _split_cells(line: str, separator: str, location: str) -> list[str]:
    if separator == " " or (separator == "\t" and "\t" not in line):
        return [cell.strip('"') for cell in re.split(r"[ \t]+", line.strip())]
    if separator == "|":
        line = line.strip().removeprefix("|")
    if '"' not in line:
        return [cell.strip() for cell in line.split(separator)]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"{location}: not valid CSV ({error}). Remove the quotes.") from None
    return [cell.strip() for cell in cells]


def _detect_separator(line: str) -> str:
    unquoted = re.sub(r'"[^"]*"', "", line)
    return next((separator for separator in _SEPARATORS if separator in unquoted), " ")


def _is_default_header(line: str, next_line: str) -> bool:
    """Return whether `line` is `,0,1`, which pandas writes above unnamed columns."""
    names = line.split(",")
    is_numbered = names[1:] == [str(index) for index in range(len(names) - 1)]
    return len(names) > 1 and not names[0] and is_numbered and next_line[:1].isdigit()


def read_table(path: Path | str, lines: Lines, data_pattern: str | None = None) -> Table | None:
    """Stream the table in `lines`, or return None if they hold no values.

    The first row is the first line with a number or a match of `data_pattern`. It determines the
    separator. `path` is used only in locations.
    """
    normalized = ((number, normalize_line(line)) for number, line in lines)
    content = ((f"{path}:{number}", line) for number, line in normalized if is_content(line))
    header_line = ""
    for title_count, (location, line) in enumerate(content):  # noqa: B007 - used after the loop
        has_data = data_pattern and re.search(data_pattern, line)
        if has_data or not is_title(line) or title_count == MAX_TITLE_LINES:
            break
        header_line = line
    else:
        return None
    second = list(itertools.islice(content, 1))
    if second and _is_default_header(line, second[0][1]):
        header_line, (location, line) = line, second.pop()
    separator = _detect_separator(line)
    first_row = Row(location, _split_cells(line, separator, location), line)
    if separator == " " and len(first_row.cells) == 1:
        header = _split_cells(header_line, _detect_separator(header_line), location)
    else:
        header = _split_cells(header_line, separator, location)
    is_aligned = len(header_line) == len(line) and header_line.startswith(" ")
    if separator == " " and (is_aligned or (header[0] == "n" and "  " in header_line)):
        # A printed data frame aligns its names to the right, and has none above the index.
        header = [""] * (len(first_row.cells) - len(header) == 1) + header
    has_index = len(header) == len(first_row.cells) > 1 and bool(first_row.cells[0])
    has_index = has_index and header[0] in ("", "Unnamed: 0") and all(header[1:])
    rows = (
        Row(location, _split_cells(line, separator, location), line)
        for location, line in itertools.chain(second, content)
    )
    return Table(header, has_index, first_row, itertools.chain([first_row], rows))


def drop_empty_columns(rows: Iterable[Row]) -> Iterator[tuple[str, list[str]]]:
    """Yield each row's location and non-empty cells, which must be in the first row's columns."""
    expected = None
    for location, cells, _ in rows:
        columns = [index for index, cell in enumerate(cells) if cell]
        expected = expected or columns
        if columns != expected:
            raise InputError(
                f"{location}: {len(columns)} cells are filled, but not the same {len(expected)} as "
                "in the first row. Give every row the same columns and separator, and no "
                "thousands separators."
            )
        yield location, [cells[index] for index in columns]
