"""A program is one expression (the body) under a head that says how it defines a sequence.

`terms1 mul n a1` is a(n) = n*a(n-1), starting at n = 1. The leaves are `n`, a triangle's column
`k`, the loop variable `j`, natural numbers, and earlier terms. A loop's first argument is its body.
`iterate BODY INITIAL COUNT` is a loop with a state `s`: it starts as INITIAL, and becomes BODY for
each j from 1 to COUNT.
"""

from dataclasses import dataclass

from conjecture.sequences.formulas.formula import Form, K, N, add_constant, build_call
from conjecture.sequences.formulas.operators import OPERATORS, abbreviate_term, build_operation
from conjecture.sequences.programs.solver_holes import SOLVER_HEAD, SOLVER_HOLES, SolverHole
from conjecture.terms import Term, from_prefix, to_prefix
from conjecture.terms.patterns import match_pattern

MAX_SIZE = 40  # symbols in a body
MAX_CONSTANT = 10**9
MAX_LAG = 12

# Head -> (form, first value of n).
HEADS = {
    "terms0": (Form.TERMS, 0),
    "terms1": (Form.TERMS, 1),
    "triangle0": (Form.TRIANGLE, 0),
    "triangle1": (Form.TRIANGLE, 1),
    "numbers0": (Form.NUMBERS, 0),
    "numbers1": (Form.NUMBERS, 1),
    "primes": (Form.PRIMES, 2),
    "euler": (Form.EULER, 1),
}
LIST_FORMS = (Form.NUMBERS, Form.PRIMES)  # the body is a predicate that selects the terms
LAGS = {f"a{lag}": lag for lag in range(1, MAX_LAG + 1)}
_REFERENCES = {name: build_call("a", add_constant(N, -lag)) for name, lag in LAGS.items()} | {
    "above": build_call("T", add_constant(N, -1), K),
    "diagonal": build_call("T", add_constant(N, -1), add_constant(K, -1)),
}
_REFERENCE_NAMES = {term: name for name, term in _REFERENCES.items()}

# Loop kind -> (printed name of the loop variable, domain with placeholders for the bounds).
_LOOP_DOMAINS = {
    "range": ("k", Term("range", (Term("_0"), Term("_1")))),
    "divisors": ("d", Term("divisors", (Term("_0"),))),
    "primes": ("p", Term("primedivisors", (Term("_0"),))),
    "digits": ("d", Term("digits", (Term("_0"), Term("_1")))),
}
LOOPS = {f"{fold}_{kind}": (fold, kind) for kind in _LOOP_DOMAINS for fold in ("sum", "product")}
ITERATE = "iterate"

# The holes of a template: a constant, a polynomial in n, a whole linear recurrence.
CONSTANT, POLYNOMIAL, LINEAR = "?", "?poly", "?linear"
HOLES = (CONSTANT, POLYNOMIAL, LINEAR, *SOLVER_HOLES)

ARITIES = (
    dict.fromkeys(("n", "k", "j", "s", *_REFERENCES), 0)
    | {"a": 1}
    | {name: 1 + len(_LOOP_DOMAINS[kind][1].args) for name, (_, kind) in LOOPS.items()}
    | {ITERATE: 3}
    | {name: operator.arity for name, operator in OPERATORS.items() if operator.weight}
)


def get_arity(symbol: str) -> int:
    """Return the arity of `symbol`. Numerals and holes have arity 0."""
    return ARITIES.get(symbol, 0)


