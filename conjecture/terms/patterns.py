"""A pattern is a term whose leaves `_0`, `_1`, ... are variables that match any subterm.

`floor(div(_0, _1))` matches `floor(n/2)`, binding `_0` to `n` and `_1` to `2`.
"""

from conjecture.terms.term import Term


def match_pattern(pattern: Term, term: Term) -> dict[str, Term] | None:
    """Return the bindings with `pattern.substitute(bindings) == term`, or None if none exist."""
    bindings: dict[str, Term] = {}
    stack = [(pattern, term)]
    while stack:
        subpattern, subterm = stack.pop()
        if subpattern.head.startswith("_"):
            if bindings.setdefault(subpattern.head, subterm) != subterm:
                return None
        elif subpattern.head == subterm.head and len(subpattern.args) == len(subterm.args):
            stack.extend(zip(subpattern.args, subterm.args, strict=True))
        else:
            return None
    return bindings
