"""Reading sequences from files. The format is detected from the content, not the file name."""

import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from conjecture import tables
from conjecture.errors import InputError
from conjecture.files import MAX_LINE_LENGTH, read_lines
from conjecture.sequences.detection import INDEXED_TERM, OUTPUT_LABEL, PROMPT, is_polynomial_list
from conjecture.sequences.entry import UNKNOWN_TERM, Entry
from conjecture.sequences.io import layouts, numerals
from conjecture.sequences.io.lists import parse_lists
from conjecture.tables import Lines

_BULK_LINE = re.compile(r'\s*"?(A[0-9]{6,7})\s*"?\s*[,;\t](?!\s*[^\W\d][^,;\t]*$)', re.I)
_TAGGED_LINE = re.compile(r"\s*%(\w)\s+(A[0-9]{6,7})\s*(.*)")
_JSON = re.compile(r'[\[\s]*\{\s*["}]|null$')
# A bracket that is not part of `a(n)`, a label, or MATLAB's heading of a wrapped row.
_LIST_SYNTAX = re.compile(r'[\[{(](?!n[)}])|^\s*[^\W\d][^,;\t"]*(=|:|<-)|<\||\\$|^\s*Columns? \d')
_LIST_START = re.compile(
    r"[\[{(]$|<\||^\s*Columns? \d+( (through|and) \d+)?:?$"
    r"""|[\[{](\s*|[\w.]+\()['"]?[-+]?\d|\w\(\s*-?\d+L?,"""
)
_LITERAL_COMMAND = re.compile(r"([^=]*(=|<-))?\s*(c|[\w.]*array)?[-\d\s,;L\[\]{}()]+")
# A trailing comment, a timing, and the row and column labels of a matrix in R.
_ANNOTATION = re.compile(r"(?<=[\d\]}),;]) +# .*|^(?:Time:|time =) .*|^ *\[\d+,\]|\[,\d+\]")
# `start: 0`, `first term 0` or `a0 0` may be a labelled term; `Table 2` and `Data 2026` are titles.
_NUMBERED_TITLE = (
    r"(table|tab|figure|fig|sheet|page|column|list|sequence|seq|series|example|exercise|problem"
    r"|question|part|section|chapter|run|test|trial|case|version)\.?\s|\S+\s+(19|20)\d\d$"
)
_LABELLED_NUMBER = re.compile(
    rf"[^\d]*[:=]\s*-?\d+|\s*(?!{_NUMBERED_TITLE})(\S+|\D*\b(term|value|is))\s+-?\d+", re.I
)
_SAMPLE_LINE_COUNT = 10
_SAMPLE_LENGTH = 1000  # characters of a line
_MAX_BAD_LINES = 20


def read_entries(path: Path | str) -> Iterator[Entry]:
    """Stream the sequences in `path`: terms, a table, a b-file, entries, JSON or `stripped`."""
    return parse_entries(path, read_lines(path))


def parse_entries(path: Path | str, numbered_lines: Lines) -> Iterator[Entry]:
    """Stream the sequences in `numbered_lines`. `path` names them in error messages."""
    lines: Lines = (
        (number, line.rstrip()) for number, line in numbered_lines if tables.is_content(line)
    )
    sample = list(itertools.islice(lines, _SAMPLE_LINE_COUNT))
    if not sample:
        raise InputError(f"{path}: the file holds no terms. Add some, such as 1,2,4,7,11,16.")
    lines = itertools.chain(sample, lines)
    if sample[0][1].startswith("version https://git-lfs"):
        raise InputError(f"{path}: this is a Git LFS pointer, not its file. Run `git lfs pull`.")
    if _JSON.match("".join(line[:100] for _, line in sample).strip()):
        yield from _parse_json_entries(path, lines)
    elif any(_TAGGED_LINE.match(line) for _, line in sample):
        yield from _parse_tagged_entries(path, lines)
    elif any(_BULK_LINE.match(line) for _, line in sample):
        rows = itertools.dropwhile(
            lambda x: tables.is_title(x[1]) and not _BULK_LINE.match(x[1]), lines
        )
        yield from _parse_bulk_entries(path, rows)
    elif is_polynomial_list(",".join(line[:_SAMPLE_LENGTH] for _, line in sample)):
        from conjecture.sequences.io.polynomials import parse_polynomials  # imports lark

        yield parse_polynomials(str(path), lines)
    else:
        has_output_label = any(OUTPUT_LABEL.match(line.lstrip()) for _, line in sample)
        yield from _read_list_or_table(path, _normalize_lines(lines, has_output_label))


