"""Training targets for OEIS sequences: common templates, and the formulas in their entries."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from conjecture.errors import InputError
from conjecture.files import read_lines
from conjecture.sequences.entry import Entry
from conjecture.sequences.fitting.fit import Fit
from conjecture.sequences.fitting.linear import compute_recurrence_order
from conjecture.sequences.fitting.template_fitter import TemplateFitter
from conjecture.sequences.formulas.formula import Form, FormulaError, K, N, build_call
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.programs.program import HEADS, Program, convert_to_body
from conjecture.sequences.programs.templates import build_common_templates
from conjecture.terms import Term, to_prefix

CHECKED_TERM_COUNT = 36
MAX_FORMULA_SYMBOLS = 24  # the model does not learn longer formulas
_MAX_TEXT_LENGTH = 400
MIN_SPARE_TERMS = 6
MIN_TERM_COUNT = 10
MAX_KEPT_SIZE = 11  # symbols, for a program that mining did not find to be stored for the search
_MAX_UNMINED_ORDER = 4
_MIN_GROWING_TERM = 10**5  # below it, a recurrence that fits is nearly always linear
_LINE_PATTERN = re.compile(r"(?P<id>A[0-9]{6,7})[ \t](?:-?[0-9]+\t)?(?P<text>.*)")
_FORMULA_PATTERN = re.compile(r"(?:^|: )((?:a\([n0-9]|T\(n|(?:Numbers|Primes) [a-z] such).*)")
_REFERENCE_PATTERN = re.compile(r"A[0-9]{6}\(")
_HELPER_PATTERN = re.compile(r"\bb\(")

_get_common_templates = cache(build_common_templates)


def read_formula_texts(path: Path) -> Iterator[tuple[str, str]]:
    """Yield (A-number, name or formula) from the file `path`.

    Its lines are `A... text`, `A...<TAB>offset<TAB>text`, or JSON results of `generate`.
    """
    for line_number, line in read_lines(path):
        if line_number == 1 and line.startswith("{"):
            for entry in read_entries(path):
                yield from ((entry.id or "", text) for text in entry.formulas)
            return
        if match := _LINE_PATTERN.fullmatch(line):
            yield match["id"], match["text"]
        elif line.strip() and not line.startswith("#"):
            raise InputError(
                f"{path}:{line_number}: expected an A-number, a space, then a name or formula. "
                "Give a file in the format of names.gz."
            )


def collect_formula_texts(entries: Sequence[Entry], paths: Sequence[Path]) -> dict[str, list[str]]:
    """Return, by A-number, the formulas of `entries`: their own, and those in the files `paths`."""
    texts = {entry.id or "": list(entry.formulas) for entry in entries}
    for path in paths:
        for a_number, text in read_formula_texts(path):
            if a_number in texts:
                texts[a_number].append(text)
    return texts


def parse_rule(text: str) -> tuple[Form, Term] | None:
    """Return the form and the general rule of the formula in `text`, unless it has helpers."""
    match = _FORMULA_PATTERN.search(text)
    if not match or len(text) > _MAX_TEXT_LENGTH or _HELPER_PATTERN.search(text):
        return None
    try:
        formula = parse_formula(match[1].replace("truncate(", "floor("))
    except FormulaError:
        return None
    general_terms = build_call("a", N), build_call("T", N, K)
    rules = [equation.right for equation in formula.equations if equation.left in general_terms]
    expression = formula.body or next(iter(rules), None)
    return (formula.form, expression) if expression else None


def build_programs(form: Form, expression: Term) -> list[Program]:
    """Return `expression` as programs, one for each possible offset, if any express it."""
    body = convert_to_body(expression)
    if body is None or len(to_prefix(body)) > MAX_FORMULA_SYMBOLS:
        return []
    return [Program(head, body) for head, (head_form, _) in HEADS.items() if head_form is form]


def extract_programs(text: str) -> list[Program]:
    """Return the formula in `text` as programs, unless it calls another sequence."""
    rule = None if _REFERENCE_PATTERN.search(text) else parse_rule(text)
    return build_programs(*rule) if rule else []


def is_mining_target(entry: Entry) -> bool:
    """Return False if `entry` has a short linear recurrence, which a template labels."""
    return compute_recurrence_order(entry.terms[2:50])[0] > _MAX_UNMINED_ORDER


def _find_first_fit(
    terms: Sequence[Exact], templates: list[Program], fits_constants: bool
) -> Fit | None:
    terms = terms[:CHECKED_TERM_COUNT]
    fitter = TemplateFitter(terms, fits_constants=fits_constants)
    for template in templates:
        for fit in fitter.fit_template(template):
            if len(terms) - fit.initial_count - fit.constant_count >= MIN_SPARE_TERMS:
                return fit
    return None


def fit_common_template(terms: Sequence[Exact]) -> Fit | None:
    """Return the fit to `terms` of the first common template that has one."""
    templates = _get_common_templates()
    if max(map(abs, terms[:CHECKED_TERM_COUNT])) < _MIN_GROWING_TERM:
        templates = [template for template in templates if not template.is_recursive]
    return _find_first_fit(terms, templates, fits_constants=True)


def fit_shortest_program(terms: Sequence[Exact], programs: list[Program]) -> Fit | None:
    """Return the fit of the shortest of `programs` that gives `terms`, refitted if none does."""
    programs = sorted(programs, key=lambda program: len(to_prefix(program.body)))
    fit = _find_first_fit(terms, programs, fits_constants=False)
    return fit or _find_first_fit(terms, programs[:1], fits_constants=True)


def find_labels(terms: Sequence[Exact], programs: list[Program]) -> list[Fit]:
    """Return the fits to `terms` of the first common template and the shortest of `programs`."""
    fits = fit_common_template(terms), fit_shortest_program(terms, programs)
    return [fit for fit in fits if fit]
