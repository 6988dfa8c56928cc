"""Name resolution: mapping each name in a line to an operator, sequence, constant or variable.

It follows parsing, because a name may be used before the line defines it.
"""

import difflib
import re
from dataclasses import dataclass, field, replace

from conjecture.sequences.formulas.ambiguities import (
    MODULUS_GUESS,
    PRECEDENCE_GUESS,
    QUOTIENT_GUESS,
    SUMMAND_GUESS,
)
from conjecture.sequences.formulas.expansion import expand_polynomial
from conjecture.sequences.formulas.formula import (
    BINDERS,
    ELLIPSIS,
    INFINITY,
    RELATIONS,
    FormulaError,
    build_call,
    build_number,
    find_free_variables,
)
from conjecture.sequences.formulas.macros import expand_macro, get_macro_arities
from conjecture.sequences.formulas.operators import OPERATORS, build_operation
from conjecture.sequences.formulas.polynomial_roots import MAX_COEFFICIENT_BITS, MAX_DEGREE
from conjecture.terms import Term

A_NUMBER = re.compile(r"A[0-9]{6,7}")
_SPELLINGS = {
    s.lower(): operator for operator in OPERATORS.values() for s in operator.spellings.split()
}
_CONSTANTS = {"Pi": "Pi", "pi": "Pi", "e": "E", "E": "E", "i": "I", "I": "I"}
_CONSTANTS |= {"phi": "GoldenRatio", "GoldenRatio": "GoldenRatio", "EulerGamma": "EulerGamma"}
_CONSTANTS |= {"gamma": "EulerGamma", "CatalanG": "CatalanG"}
_EXACT_CASE = {("Omega", 1): "bigomega", ("pi", 1): "primepi", ("Pi", 1): "primepi"}
_EXACT_CASE |= {("C", 2): "binomial", ("sigma_k()", 2): "sigma_k", ("log_b()", 2): "log_b"}
# The usual meanings of single letters. A mismatch that depends on one is not a refutation.
AMBIGUOUS_FUNCTIONS = {"F": "fibonacci", "L": "lucas", "C": "catalan", "d": "tau", "H": "harmonic"}
AMBIGUOUS_FUNCTIONS |= {"B": "bernoulli", "p": "prime"}
_AMBIGUOUS_MACROS = {("W", 1): "LambertW", ("c", 1): "CatalanGF", ("H", 2): "harmonic"}
_AMBIGUOUS_MACROS |= {("S2", 2): "Stirling2", ("S1", 2): "Stirling1", ("B", 2): "Bernoulli"}
_AMBIGUOUS_MACROS |= {("U", 2): "ChebyshevU", ("P", 2): "LegendreP", ("S", 2): "ChebyshevS"}
_AMBIGUOUS_MACROS |= {
    ("E", 2): "Euler",
    ("I", 2): "BesselI",
    ("J", 2): "Jordan",
    ("F", 2): "Fibonacci",
}
# What these names mean when their argument is a power series.
_SERIES_FUNCTIONS = {name: f"Ramanujan_{name}" for name in ("f", "phi", "psi", "chi")}
_SERIES_FUNCTIONS |= {"eta": "DedekindEta", "C": "CatalanGF"}
_DEFAULT_BASE_10 = ("sumdigits", "reverse")


def is_builtin_function(name: str) -> bool:
    """Return whether `name` is an operator's spelling, which a line cannot redefine."""
    return name.lower() in _SPELLINGS or name.endswith("()")


def is_known_function(name: str) -> bool:
    """Return whether `name` has a meaning that does not depend on a guess or on the line."""
    is_tabulated = get_macro_arities(name) or name in ("eta", "chi")
    return bool(is_tabulated or is_builtin_function(name) or A_NUMBER.fullmatch(name))


def is_known_constant(name: str) -> bool:
    """Return whether `name` is a constant such as Pi, unless the line uses it as a variable."""
    return name in _CONSTANTS


def _read_substitution(term: Term) -> Term:
    if term.head != "substitution":
        raise FormulaError("FixedPoint needs a substitution, as in `FixedPoint(0->01,1->0,n)`")
    return term


def _read_polynomial(term: Term) -> Term:
    try:
        coefficients = expand_polynomial(term, MAX_DEGREE, MAX_COEFFICIENT_BITS).numer().coeffs()
    except FormulaError as error:
        raise FormulaError(f"in RootOf, {error}") from None
    return Term("list", tuple(build_number(int(value)) for value in reversed(coefficients)))


# For the operators whose first argument is not a number.
_READERS = {"fixedpoint": _read_substitution, "rootof": _read_polynomial}