def _normalize_lines(lines: Lines, has_output_label: bool) -> Iterator[tuple[int, str]]:
    """Remove markup, and the commands of a session. A command that lists the terms is kept."""
    for number, line in lines:
        if prompt := PROMPT.match(line.lstrip()):
            command = line.lstrip()[prompt.end() :]
            is_complete = sum(map(command.count, "[{(")) <= sum(map(command.count, ")}]"))
            if is_complete and (has_output_label or not _LITERAL_COMMAND.fullmatch(command)):
                continue
        line = tables.normalize_line(_ANNOTATION.sub("", line)).replace("//", "/")
        if INDEXED_TERM.match(line) and not INDEXED_TERM.sub("", line):
            yield from ((number, f"{a or b} {term}") for a, b, term in INDEXED_TERM.findall(line))
        elif tables.is_content(line):
            yield number, line


def _is_title(line: str) -> bool:
    if OUTPUT_LABEL.match(line.lstrip()):
        line = OUTPUT_LABEL.sub("", line, count=1)
    return tables.is_title(line) and not _LIST_START.search(line)


def _read_list_or_table(path: Path | str, lines: Iterator[tuple[int, str]]) -> Iterator[Entry]:
    titles: list[tuple[int, str]] = []
    for first in lines:
        if not _is_title(first[1]) or len(titles) == tables.MAX_TITLE_LINES:
            break
        titles.append(first)
    else:
        number, line = titles[-1] if titles else (1, "")
        yield numerals.parse_entry(numerals.split_fields(line), f"{path}:{number}")
        return
    second = list(itertools.islice(lines, 1))
    body = itertools.chain([first], second, lines)
    has_leading_comma = re.search(r"^[^,]*\d(,.*\d)?$", first[1]) and any(
        line.lstrip().startswith(", ") for _, line in second
    )
    if has_leading_comma or _LIST_SYNTAX.search(first[1]):
        yield from layouts.extract_from_rows(path, parse_lists(path, body))
        return
    if (
        titles
        and _LABELLED_NUMBER.fullmatch(titles[-1][1])
        and len(numerals.split_fields(first[1])) == 1
    ):
        raise InputError(
            f"{path}:{titles[-1][0]}: `{titles[-1][1][:40]}` may be a title or the first term. "
            "Remove the label, or start the line with #."
        )
    if table := tables.read_table(path, itertools.chain(titles[-1:], body)):
        yield from layouts.extract_from_table(path, table)
    else:
        yield numerals.parse_entry(numerals.split_fields(first[1]), f"{path}:{first[0]}")


def _parse_bulk_line(line: str, location: str) -> Entry:
    """Parse one line of `stripped`: `A000045 ,0,1,1,2,`."""
    if not (match := _BULK_LINE.match(line)):
        raise InputError(
            f"{location}: expected a line such as `A000045 ,0,1,1,2,`. Correct or remove it."
        )
    values = numerals.split_fields(rest := line[match.end() :])
    values = ["", *values] if values and rest.lstrip()[0] in ",;" else values
    return Entry(numerals.parse_exact_terms(values, location) if values else (), match[1].upper())


def _parse_bulk_entries(path: Path | str, lines: Lines) -> Iterator[Entry]:
    """Skip up to `_MAX_BAD_LINES` invalid lines, and raise one error for them at the end."""
    errors: list[str] = []
    for number, line in lines:
        try:
            yield _parse_bulk_line(line, f"{path}:{number}")
        except InputError as error:
            errors.append(str(error))
            if len(errors) == _MAX_BAD_LINES:
                errors.append("That is too many bad lines, so the rest was not read.")
                break
    if errors:
        raise InputError("\n".join(errors))


