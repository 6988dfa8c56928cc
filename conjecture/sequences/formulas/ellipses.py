"""Sums and products that are written with `...`, such as `1 + 1/2 + ... + 1/n`.

The general term is found by anti-unification: the operands on either side of the ellipsis must be
equal except for one index. The earlier operands give its step, as in `1*3*5*...*(2*n-1)`.
"""

from conjecture.sequences.formulas.formula import ELLIPSIS, INFINITY, add_constant, build_number
from conjecture.terms import Term

_FOLDS = {"add": "sum", "mul": "product"}
_INDEX_NAMES = "jihmr"


def _generalize(left: Term, right: Term, index: Term, pairs: set[tuple[Term, Term]]) -> Term:
    """Return `left` with `index` where it differs from `right`; add those subterms to `pairs`."""
    if left == right:
        return left
    if left.head == right.head and len(left.args) == len(right.args) and left.args:
        args = zip(left.args, right.args, strict=True)
        return Term(left.head, tuple(_generalize(u, v, index, pairs) for u, v in args))
    pairs.add((left, right.args[0] if right.head == "group" else right))
    return index


def _find_step(head: str, listed: Term) -> int | None:
    """Return the step of the index in the last operands of `listed`, or None if it varies."""
    steps = set()
    while listed.head == head:
        listed, operand = listed.args
        pairs: set[tuple[Term, Term]] = set()
        _generalize(listed.args[1] if listed.head == head else listed, operand, ELLIPSIS, pairs)
        if len(pairs) != 1 or not all(term.head.isdigit() for pair in pairs for term in pair):
            break
        ((first, second),) = pairs
        steps.add(int(second.head) - int(first.head))
    step, *other_steps = steps or {1}
    return step if step > 0 and not other_steps else None


def _build_rest(fold: str, left: Term, right: Term, step: int, is_infinite: bool) -> Term | None:
    """Return the loop over the operands from `left` (exclusive) to `right`, or past `right`."""
    used_names = {term.head for side in (left, right) for term in side.iter_subterms()}
    index = Term(next((name for name in _INDEX_NAMES if name not in used_names), "j_1"))
    pairs: set[tuple[Term, Term]] = set()
    body = _generalize(left, right, index, pairs)
    if len(pairs) != 1:
        return None
    ((first, last),) = pairs
    if not first.head.isdigit() or (is_infinite and last != add_constant(first, 1)):
        return None
    if is_infinite:
        scope = Term("range", (add_constant(last, 1), INFINITY))
        return Term("group", (Term(fold, (index, scope, body)),))
    if step > 1:  # count the operands from 1
        shift = -int(first.head) % step
        value = add_constant(Term("mul", (build_number(step), index)), -shift)
        body = body.substitute({index.head: value})
        first, last = (
            Term("div", (add_constant(end, shift), build_number(step))) for end in (first, last)
        )
    # The listed operands must drop out if the last index is below theirs.
    loops = (
        Term("group", (Term(fold, (index, Term("range", (Term("1"), end)), body)),))
        for end in (last, first)
    )
    return Term("group", (Term("sub" if fold == "sum" else "div", tuple(loops)),))


def expand_ellipses(term: Term) -> Term:
    """Return `term` with a loop for each ellipsis whose operands show a general term."""
    if not term.args:
        return term
    head = term.head
    known, last = term.args[0], term.args[-1]
    is_infinite = last == ELLIPSIS
    if head in _FOLDS and known.head == head and (is_infinite or known.args[1] == ELLIPSIS):
        earlier, middle = known.args
        previous = earlier.args[1] if earlier.head == head else earlier
        step = _find_step(head, earlier)
        right = middle if is_infinite else last
        rest = step and _build_rest(_FOLDS[head], previous, right, step, is_infinite)
        is_power_series = is_infinite and middle.head in ("pow", "mul")  # `1 + x + x^2 + ...`
        if rest and not is_power_series:
            return Term(head, (expand_ellipses(known if is_infinite else earlier), rest))
        if not is_infinite:
            return term
    return Term(head, tuple(map(expand_ellipses, term.args)))