@dataclass
class NameResolver:
    """The names that one line defines, and the `guesses` made for its ambiguous notation."""

    sequences: set[str]  # defined in the line, or the sequence itself
    constants: dict[str, Term]
    guesses: list[str]
    is_explicit: bool = True  # False once `a(n) =` has been supplied for a bare expression
    series_variables: frozenset[str] = frozenset()  # in scope in the whole line
    aliases: dict[str, str] = field(default_factory=dict)  # from `where F(n) is ...`

    def is_variable(self, name: str) -> bool:
        """Return whether `name` is one letter that has no value, and so can be a variable."""
        return len(name) == 1 and name not in self.constants and name not in _CONSTANTS

    def resolve(self, term: Term, bound_names: frozenset[str]) -> Term:
        """Return `term` with calls resolved, constants substituted and `group` nodes removed.

        `bound_names` are the variables in scope. Raises FormulaError for an undefined name.
        """
        match term:
            case Term("group", (inner,)):
                if inner.head == "mod" and inner.args[0].head in ("add", "sub"):
                    self.guesses.append(PRECEDENCE_GUESS)
                return self.resolve(inner, bound_names)
            case Term("list", (inner,)):
                inner = self.resolve(inner, bound_names)
                if inner.head in (*RELATIONS, "both", "either", "isprime"):
                    return inner
                if find_free_variables(inner) & set("xzq"):  # around a series they only group
                    return inner
                return build_operation("floor", inner)
            case Term("approximate", (number,)):
                self.guesses.append("a decimal that ends in `...` as exact")
                return number
            case Term("gt", (_, Term("neg", (Term("infinity"),)))):  # `for all n in Z`
                return build_operation("eq", build_number(0), build_number(0))
            case Term("limit" | "asymptotic" | "declared"):
                raise FormulaError("a limit or declaration is not expected here")
            case Term("sum" | "product" as head, (variable, Term("range", (low, high)), body)) if (
                INFINITY in low.args
            ):
                negative_body = body.substitute({variable.head: Term("neg", (variable,))})
                if high != INFINITY:
                    scope = Term("range", (Term("neg", (high,)), INFINITY))
                    return self.resolve(Term(head, (variable, scope, negative_body)), bound_names)
                halves = (
                    Term(head, (variable, Term("range", (build_number(0), high)), body)),
                    Term(
                        head, (variable, Term("range", (build_number(1), INFINITY)), negative_body)
                    ),
                )
                return self.resolve(Term("add" if head == "sum" else "mul", halves), bound_names)
            case Term("substitution"):
                raise FormulaError("a substitution can only be the first argument of FixedPoint")
            case Term("call", (Term(name), first, index)) if read := _READERS.get(name.lower()):
                return Term(name.lower(), (read(first), self.resolve(index, bound_names)))
            case Term("list" | "counted"):
                raise FormulaError("expected a number, got a list or range")
            case Term("call", (Term(name), *args)):
                return self._resolve_call(name, args, bound_names)
            case Term(head, (variable, scope, body)) if head in BINDERS:
                if head == "product" and body.head == "div" and body.args[1].head == "product":
                    self.guesses.append(QUOTIENT_GUESS)
                inner_names = bound_names | {variable.head}
                if head == "coefficient":
                    resolver = replace(
                        self, series_variables=self.series_variables | {variable.head}
                    )
                    exponent = self.resolve(scope, bound_names)
                    return Term(head, (variable, exponent, resolver.resolve(body, inner_names)))
                scope = self._resolve_scope(scope, bound_names, inner_names)
                return Term(head, (variable, scope, self.resolve(body, inner_names)))
            case Term("add" | "sub", (Term("sum" | "product"), Term(_, ()))):
                self.guesses.append(SUMMAND_GUESS)
            case Term("mod", (Term("add" | "sub", (Term(_, ()), Term(_, ()))), _)):
                self.guesses.append(PRECEDENCE_GUESS)
            case Term("mod", (Term("sum" | "product"), _)):
                self.guesses.append(MODULUS_GUESS)
            case Term(name, ()):
                return self._resolve_leaf(name, bound_names)
        return Term(term.head, tuple(self.resolve(arg, bound_names) for arg in term.args))

    def _resolve_scope(
        self, scope: Term, outer_names: frozenset[str], inner_names: frozenset[str]
    ) -> Term:
        match scope:
            case Term("where", (domain, condition)):
                parts = (
                    self._resolve_scope(domain, outer_names, inner_names),
                    self.resolve(condition, inner_names),
                )
                return Term("where", parts)
            case Term("range", endpoints):
                ends = (
                    end if INFINITY in (end, *end.args) else self.resolve(end, outer_names)
                    for end in endpoints
                )
                return Term("range", tuple(ends))
        return self.resolve(scope, outer_names)

    def _resolve_leaf(self, name: str, bound_names: frozenset[str]) -> Term:
        if name.isdigit() or (name in bound_names and name not in OPERATORS):
            return Term(name)
        if name in self.constants:
            other_constants = {key: value for key, value in self.constants.items() if key != name}
            resolver = replace(self, constants=other_constants)
            return resolver.resolve(self.constants[name], bound_names)
        if name == ELLIPSIS.head and "x" in self.series_variables:
            return ELLIPSIS
        if name == "Catalan":
            return expand_macro("CatalanConstant", [])
        if name in _CONSTANTS:
            return Term(_CONSTANTS[name])
        if len(name) == 2 and all(
            letter in bound_names or letter in self.constants for letter in name
        ):
            return Term("mul", tuple(self._resolve_leaf(letter, bound_names) for letter in name))
        raise FormulaError(f"`{name}` is not defined. Use n for the index, and no prose")

    def _resolve_call(
        self, name: str, unresolved_args: list[Term], bound_names: frozenset[str]
    ) -> Term:
        if (name, len(unresolved_args), self.aliases.get(name)) != ("C", 2, "Catalan"):
            name = self.aliases.get(name, name)  # `C(n,k)` stays a binomial coefficient
        operator = _SPELLINGS.get(name.lower()) or _SPELLINGS.get(name.lower().replace("_", ""))
        if (
            operator
            and operator.name == "hypergeom"
            and [a.head for a in unresolved_args[:-1]] == ["list"] * 2
        ):
            lists = (
                Term("list", tuple(self.resolve(x, bound_names) for x in a.args))
                for a in unresolved_args[:2]
            )
            return Term("hypergeom", (*lists, self.resolve(unresolved_args[2], bound_names)))
        args = [self.resolve(arg, bound_names) for arg in unresolved_args]
        if name in self.sequences or A_NUMBER.fullmatch(name):
            return build_call(name, *args)
        if name.endswith("'") and len(args) == 1 and args[0].head in self.series_variables:
            function = self._resolve_call(name[:-1], unresolved_args, bound_names)
            return Term("derivative", (function, *args))
        meaning = _SERIES_FUNCTIONS.get(name, "")
        if (
            len(args) in get_macro_arities(meaning)
            and find_free_variables(args[0]) & self.series_variables
        ):
            self.guesses.append(f"{name}() as {meaning}()")
            return expand_macro(meaning, args)
        if len(args) in get_macro_arities(name):
            return expand_macro(name, args)
        if (name, len(args)) in _EXACT_CASE:
            return build_operation(_EXACT_CASE[name, len(args)], *args)
        if len(args) == 1 and (name in bound_names or name in self.constants):
            self.guesses.append(f"{name}(...) as a product")
            return Term("mul", (self._resolve_leaf(name, bound_names), *args))
        if len(args) == 1 and name in AMBIGUOUS_FUNCTIONS:
            self.guesses.append(
                f"{name}() as {OPERATORS[AMBIGUOUS_FUNCTIONS[name]].spellings.split()[0]}()"
            )
            return build_operation(AMBIGUOUS_FUNCTIONS[name], *args)
        if meaning := _AMBIGUOUS_MACROS.get((name, len(args)), ""):
            self.guesses.append(f"{name}() as {meaning}()")
            return self._resolve_call(meaning, unresolved_args, bound_names)
        if operator is None or operator.name == "hypergeom":
            if name[0] in bound_names and name[1:] in self.sequences:
                return Term("mul", (Term(name[0]), build_call(name[1:], *args)))
            if arities := get_macro_arities(name):
                raise FormulaError(f"`{name}` takes {min(arities)} argument(s), not {len(args)}")
            suggestions = difflib.get_close_matches(name.lower(), _SPELLINGS, n=1, cutoff=0.75)
            fix = f"Did you mean `{suggestions[0]}`" if suggestions else "Define it in the line"
            raise FormulaError(f"the function `{name}` is not known. {fix}")
        if operator.name == "laguerre" and len(args) == 2:
            args.insert(1, build_number(0))
        if operator.name in _DEFAULT_BASE_10 and len(args) == 1:
            args.append(build_number(10))
        if len(args) != operator.arity and not (operator.is_variadic and len(args) > 2):
            raise FormulaError(f"`{name}` takes {operator.arity} argument(s), not {len(args)}")
        return build_operation(operator.name, *args)
