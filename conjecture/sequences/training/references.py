"""Programs from formulas that call other OEIS sequences, such as `a(n) = A008472(A000040(n))`."""

import re
from collections.abc import Mapping

from conjecture.sequences.formulas.formula import Form, add_constant, get_callee
from conjecture.sequences.programs.program import Program, expand_body
from conjecture.sequences.training import labels
from conjecture.terms import Term

_REFERENCE_PATTERN = re.compile(r"(A[0-9]{6})\(")


def is_closed_form(program: Program) -> bool:
    """Return whether `program` is an expression in n alone, which another formula can inline."""
    return program.form is Form.TERMS and not program.is_recursive


def _inline_references(term: Term, programs: Mapping[str, Program], offset: int) -> Term:
    args = tuple(_inline_references(arg, programs, offset) for arg in term.args)
    program = programs.get(get_callee(term) or "")
    if program is None or len(args) != 2:
        return Term(term.head, args)
    index = add_constant(args[1], program.start - offset)
    return expand_body(program.body, program.form).substitute({"n": index})


def compose_references(text: str, programs: Mapping[str, Program]) -> list[Program]:
    """Return the formula in `text` as unchecked programs, with the closed forms `programs` inlined.

    A file of sequences has no offsets, so both 0 and 1 are tried for the sequences called.
    """
    a_numbers = _REFERENCE_PATTERN.findall(text)
    if not a_numbers or not all(a_number in programs for a_number in a_numbers):
        return []
    if not (rule := labels.parse_rule(text)):
        return []
    form, expression = rule
    return [
        program
        for offset in (0, 1)
        for program in labels.build_programs(form, _inline_references(expression, programs, offset))
    ]
