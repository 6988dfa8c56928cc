"""Conversion of a formula to sympy objects. They are built from its terms, never from text."""

import operator
from collections.abc import Callable
from typing import Any

import sympy
from sympy.functions.combinatorial import numbers

from conjecture.errors import InputError
from conjecture.sequences.formulas.formula import (
    EQUATION_FORMS,
    GF_NAME,
    RELATIONS,
    Equation,
    Form,
    Formula,
)
from conjecture.sequences.formulas.operators import OPERATORS
from conjecture.sequences.formulas.values import parse_number
from conjecture.terms import Term

_SAME_NAMES = """
sign floor ceiling frac factorial factorial2 binomial zeta gamma fibonacci lucas catalan bell
harmonic primepi hermite chebyshevt chebyshevu sqrt re im exp log sin cos tan sinh cosh tanh asin
acos atan asinh acosh atanh sec csc cot sech csch
"""
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: vars(sympy)[name] for name in _SAME_NAMES.split()
} | {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "pow": operator.pow,
    "neg": operator.neg,
    "mod": sympy.Mod,
    "abs": sympy.Abs,
    "cbrt": lambda x: sympy.real_root(x, 3),
    "max": sympy.Max,
    "min": sympy.Min,
    "round": lambda x: sympy.floor(x + sympy.S.Half),
    "pochhammer": sympy.rf,
    "falling": sympy.ff,
    "laguerre": sympy.assoc_laguerre,
    "legendrep": sympy.legendre,
    "lambertw": sympy.LambertW,
    "log_b": sympy.log,
    "hypergeom": sympy.hyper,
    "list": sympy.Tuple,
    "triangular": lambda n: n * (n + 1) / 2,
    "partitions": numbers.partition,
    "sigma": numbers.divisor_sigma,
    "sigma_k": numbers.divisor_sigma,
    "tau": lambda n: numbers.divisor_sigma(n, 0),
    "phi": numbers.totient,
    "mu": numbers.mobius,
    "omega": numbers.primenu,
    "bigomega": numbers.primeomega,
    "kronecker": numbers.kronecker_symbol,
}
_CONSTANTS = {
    "Pi": sympy.pi,
    "E": sympy.E,
    "I": sympy.I,
    "EulerGamma": sympy.EulerGamma,
    "CatalanG": sympy.Catalan,
    "GoldenRatio": sympy.GoldenRatio,
    "infinity": sympy.oo,
}
_RELATIONS = dict(
    zip(RELATIONS, (sympy.Eq, sympy.Ne, sympy.Lt, sympy.Le, sympy.Gt, sympy.Ge), strict=True)
)
_CONNECTIVES = {"both": sympy.And, "either": sympy.Or}
_FOLDS = {"sum": (sympy.Sum, 0), "product": (sympy.Product, 1)}


def convert_formula(formula: Formula) -> list[Any]:
    """Return the equations of `formula`, the main one first, or raise InputError."""
    equations = list(map(_convert_equation, formula.equations))
    if formula.body is None:
        return equations
    if formula.form in EQUATION_FORMS:
        return [_convert_condition(formula.body), *equations]
    if formula.form in (Form.GF, Form.EGF):
        function = sympy.Function(GF_NAME)(sympy.Symbol("x"))
        return [sympy.Eq(function, _convert_term(formula.body)), *equations]
    if formula.form is Form.CONSTANT:
        return [sympy.Eq(sympy.Symbol("c"), _convert_term(formula.body)), *equations]
    raise InputError(
        f"sympy has no object for a formula of the form `{formula.form.value}`. "
        'Use export("python") for a program.'
    )


def _convert_equation(equation: Equation) -> Any:
    right = _convert_term(equation.right)
    if equation.guard:
        right = sympy.Piecewise((right, _convert_condition(equation.guard)))
    return sympy.Eq(_convert_term(equation.left), right, evaluate=False)


def _convert_condition(term: Term) -> Any:
    if term.head in _RELATIONS:
        return _RELATIONS[term.head](*map(_convert_term, term.args))
    if term.head in _CONNECTIVES:
        return _CONNECTIVES[term.head](*map(_convert_condition, term.args))
    return sympy.Ne(_convert_term(term), 0)


def _convert_term(term: Term) -> Any:
    match term:
        case Term(digits, ()) if digits.isdigit():
            return sympy.Integer(parse_number(digits))
        case Term(name, ()) if name != "list":
            return _CONSTANTS[name] if name in _CONSTANTS else sympy.Symbol(name)
        case Term(head) if head in _RELATIONS or head in _CONNECTIVES:
            return sympy.Piecewise((1, _convert_condition(term)), (0, True))
        case Term("ifelse", (condition, first, second)):
            case = _convert_term(first), _convert_condition(condition)
            return sympy.Piecewise(case, (_convert_term(second), True))
        case Term("call", (Term(name), argument)) if name.endswith("'"):
            variable = sympy.Dummy()
            derivative = sympy.Function(name.rstrip("'"))(variable).diff(variable, name.count("'"))
            return derivative.subs(variable, _convert_term(argument))
        case Term("call", (Term(name), *arguments)):
            return sympy.Function(name)(*map(_convert_term, arguments))
        case Term("sum" | "product", (variable, scope, body)):
            return _convert_loop(term.head, variable, scope, body)
        case Term(head, arguments) if head in _FUNCTIONS:
            return _FUNCTIONS[head](*map(_convert_term, arguments))
        case Term(head, arguments) if head in OPERATORS:
            # sympy has no symbolic form of it, or one with other conventions.
            return sympy.Function(head)(*map(_convert_term, arguments))
    raise InputError(f'sympy has no object for `{term.head}`. Use export("python") for a program.')


def _convert_loop(fold: str, variable: Term, scope: Term, body: Term) -> Any:
    constructor, identity = _FOLDS[fold]
    match scope:
        case Term("where", (inner_scope, condition)):
            filtered = Term("ifelse", (condition, body, Term(str(identity))))
            return _convert_loop(fold, variable, inner_scope, filtered)
        case Term("divisors", (number,)):
            divides = Term("eq", (Term("mod", (number, variable)), Term("0")))
            scope = Term("where", (Term("range", (Term("1"), number)), divides))
            return _convert_loop(fold, variable, scope, body)
        case Term("range", (first, last)):
            limits = _convert_term(variable), _convert_term(first), _convert_term(last)
            return constructor(_convert_term(body), limits)
    raise InputError(f'sympy has no {fold} over {scope.head}. Use export("python") for a program.')