def _parse_tagged_entries(path: Path | str, lines: Lines) -> Iterator[Entry]:
    """Parse the OEIS internal format, whose lines start like `%S A000045`."""
    tagged = ((number, match) for number, line in lines if (match := _TAGGED_LINE.match(line)))
    for a_number, group in itertools.groupby(tagged, key=lambda item: item[1][2]):
        tags: dict[str, list[tuple[str, str]]] = {}
        for number, match in group:
            tags.setdefault(match[1], []).append((match[3], f"{path}:{number}"))
        # Older files keep signed terms in %V, %W and %X.
        rows = [row for tag in ("VWX" if "V" in tags else "STU") for row in tags.get(tag, [])]
        terms = [
            t
            for text, location in rows
            for t in numerals.parse_exact_terms(numerals.split_fields(text), location)
        ]
        offset = _parse_offset(*tags["O"][0]) if "O" in tags else None
        title = tags["N"][0][0] if "N" in tags else None
        yield Entry(
            tuple(terms), a_number, offset, title, tuple(text for text, _ in tags.get("F", []))
        )


def _parse_offset(text: str, location: str) -> int:
    return numerals.parse_integer(text.split(",")[0].strip(), location, "the offset")


def parse_json_values(path: Path | str, lines: Lines) -> Iterator[tuple[str, Any]]:
    """Yield the location and value of each JSON value in `lines`. A value may span lines.

    Numbers are returned as strings, so that none loses digits.
    """
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)
    lines = iter(lines)
    for number, line in lines:
        try:
            try:
                yield f"{path}:{number}", decoder.decode(line := line.strip())
            except json.JSONDecodeError as error:
                if error.pos < len(line):
                    raise
                text = [line]
                previous_number = number
                for next_number, next_line in lines:
                    text.append("\n" * (next_number - previous_number) + next_line)
                    previous_number = next_number
                    if len(text) > MAX_LINE_LENGTH // 10:
                        raise InputError(f"{path}: the JSON is too long. Split it.") from None
                yield f"{path}:{number}", decoder.decode("".join(text))
        except json.JSONDecodeError as error:
            location = f"{path}:{number + error.lineno - 1}"
            raise InputError(f"{location}: not valid JSON ({error.msg}). Save it again.") from None
        except RecursionError:
            raise InputError(f"{path}:{number}: the JSON is nested too deeply.") from None


def _parse_json_entries(path: Path | str, lines: Lines) -> Iterator[Entry]:
    for location, value in parse_json_values(path, lines):
        if isinstance(value, dict) and "results" in value:
            value = value["results"]
        if not value:
            raise InputError(
                f"{location}: the JSON holds no sequence. Save a response with a match."
            )
        is_batch = isinstance(value, list) and all(isinstance(item, list | dict) for item in value)
        yield from (_parse_json_entry(item, location) for item in (value if is_batch else [value]))


def _parse_json_entry(value: Any, location: str) -> Entry:
    record = value if isinstance(value, dict) else {"terms": value}
    terms = record.get("data", record.get("terms"))
    if not isinstance(terms, str | list):
        raise InputError(
            f"{location}: expected a list of terms, or an object with `data` or `terms`."
        )
    fields = numerals.split_fields(terms) if isinstance(terms, str) else terms
    values = [UNKNOWN_TERM if field is None else str(field) for field in fields]
    a_number = str(record.get("id"))
    if "number" in record:
        a_number = f"A{numerals.parse_integer(str(record['number']), location, 'the A-number'):06}"
    formulas = record.get("formula") or []
    match record.get("candidates"):
        case [{"formula": best, "also": list(others)}, *_]:  # a result of `generate`
            formulas = [best, *others]
    return replace(
        numerals.parse_entry(values, location),
        id=a_number if re.fullmatch(r"A[0-9]{6,7}", a_number) else None,
        offset=None
        if record.get("offset") is None
        else _parse_offset(str(record["offset"]), location),
        name=str(record["name"]) if "name" in record else None,
        formulas=tuple(map(str, formulas if isinstance(formulas, list) else [formulas])),
    )
