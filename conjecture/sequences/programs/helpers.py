"""Write `iterate` loops as helper sequences, since the formula language has no loop with state.

`iterate(s^2 + j, 1, prime(n))` becomes `f(prime(n))`, with `f(n) = f(n-1)^2 + n` and `f(0) = 1`. If
the loop's body or initial state depends on n, the helper is `f(n,j)`.
"""

from conjecture.sequences.formulas.formula import Equation, N, add_constant, build_call
from conjecture.sequences.programs.program import ITERATE
from conjecture.terms import Term

_HELPER_NAMES = "fghuvwyzqrmt"  # enough for every loop that fits in a program
_J = Term("j")
_ZERO = Term("0")


def extract_helpers(expression: Term) -> tuple[Term, tuple[Equation, ...]]:
    """Return `expression` with each `iterate` replaced by a call, and the helpers' equations."""
    names: dict[tuple[Term, Term], str] = {}
    equations: list[Equation] = []

    def replace_loops(term: Term) -> Term:
        args = tuple(map(replace_loops, term.args))
        if term.head != ITERATE:
            return Term(term.head, args)
        body, initial, count = args
        depends_on_n = N in (*body.iter_subterms(), *initial.iter_subterms())
        parameters, index = ((N,), _J) if depends_on_n else ((), N)
        if (body, initial) not in names:
            name = names[body, initial] = _HELPER_NAMES[len(names) % len(_HELPER_NAMES)]
            previous = build_call(name, *parameters, add_constant(index, -1))
            right = body.substitute({"j": index, "s": previous})
            guard = Term("gt", (index, _ZERO))
            equations.append(Equation(build_call(name, *parameters, index), right, guard))
            equations.append(Equation(build_call(name, *parameters, _ZERO), initial))
        return build_call(names[body, initial], *parameters, count)

    if all(term.head != ITERATE for term in expression.iter_subterms()):
        return expression, ()
    return replace_loops(expression), tuple(equations)
