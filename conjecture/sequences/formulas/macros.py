"""Special functions that are defined in the formula language itself.

A call is replaced by its definition when names are resolved, so a macro needs no evaluator and no
export of its own. A new one is one line of `_DEFINITIONS`; it may use operators and other macros.
"""

import re
import string
from functools import cache
from itertools import islice

from conjecture.sequences.formulas.formula import (
    BINDERS,
    FormulaError,
    get_callee,
    is_integer_polynomial,
)
from conjecture.sequences.formulas.operators import OPERATORS, build_operation
from conjecture.sequences.formulas.syntax import parse_expression
from conjecture.terms import Term

_MAX_ARGUMENT_SIZE = 2000  # subterms
# A definition by a loop up to m is valid only for a natural m, and is undefined for any other.
_LOOP_TO_DEGREE = re.compile(r"\{k=[01]\.\.(floor\(\(?)?m")
_DEGREE_GUARD = "ifelse(m = abs(floor(m)), {}, (-1)!)"

# Each line is `spellings(parameters) = definition`. Case and underscores do not matter in a call.
_DEFINITIONS = """
BesselI(v,z) = ifelse(v = floor(v), BesselISeries(abs(v),z), BesselISeries(v,z))
BesselISeries(v,z) = (z/2)^v/v! * hypergeom([],[v+1],z^2/4)
BesselJ(v,z) = (z/2)^v/v! * hypergeom([],[v+1],-z^2/4)
I0(z) = BesselI(0,z)
I1(z) = BesselI(1,z)
erf(z) = 2*z/sqrt(Pi) * hypergeom([1/2],[3/2],-z^2)
erfc(z) = 1 - erf(z)
Ei(z) = EulerGamma + log(abs(z)) + z*hypergeom([1,1],[2,2],z)
Gamma IncompleteGamma(m,z) = (m-1)! - z^m/m * hypergeom([m],[m+1],-z)
KummerU HypergeometricU(u,v,z) = z^(-u) * hypergeom([u,u-v+1],[],-1/z)
hypergeom hypergeometric(u,v,w,z) = hypergeom([u,v],[w],z)
KummerM(u,v,z) = hypergeom([u],[v],z)
EllipticK(m) = Pi/2 * hypergeom([1/2,1/2],[1],m)
EllipticE(m) = Pi/2 * hypergeom([-1/2,1/2],[1],m)
AGM(u,v) = (u+v)/2 / hypergeom([1/2,1/2],[1],((u-v)/(u+v))^2)
PolyLog Li(m,z) = ifelse(m <= 0, Sum_{k=0..-m} k!*stirling2(1-m,k+1)*(z/(1-z))^(k+1), \
Sum_{k>=1} z^k/k^m)
dilog Li2(z) = z*hypergeom([1,1,1],[2,2],z)
LerchPhi(z,m,u) = Sum_{k>=0} z^k/(k+u)^m
zeta HurwitzZeta(m,u) = ifelse(m <= 0, -Bernoulli(1-m,u)/(1-m), Sum_{k>=0} 1/(k+u)^m)
CatalanConstant() = Sum_{k>=0} (-1)^k/(2*k+1)^2
CatalanGF(z) = 2/(1 + sqrt(1-4*z))
MotzkinGF(z) = 2/(1 - z + sqrt(1-2*z-3*z^2))
Jordan(m,r) = Sum_{d|r} d^m*mu(r/d)
cyclotomic polcyclo(m,z) = Product_{d|m} (z^d-1)^mu(m/d)
cotan(z) = 1/tan(z)
cosec(z) = 1/sin(z)
coth(z) = 1/tanh(z)
arccsch(z) = asinh(1/z)
arccot(z) = atan(1/z)
Beta(u,v) = (u-1)!*(v-1)!/(u+v-1)!
BarnesG(m) = min(m,1)*Product_{k=0..m-2} k!
subfactorial(m) = Sum_{k=0..m} (-1)^k*m!/k!
harmonic HarmonicNumber(m,r) = Sum_{k=1..m} 1/k^r
Bernoulli BernoulliB BernoulliPolynomial(m,z) = Sum_{k=0..m} binomial(m,k)*bernoulli(k)*z^(m-k)
Euler EulerE EulerPolynomial(m,z) = 2/(m+1)*(Bernoulli(m+1,z) - 2^(m+1)*Bernoulli(m+1,z/2))
Euler EulerE(m) = 2^m*Euler(m,1/2)
Eulerian Eulerian1(m,r) = Sum_{k=0..r} (-1)^k*binomial(m+1,k)*(r+1-k)^m
EulerianPolynomial(m,z) = Sum_{k=0..m} Eulerian(m,k)*z^k
Narayana(m,r) = binomial(m,r)*binomial(m,r-1)/m
Bell BellB BellPolynomial(m,z) = Sum_{k=0..m} stirling2(m,k)*z^k
Fibonacci(m,z) = Sum_{k=0..floor((m-1)/2)} binomial(m-1-k,k)*z^(m-1-2*k)
Lucas LucasL(m,z) = ifelse(m = 0, 2, Fibonacci(m+1,z) + Fibonacci(m-1,z))
ChebyshevS(m,z) = ifelse(m = -1, 0, chebyshevu(m,z/2))
GegenbauerC Gegenbauer GegenbauerPoly(m,u,z) = \
Sum_{k=0..floor(m/2)} (-1)^k*pochhammer(u,m-k)/(k!*(m-2*k)!)*(2*z)^(m-2*k)
JacobiP(m,u,v,z) = Sum_{k=0..m} binomial(m+u,m-k)*binomial(m+v,k)*((z-1)/2)^k*((z+1)/2)^(m-k)
qbinomial GaussianBinomial(m,r,q) = ifelse(r < 0, 0, Product_{k=1..r} (1-q^(m+1-k))/(1-q^k))
qfactorial(m,q) = Product_{k=1..m} (1-q^k)/(1-q)
QPochhammer(u,q,m) = Product_{k=0..m-1} (1-u*q^k)
QPochhammer(u,q) = Product_{k>=0} (1-u*q^k)
QPochhammer(q) = Ramanujan_f(-q)
DedekindEta(q) = q^(1/24)*Ramanujan_f(-q)
theta2(q) = 2*q^(1/4)*Ramanujan_psi(q^2)
theta3 Ramanujan_phi(q) = 1 + 2*Sum_{k>=1} q^(k^2)
theta2(u,q) = 2*q^(1/4)*Sum_{k>=0} q^(k*(k+1))*cos((2*k+1)*u)
theta3(u,q) = 1 + 2*Sum_{k>=1} q^(k^2)*cos(2*k*u)
theta4(u,q) = theta3(u,-q)
theta4(q) = theta3(-q)
Ramanujan_psi(q) = Sum_{k>=0} q^(k*(k+1)/2)
Ramanujan_chi(q) = Ramanujan_f(q)/Ramanujan_f(-q^2)
Ramanujan_f(q) = Ramanujan_f(q,-q^2)
Ramanujan_f(u,v) = 1 + Sum_{k>=1} (u^(k*(k+1)/2)*v^(k*(k-1)/2) + u^(k*(k-1)/2)*v^(k*(k+1)/2))
"""


