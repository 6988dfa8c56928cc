"""The result of `generate` for a statement, and files of such results in JSON Lines."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conjecture.errors import InputError
from conjecture.files import check_format_version, read_lines
from conjecture.markup import escape_text, format_code, format_table
from conjecture.statements.core.library import Fact, Library
from conjecture.statements.edits.corpus import CONJECTURE_ARTICLE
from conjecture.statements.syntax.language import Language
from conjecture.statements.types.typecheck import IllTypedError

FORMAT = 1


@dataclass(frozen=True)
class Conjecture:
    statement: str
    tptp: str
    verdict: str  # proved, open, known, trivial or refuted
    evidence: str
    premises: Sequence[str]
    counterexample: Mapping[str, str]
    source: str  # the proposer
    analogy: str  # the edit, in the library's notation
    interest: float
    tested_cases: int = 0  # assignments that satisfy its hypotheses, on which it held

    def to_json(self) -> dict[str, Any]:
        return {
            "statement": self.statement,
            "tptp": self.tptp,
            "verdict": str(self.verdict),
            "evidence": self.evidence,
            "premises": self.premises,
            "counterexample": dict(self.counterexample),
            "source": str(self.source),
            "analogy": self.analogy,
            "interest": self.interest,
            "tested_cases": self.tested_cases,
        }


@dataclass(frozen=True)
class StatementResult:
    id: str | None
    statement: str | None  # the prompt, as parsed
    candidates: Sequence[Conjecture]  # best first
    reason: str | None = None  # why there are no candidates
    prompt_verdict: str | None = None  # as `verify` gives it
    prompt_evidence: str | None = None
    prompt_premises: Sequence[str] = ()
    is_partial: bool = False  # the search goes on, and a later result replaces this one

    def _repr_markdown_(self) -> str:
        title = format_code(self.statement or self.id or "")
        if not self.candidates:
            return f"{title}<br>No conjecture: {escape_text(self.reason or '')}"
        rows = [
            (candidate.verdict, format_code(candidate.statement), escape_text(candidate.evidence))
            for candidate in self.candidates
        ]
        return f"{title}\n\n{format_table(('Verdict', 'Conjecture', 'Evidence'), rows)}"

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "id": self.id,
            "statement": self.statement,
            "candidates": [candidate.to_json() for candidate in self.candidates],
            "reason": self.reason,
            "prompt_verdict": self.prompt_verdict and str(self.prompt_verdict),
            "prompt_evidence": self.prompt_evidence,
        }


def _read_proved_statements(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the line number and text of each candidate in `path` whose verdict is `proved`."""
    for line_number, line in read_lines(path):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
            candidates = [(str(x["statement"]), x["verdict"]) for x in record["candidates"]]
        except ValueError, KeyError, TypeError, RecursionError:
            raise InputError(
                f"{path}:{line_number}: not a line that `generate --json` wrote for a statement. "
                "Remove the line, or give another file."
            ) from None
        check_format_version(path, record, FORMAT)
        yield from ((line_number, text) for text, verdict in candidates if verdict == "proved")


def read_proved_conjectures(path: Path, library: Library) -> list[Fact]:
    """Return the proved conjectures in `path`, for training. They never serve as premises."""
    language = Language(library)
    facts: dict[str, Fact] = {}
    for line_number, text in _read_proved_statements(path):
        try:
            formula = language.parse(text)
        except (InputError, IllTypedError) as error:
            raise InputError(
                f"{path}:{line_number}: {error}\nGive the library that these conjectures came from."
            ) from None
        name = f"{CONJECTURE_ARTICLE}:{len(facts) + 1}"
        facts.setdefault(text, Fact(name, "theorem", CONJECTURE_ARTICLE, formula))
    if not facts:
        raise InputError(f"{path}: the file has no proved conjecture. Omit the argument.")
    return list(facts.values())
