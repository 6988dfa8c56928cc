"""The jobs behind the API routes. Request text is untrusted, and is never interpreted as a path.

A job yields events: `{"note": text}` for how it read the input, and `{"result": record}`.
A `{"partial": record}` is replaced by the next event that has a record.
"""

import io
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from conjecture.api.routing import is_statement
from conjecture.errors import InputError
from conjecture.sequences.config import GenerateConfig
from conjecture.sequences.detection import is_identity
from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.values import abbreviate_digits
from conjecture.sequences.io import inputs
from conjecture.statements.config import Effort
from conjecture.statements.conjecturing.config import TIMEOUT, ConjectureConfig
from conjecture.web.advice import reword_advice
from conjecture.web.records import Record, add_premise_statements, serialize_sequence_result

if TYPE_CHECKING:
    from conjecture.statements.checker import Checker

type Events = Iterator[dict[str, Any]]

MAX_SEQUENCES = 20
_SEQUENCE_TIMEOUT = 3  # seconds
_STATEMENT_TIME_LIMIT = 10  # CPU seconds
_QUOTED_TERM_COUNT = 8


@dataclass(frozen=True)
class Query:
    """`offset` replaces a sequence's own offset; `default_offset` applies only if it has none."""

    input: str
    library: str | None = None
    offset: int | None = None
    default_offset: int | None = None
    claim: str = ""
    next: int = GenerateConfig.next
    array: bool = False


def _create_result_event(record: Record) -> dict[str, Record]:
    messages = {key: reword_advice(record[key]) for key in ("reason", "message") if record.get(key)}
    return {"result": record | messages}


def _parse_entries(query: Query, include_formulas: bool = False) -> list[Entry]:
    parsed = inputs.parse_text_input(query.input, query.offset, True, include_formulas)
    if query.array:
        parsed = iter([inputs.combine_array(parsed)])
    entries = list(itertools.islice(parsed, MAX_SEQUENCES + 1))
    if len(entries) > MAX_SEQUENCES:
        raise InputError(f"the input has over {MAX_SEQUENCES} sequences. Send fewer at a time.")
    return [replace(x, offset=query.default_offset) if x.offset is None else x for x in entries]


def _describe_entry(entry: Entry, default_offset: int | None) -> str:
    """Return how `entry` was read, and whether `default_offset` was ignored."""
    terms = [abbreviate_digits(term) for term in entry.format_terms()[:_QUOTED_TERM_COUNT]]
    terms += ["…"] * (len(entry.all_terms) > _QUOTED_TERM_COUNT)
    count = f"{entry.known_count:,} term{'s' * (entry.known_count != 1)}"
    offset = "0 (assumed)" if entry.offset is None else entry.offset
    text = f"Read {count}{f' of {entry.id}' * bool(entry.id)}, offset {offset}: {', '.join(terms)}"
    if parameter := entry.parameter:
        text += (
            f". They are the coefficients of {parameter.row_count} polynomials in {parameter.name}"
        )
    if default_offset not in (None, entry.offset):
        text += f". The input has its own offset, so the Offset {default_offset} is not used"
    return text


def _get_checker(text: str, library: str | None, effort: Effort) -> Checker:
    """Return the checker of the statements in `text`, which may bring their own axioms."""
    from conjecture.statements.claims import parse_claims
    from conjecture.statements.verification import get_cached_checker

    handle, _ = parse_claims(text, library)
    return get_cached_checker(handle, effort)


def _generate_conjectures(query: Query) -> Events:
    from conjecture.statements.conjecturing.pipeline import generate_from_text

    config, effort = ConjectureConfig(time_limit=_STATEMENT_TIME_LIMIT), Effort(timeout=TIMEOUT)
    checker = _get_checker(query.input, query.library, effort)
    results = generate_from_text(query.input, query.library, config, effort, include_partial=True)
    for result in results:
        record = result.to_json() | {"prompt_premises": list(result.prompt_premises)}
        record = add_premise_statements(record, checker)
        yield {"partial": record} if result.is_partial else _create_result_event(record)


def _generate_formulas(query: Query) -> Events:
    from conjecture.sequences.generation.pipeline import generate_sequences

    config = GenerateConfig(next=query.next, offset=query.offset, timeout=_SEQUENCE_TIMEOUT)
    for entry in _parse_entries(query):
        yield {"note": _describe_entry(entry, query.default_offset)}
        for result in generate_sequences([entry], config):
            yield _create_result_event(serialize_sequence_result(result))


def _verify_statements(query: Query) -> Events:
    from conjecture.statements.verification import verify_text

    checker = _get_checker(query.input, query.library, Effort())
    for verdict in verify_text(query.input, query.library, Effort()):
        yield _create_result_event(add_premise_statements(verdict.to_json(), checker))


def _verify_identity(query: Query) -> Events:
    from conjecture.sequences.verification.pipeline import verify_identity

    offset = query.default_offset if query.offset is None else query.offset
    for verdict in verify_identity(query.input, offset=offset):
        yield {"note": f"Read as an identity in n, from n = {verdict.offset}."}
        yield _create_result_event(verdict.to_json())


def _verify_formulas(query: Query) -> Events:
    from conjecture.sequences.verification.pipeline import verify_entries

    for entry in _parse_entries(query, include_formulas=not query.claim):
        yield {"note": _describe_entry(entry, query.default_offset)}
        for verdict in verify_entries(query.claim or None, [entry]):
            yield _create_result_event(verdict.to_json())


def run_generate(query: Query) -> Events:
    """Yield the events of `generate` for statements, or for the terms of sequences."""
    job = _generate_conjectures if is_statement(io.StringIO(query.input)) else _generate_formulas
    return job(query)


def run_verify(query: Query) -> Events:
    """Yield the events of `verify` for an identity, statements, a claim on terms, or an entry."""
    text = query.input or query.claim
    if is_identity(text):
        job, subject = _verify_identity, "an identity"
    elif is_statement(io.StringIO(text)):
        job, subject = _verify_statements, "a statement"
    else:
        yield from _verify_formulas(query)
        return
    if query.input and query.claim:
        yield {"note": f"The input is {subject}, so the Formula is not used."}
    yield from job(replace(query, input=text))


def warm_up(library: str | None) -> Events:
    """Load `library` and every sequence proposer, using terms for which none finds a formula."""
    yield from run_generate(Query(",".join(str(pow(3, n**3, 101)) for n in range(20)), next=1))
    yield from run_verify(Query("for x being set holds x = x", library))