def _normalize_name(name: str) -> str:
    return name.lower().replace("_", "")


@cache
def _get_table() -> dict[str, dict[int, tuple[list[str], str]]]:
    """Return the parameters and text of each definition, by normalized name and arity."""
    table: dict[str, dict[int, tuple[list[str], str]]] = {}
    for line in _DEFINITIONS.strip().splitlines():
        heading, _, definition = line.partition(") = ")
        spellings, _, parameter_list = heading.partition("(")
        parameters = parameter_list.split(",") if parameter_list else []
        if _LOOP_TO_DEGREE.search(definition):
            definition = _DEGREE_GUARD.format(definition)
        for name in spellings.split():
            table.setdefault(_normalize_name(name), {})[len(parameters)] = parameters, definition
    return table


def get_macro_arities(name: str) -> set[int]:
    """Return the numbers of arguments with which `name` is a macro."""
    return set(_get_table().get(_normalize_name(name), ()))


_parse_definition = cache(parse_expression)


def expand_macro(name: str, args: list[Term]) -> Term:
    """Return the definition of the macro `name` at `args`, which are resolved terms."""
    # A definition may repeat its parameters, so nested calls grow exponentially.
    if any(next(islice(arg.iter_subterms(), _MAX_ARGUMENT_SIZE, None), None) for arg in args):
        raise FormulaError(f"an argument of `{name}` is too large. Write it more simply")
    parameters, definition = _get_table()[_normalize_name(name)][len(args)]
    return _instantiate(_parse_definition(definition), dict(zip(parameters, args, strict=True)))


def _is_evident(condition: Term, bindings: dict[str, Term]) -> bool:
    """Return whether `condition` only tests that an expression such as `2*n+1` is an integer."""
    name = condition.args[0].head
    if condition == _parse_definition("v = floor(v)"):
        return is_integer_polynomial(bindings[name])
    is_natural_test = condition == _parse_definition("m = abs(floor(m))")
    return is_natural_test and is_integer_polynomial(bindings[name], heads=())


def _instantiate(term: Term, bindings: dict[str, Term]) -> Term:
    if not term.args:
        return bindings.get(term.head, term)
    if term.head == "group":
        return _instantiate(term.args[0], bindings)
    if term.head in BINDERS:  # rename the loop variable, so that it captures none of the arguments
        used = {part.head for value in bindings.values() for part in value.iter_subterms()}
        unused = [c for c in "jimrh" + string.ascii_lowercase if c not in used | set("aenkpqsxyz")]
        if not unused:
            raise FormulaError("special functions are nested too deeply. Write it more simply")
        bindings = bindings | {term.args[0].head: Term(unused[0])}
    name = get_callee(term)
    if name == "ifelse" and _is_evident(term.args[1], bindings):
        return _instantiate(term.args[2], bindings)
    args = [_instantiate(arg, bindings) for arg in term.args[bool(name) :]]
    if name and len(args) in get_macro_arities(name):
        return expand_macro(name, args)
    assert name is None or name in OPERATORS, name
    return build_operation(name, *args) if name else Term(term.head, tuple(args))
