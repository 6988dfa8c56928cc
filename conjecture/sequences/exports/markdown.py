"""Formulas as typeset mathematics in Markdown, for notebooks."""

from conjecture.markup import format_code
from conjecture.sequences.exports import format_latex_clauses
from conjecture.sequences.formulas.formula import FormulaError

_MAX_TYPESET_LENGTH = 2000  # characters; a longer formula is abbreviated as text


def format_math(text: str, is_real: bool = False) -> str:
    """Return the formula `text` as inline mathematics, or as code if it cannot be typeset."""
    if len(text) > _MAX_TYPESET_LENGTH:
        return format_code(f"{text[:_MAX_TYPESET_LENGTH]} ... ({len(text):,} characters)")
    try:
        clauses = format_latex_clauses(text, is_real)
    except FormulaError:
        return format_code(text)
    # A bare bar would end a table cell.
    return ", ".join(rf"$\displaystyle {clause.replace('|', r'\vert ')}$" for clause in clauses)
