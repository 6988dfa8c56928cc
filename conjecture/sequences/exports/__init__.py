"""Export of a formula to LaTeX, a Python or PARI/GP program, or an OEIS b-file.

`cases` converts a formula to functions defined by cases, and `program_writer` writes those in the
dialects of `python` and `pari`. `latex` typesets a formula. Code is generated from the parsed
formula, so a user's text never becomes code.
"""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from conjecture.sequences.config import parse_export_format
from conjecture.sequences.entry import Entry
from conjecture.sequences.exports import latex, pari, python
from conjecture.sequences.exports.cases import build_program_spec
from conjecture.sequences.exports.program_writer import ProgramWriter
from conjecture.sequences.formulas.formula import Formula
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.formulas.values import Exact, format_number
from conjecture.terms import Term

_DIALECTS = {"python": python.DIALECT, "pari": pari.DIALECT}


def _restore_decimals(term: Term) -> Term:
    """Return `term` with fractions such as 7/20, which the parser makes of 0.35, as decimals."""
    match term:
        case Term("div", (Term(numerator, ()), Term(denominator, ()))):
            is_fraction = (numerator + denominator).isdigit()
            if is_fraction and int(denominator) > 8 and 10**30 % int(denominator) == 0:
                return Term(format(Decimal(numerator) / Decimal(denominator), "f"))
    return Term(term.head, tuple(map(_restore_decimals, term.args)))


def _parse_for_export(text: str, is_real: bool) -> Formula:
    formula = parse_formula(text)
    if not is_real:
        return formula
    equations = (replace(e, right=_restore_decimals(e.right)) for e in formula.equations)
    return replace(formula, equations=tuple(equations))


def format_latex_clauses(text: str, is_real: bool) -> list[str]:
    """Return the clauses of the formula `text` as LaTeX. A line may break between them.

    If `is_real`, decimal constants are written as decimals and not as fractions.
    """
    return latex.format_clauses(_parse_for_export(text, is_real))


def _format_bfile(text: str, entry: Entry, next_terms: Sequence[Exact]) -> str:
    offset = entry.offset or 0
    lines = [f"# {text}"]
    if next_terms:
        first_index = offset + len(entry.terms)
        lines.append(f"# From a({first_index}) on, the terms are conjectured, not known.")
    terms = (*entry.terms, *next_terms)
    lines += [f"{index} {format_number(term)}" for index, term in enumerate(terms, offset)]
    return "\n".join(lines)


def export_formula(kind: str, text: str, entry: Entry, next_terms: Sequence[Exact]) -> str:
    """Return the formula `text` as `kind`: `latex`, `python`, `pari` or `bfile`.

    A b-file lists the terms of `entry` and then `next_terms`. A program computes as many terms,
    and prints one on each line.
    """
    kind = parse_export_format(kind)
    if kind == "bfile":
        return _format_bfile(text, entry, next_terms)
    if kind == "latex":
        return r",\quad ".join(format_latex_clauses(text, entry.is_real))
    formula = _parse_for_export(text, entry.is_real)
    spec = build_program_spec(formula, entry.offset or 0, len(entry.terms) + len(next_terms))
    return ProgramWriter(_DIALECTS[kind], entry.is_real).format_program(text, spec)
