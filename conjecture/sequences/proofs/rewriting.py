"""Rewriting of formulas into the few operators that the normal forms support."""

from collections.abc import Mapping
from functools import cache, reduce

from conjecture.sequences.formulas.formula import BINDERS, Equation, find_free_variables, get_callee
from conjecture.sequences.formulas.operators import OPERATORS
from conjecture.sequences.proofs.rational import NoProofError
from conjecture.terms import Term, from_prefix

_MAX_TERM_SIZE = 20_000
_INDEX = "#k"  # cannot be the name of a user's variable
_ARITIES = {"sum": 3, "range": 2} | {name: operator.arity for name, operator in OPERATORS.items()}
# Each holds, with the evaluator's conventions, wherever the operator is defined.
_IDENTITIES = {
    "catalan": "div binomial mul 2 _0 _0 add _0 1",
    "ceiling": "neg floor neg _0",
    "falling": "mul factorial _1 binomial _0 _1",
    "gamma": "factorial sub _0 1",
    "harmonic": f"sum {_INDEX} range 1 _0 div 1 {_INDEX}",
    "mod": "sub _0 mul _1 floor div _0 _1",
    "motzkin": f"sum {_INDEX} range 0 div _0 2 "
    f"div mul binomial _0 mul 2 {_INDEX} binomial mul 2 {_INDEX} {_INDEX} add {_INDEX} 1",
    "pochhammer": "mul factorial _1 binomial sub add _0 _1 1 _1",
    "round": "floor add _0 div 1 2",
    "triangular": "div mul _0 add _0 1 2",
}


def rewrite_term(term: Term, functions: Mapping[str, Equation]) -> Term:
    """Return `term` with the identities applied, and calls of the explicit `functions` inlined."""
    if not term.args:
        return term
    arguments = tuple(rewrite_term(argument, functions) for argument in term.args)
    if term.head in _IDENTITIES:
        result = _apply_identity(term.head, *arguments)
    elif (name := get_callee(term) or "") in functions:
        result = rewrite_term(_inline_function(functions[name], arguments[1:]), functions)
    else:
        result = Term(term.head, arguments)
    if any(size >= _MAX_TERM_SIZE for size, _ in enumerate(result.iter_subterms())):
        raise NoProofError(f"a formula expands to over {_MAX_TERM_SIZE:,} symbols")
    return result


def expand_hypergeometric(upper: Term, lower: Term, argument: Term, last: Term) -> Term:
    """Return the sum of the terms 0..`last` of a hypergeometric series."""
    k = Term(_INDEX)
    summand = Term("div", (Term("pow", (argument, k)), Term("factorial", (k,))))
    for head, parameters in (("mul", upper), ("div", lower)):
        factors = [_apply_identity("pochhammer", parameter, k) for parameter in parameters.args]
        summand = reduce(lambda product, factor: Term(head, (product, factor)), factors, summand)
    return Term("sum", (k, Term("range", (Term("0"), last)), summand))


@cache
def _parse_identity(name: str) -> Term:
    return from_prefix(_IDENTITIES[name].split(), lambda token: _ARITIES.get(token, 0))


def _apply_identity(name: str, *arguments: Term) -> Term:
    return _parse_identity(name).substitute({f"_{i}": arg for i, arg in enumerate(arguments)})


def _inline_function(definition: Equation, arguments: tuple[Term, ...]) -> Term:
    parameters = [parameter.head for parameter in definition.left.args[1:]]
    bound_names = {t.args[0].head for t in definition.right.iter_subterms() if t.head in BINDERS}
    if len(parameters) != len(arguments) or bound_names & {
        *parameters,
        *(name for argument in arguments for name in find_free_variables(argument)),
    }:
        raise NoProofError("a helper function cannot be inlined")
    return definition.right.substitute(dict(zip(parameters, arguments, strict=True)))
