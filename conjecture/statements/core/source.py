"""A span of input text with its position in a file, for errors that give a line and a column."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass

from conjecture.errors import InputError
from conjecture.terms import MAX_DEPTH

MAX_STATEMENT_LENGTH = 100_000  # characters
TOO_DEEP_MESSAGE = f"the statement nests over {MAX_DEPTH} levels deep. Split it into smaller ones."
_MAX_SUGGESTIONS = 4


@dataclass(frozen=True, slots=True, repr=False)
class Source:
    text: str  # padded with spaces on the left, so that its columns are the file's
    file: str = ""  # empty if the text came from no file
    line: int = 1  # the line number at which `text` starts

    def __repr__(self) -> str:
        # Results files store a hash of this text (format version 1), so it must not change.
        return f"Source(text={self.text!r}, file={self.file!r}, line={self.line!r})"

    @property
    def start_offset(self) -> int:
        """The offset of the first character that is not white space."""
        return len(self.text) - len(self.text.lstrip())

    def format_position(self, offset: int) -> str:
        """Return the file, line and column of `offset`, for an error message."""
        line = self.line + self.text.count("\n", 0, offset)
        column = offset - self.text.rfind("\n", 0, offset)
        if self.file:
            return f"{self.file}:{line}: column {column}"
        return f"line {line}, column {column}" if line > 1 else f"column {column}"

    def make_error(self, offset: int, message: str) -> InputError:
        """Return an error with `message` that quotes the line and marks `offset` with a caret."""
        start = max(self.text.rfind("\n", 0, offset) + 1, offset - 50)
        excerpt = self.text[start : offset + 24].partition("\n")[0]
        excerpt = "".join(char if char.isprintable() else " " for char in excerpt)
        caret = " " * (offset - start) + "^"
        return InputError(f"{self.format_position(offset)}: {message}\n  {excerpt}\n  {caret}")

    def make_start_error(self, message: str) -> InputError:
        """Return an error with `message` about the whole text."""
        return self.make_error(self.start_offset, message)

    def extract_span(self, start: int, end: int | None = None) -> Source:
        """Return `text[start:end]` as a Source that keeps its line and column numbers."""
        padding = " " * min(start - self.text.rfind("\n", 0, start) - 1, MAX_STATEMENT_LENGTH)
        line = self.line + self.text.count("\n", 0, start)
        return Source(padding + self.text[start:end], self.file, line)

    def check_length(self) -> None:
        """Raise InputError if the text is longer than `MAX_STATEMENT_LENGTH`."""
        if len(self.text) - self.start_offset > MAX_STATEMENT_LENGTH:
            raise self.make_start_error(
                f"the statement is over {MAX_STATEMENT_LENGTH:,} characters. Split it."
            )


def format_suggestions(word: str, known_names: Iterable[str]) -> str:
    """Return a sentence that suggests the `known_names` closest to `word`, or "" if none is."""
    names_by_lowercase: dict[str, list[str]] = {}
    for name in known_names:
        names_by_lowercase.setdefault(name.lower(), []).append(name)
    word = word.lower()
    matches = difflib.get_close_matches(word[:60], names_by_lowercase, _MAX_SUGGESTIONS, cutoff=0.6)
    matches.sort(key=lambda match: sorted(match) != sorted(word))  # transpositions first
    names = [f"`{name}`" for match in matches for name in names_by_lowercase[match]]
    return f" Did you mean {' or '.join(names[:_MAX_SUGGESTIONS])}?" if names else ""
