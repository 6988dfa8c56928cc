"""The commands `generate`, `verify` and `fetch`."""

import sys
from collections import Counter
from typing import Annotated, Any

from typer import Argument, Exit, Option

from conjecture.api import generation as api
from conjecture.api.routing import Subject
from conjecture.cli import output
from conjecture.cli.app import ALLOW_DASH_ARGUMENTS, Json, app, check_positional
from conjecture.cli.options import add_options
from conjecture.errors import InputError
from conjecture.journal import is_failure, read_records
from conjecture.sequences.config import EXPORT_FORMATS, parse_export_format

_EXIT_TRUE = 0
_EXIT_FALSE = 1
_EXIT_UNDECIDED = 3
_VERDICT_EXIT_CODES = {
    **dict.fromkeys(("holds", "proved", "known", "trivial"), _EXIT_TRUE),
    **dict.fromkeys(("fails", "refuted", "ill-typed"), _EXIT_FALSE),
}


def _load_result_renderer(subject: Subject) -> output.Renderer:
    if subject is Subject.STATEMENTS:
        from conjecture.cli.rendering import statements

        return statements.show_result

    from conjecture.cli.rendering import sequences

    return sequences.show_result


def _load_verdict_renderer(subject: Subject) -> output.Renderer:
    if subject is Subject.STATEMENTS:
        from conjecture.cli.rendering import statements

        return statements.show_verdict

    from conjecture.cli.rendering import sequences

    return sequences.show_verdict


def _print_export(result: Any, export_format: str, as_json: bool) -> None:
    text = result.export(export_format) if result.candidates else None
    if as_json:
        output.print_json(result.to_json() | {"export": text})
    elif text:
        print(text, flush=True)
    else:
        print(f"{result.id or 'the input'}: no formula: {result.reason}", file=sys.stderr)


@app.command(context_settings=ALLOW_DASH_ARGUMENTS)
@add_options(api.generate)
def generate(
    source: Annotated[
        list[str],
        Argument(metavar="INPUT", help="Terms, an A-number, a statement, a library, a file or -."),
    ],
    export: Annotated[
        str | None, Option(help=f"Print the best formula as {', '.join(EXPORT_FORMATS)}.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Propose formulas for a sequence and its next terms, or analogues of a statement."""
    export_format = export and parse_export_format(export)
    results = api.generate(" ".join(check_positional(source)), **options)
    if export_format and results.subject is Subject.STATEMENTS:
        raise InputError("--export is for sequences. `verify --export` writes TPTP problems.")
    renderer = _load_result_renderer(results.subject)
    failure_count = 0
    for result in results:
        failure_count += is_failure(vars(result))
        if export_format:
            _print_export(result, export_format, as_json)
        else:
            output.print_result(result, renderer, as_json)
    if failure_count:
        print(
            f"error: an internal error left {failure_count:,} of the inputs without a result; "
            "each one's reason gives the cause. Repeat the command to retry them.",
            file=sys.stderr,
        )
        raise Exit(_EXIT_UNDECIDED)


@app.command(context_settings=ALLOW_DASH_ARGUMENTS)
@add_options(api.verify)
def verify(
    arguments: Annotated[
        list[str],
        Argument(metavar="[CLAIM] INPUT", help="A formula then its sequence, or a statement."),
    ],
    as_json: Json = False,
    **options: Any,
) -> None:
    """Check a formula against terms, an OEIS entry's own formulas, or a statement.

    Exits with 0 if every claim holds, 1 if one is false or ill-typed, and otherwise 3.
    """
    from conjecture.cli.rendering.sequences import get_verdict_label, show_summary

    claim, *source = check_positional(arguments)
    results = api.verify(claim, " ".join(source) or None, **options)
    renderer = _load_verdict_renderer(results.subject)
    labels: Counter[str] = Counter()
    for result in results:
        labels[get_verdict_label(result.verdict, getattr(result, "kind", None))] += 1
        output.print_result(result, renderer, as_json)
    if output_path := options.get("out"):  # the count and exit code cover a whole resumed file
        records = (record for _, record in read_records(output_path))
        labels = Counter(get_verdict_label(r["verdict"], r.get("kind")) for r in records)
    if results.subject is not Subject.STATEMENTS and labels.total() > 1 and not as_json:
        show_summary(output.create_console(), labels)
    exit_codes = {_VERDICT_EXIT_CODES.get(x, _EXIT_UNDECIDED) for x in labels if x != "prose"}
    raise Exit(
        _EXIT_FALSE if _EXIT_FALSE in exit_codes else max(exit_codes, default=_EXIT_UNDECIDED)
    )


@app.command()
def fetch(
    source: Annotated[str, Argument(help="`oeis` or `mizar`.")],
    entries: Annotated[list[str] | None, Argument(help="Only these A-numbers, in full.")] = None,
    as_json: Json = False,
) -> None:
    """Download data to the user's cache, for use offline."""
    with output.show_progress() as report:
        report(f"downloading {source}")
        paths = api.fetch(source, *entries or ())
    for path in paths:
        output.print_record({"path": str(path)}, as_json)