@dataclass(frozen=True, slots=True)
class Program:
    """A key of `HEADS` and a body. `str` gives the head, then the body in prefix order."""

    head: str
    body: Term

    @property
    def form(self) -> Form:
        return HEADS[self.head][0]

    @property
    def start(self) -> int:
        """The first value of n."""
        return HEADS[self.head][1]

    def __str__(self) -> str:
        return " ".join((self.head, *to_prefix(self.body)))

    @staticmethod
    def parse(text: str) -> Program:
        """Invert `str`. Raise ValueError if `text` is not a program."""
        head, *symbols = text.split() or [""]
        if head not in HEADS:
            raise ValueError(f"the head must be one of {', '.join(HEADS)}, got `{head}`")
        if len(symbols) > 3 * MAX_SIZE:
            raise ValueError(f"expected at most {3 * MAX_SIZE} symbols, got {len(symbols)}")
        for symbol in symbols:
            is_numeral = symbol.isascii() and symbol.isdigit()
            if not (is_numeral or symbol in ARITIES or symbol in HOLES):
                raise ValueError(f"unknown symbol `{symbol}`")
            if symbol in SOLVER_HOLES and len(symbols) > 1:
                raise ValueError(f"`{symbol}` must be the whole body")
        return Program(head, from_prefix(symbols, get_arity))

    @staticmethod
    def from_solver_hole(hole: SolverHole) -> Program:
        return Program(SOLVER_HEAD, Term(hole.value))

    @property
    def solver_hole(self) -> SolverHole | None:
        """The hole that is the whole body, if a solver fills it."""
        return SolverHole(self.body.head) if self.body.head in SOLVER_HOLES else None

    def contains_any(self, *symbols: str) -> bool:
        """Return whether any of `symbols` occurs in the body."""
        return any(term.head in symbols for term in self.body.iter_subterms())

    @property
    def is_recursive(self) -> bool:
        return self.contains_any("a", *_REFERENCES)

    @property
    def order(self) -> int:
        """The largest lag; at least 1 if the program refers to earlier terms in any way."""
        lags = (LAGS.get(term.head, 0) for term in self.body.iter_subterms())
        return max(int(self.is_recursive), *lags)

    @property
    def is_well_scoped(self) -> bool:
        """Whether every variable is bound, no loop is nested, and the references suit the form."""
        allowed = {"above", "diagonal", "k"} if self.form is Form.TRIANGLE else set()
        if self.form in (Form.TERMS, Form.EULER):
            allowed = {"a", *LAGS}
        if self.form is Form.TERMS:
            allowed.add(ITERATE)
        forbidden = {"a", "k", ITERATE, *_REFERENCES} - allowed
        return not self.contains_any(*forbidden) and _has_valid_loops(self.body, variables=())


def _has_valid_loops(term: Term, variables: tuple[str, ...]) -> bool:
    """Return whether `term` has no nested loop, and no free loop variable but `variables`."""
    if term.head in LOOPS or term.head == ITERATE:
        body, *bounds = term.args
        return (
            not variables
            and _has_valid_loops(body, ("j", "s") if term.head == ITERATE else ("j",))
            and all(_has_valid_loops(bound, variables) for bound in bounds)
        )
    if term.head in ("j", "s"):
        return term.head in variables
    return all(_has_valid_loops(arg, variables) for arg in term.args)


def expand_body(body: Term, form: Form) -> Term:
    """Translate the `body` of a program with this `form` into the formula language.

    An `iterate` stays in the result, for `helpers.extract_helpers` to replace.
    """
    args = [expand_body(arg, form) for arg in body.args]
    sequence_name = "b" if form is Form.EULER else "a"
    if body.head in LOOPS:
        fold, kind = LOOPS[body.head]
        name, domain = _LOOP_DOMAINS[kind]
        variable = Term("j" if name == "k" and form is Form.TRIANGLE else name)
        domain = domain.substitute({f"_{i}": bound for i, bound in enumerate(args[1:])})
        return Term(fold, (variable, domain, args[0].substitute({"j": variable})))
    if body.head == "a":
        return build_call(sequence_name, *args)
    if body.head in _REFERENCES:
        return _REFERENCES[body.head].substitute({"a": Term(sequence_name)})
    return build_operation(body.head, *args)


def convert_to_body(expression: Term) -> Term | None:
    """Invert `expand_body`. Return None if no program can express `expression`."""
    body = _convert_subterm(abbreviate_term(expression))
    symbols = to_prefix(body)
    is_expressible = all(
        len(symbol) < len(str(MAX_CONSTANT)) if symbol.isdigit() else symbol in ARITIES
        for symbol in symbols
    )
    return body if is_expressible and len(symbols) <= MAX_SIZE else None


def _convert_subterm(term: Term) -> Term:
    if term in _REFERENCE_NAMES:
        return Term(_REFERENCE_NAMES[term])
    if term.head == "call" and term.args[0].head == "a" and len(term.args) == 2:
        return Term("a", (_convert_subterm(term.args[1]),))
    for name, (fold, kind) in LOOPS.items():
        if term.head == fold and (bounds := match_pattern(_LOOP_DOMAINS[kind][1], term.args[1])):
            body = term.args[2].substitute({term.args[0].head: Term("j")})
            args = (body, *(bounds[placeholder] for placeholder in sorted(bounds)))
            return Term(name, tuple(map(_convert_subterm, args)))
    return Term(term.head, tuple(map(_convert_subterm, term.args)))
