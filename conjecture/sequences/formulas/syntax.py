"""Parsing of text into unresolved terms: the tree builder for `grammars/expression.lark`."""

import re
from functools import cache, reduce
from itertools import pairwise

from flint import fmpq, fmpz
from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from conjecture.grammar import load_parser
from conjecture.sequences.formulas.formula import (
    BINDERS,
    ELLIPSIS,
    INFINITY,
    RELATIONS,
    FormulaError,
    N,
    build_call,
    build_conjunction,
    build_divisibility,
    build_number,
    find_free_variables,
    flatten_conjunction,
    get_integer_value,
)
from conjecture.sequences.formulas.operators import OPERATORS, parse_pattern
from conjecture.sequences.formulas.scopes import build_loops
from conjecture.sequences.formulas.values import normalize_value
from conjecture.sequences.formulas.words import build_substitution
from conjecture.terms import MAX_DEPTH, Term

_INFIX = {operator.symbol: operator.name for operator in OPERATORS.values() if operator.symbol}
_INFIX |= {"==": "eq", "<>": "ne", "%": "mod", "modulo": "mod"}
_CHAINED = _INFIX | {"xor": "bitxor", "and": "bitand", "or": "bitor"}
_ZERO, _ONE, _TWO = map(build_number, range(3))
_NEGATIVE_INFINITY = Term("neg", (INFINITY,))
# The only long names of constants.
_LONG_CONSTANT_NAMES = {"GoldenRatio", "EulerGamma", "Catalan", "CatalanG", "phi", "psi", "omega"}
_LONG_CONSTANT_NAMES |= {"alpha", "beta", "gamma", "delta", "theta", "lambda", "rho", "tau"}
# The condition that each word of a DOMAIN or PROPERTY token puts on the value `_0`.
_PREDICATES = {
    "odd": "eq mod _0 2 1",
    "even": "eq mod _0 2 0",
    "positive": "ge _0 1",
    "nonnegative": "ge _0 0",
    "prime": "isprime _0",
    "composite": "both gt _0 1 eq isprime _0 0",
    "square": "eq issquare _0 1",
    "squarefree": "ne mu _0 0",
    "power": "both gt _0 0 eq hammingweight _0 1",
}
_TRUE = Term("eq", (_ZERO, _ZERO))


def _may_be_fraction(term: Term) -> bool:
    """Return whether `term` has a quotient outside all calls, or a function with such values."""
    if term.head == "call":
        return term.args[0].head.lower() in ("harmonic", "bernoulli", "h")
    operands = term.args[:1] if term.head == "pow" else term.args
    return term.head == "div" or any(map(_may_be_fraction, operands))


def _build_predicate(words: str, value: Term) -> Term:
    """Return the condition that `words`, such as `odd primes` or `not a square`, put on `value`."""
    patterns = (_PREDICATES.get(word.removesuffix("s")) for word in words.split())
    conditions = [
        parse_pattern(pattern).substitute({"_0": value}) for pattern in patterns if pattern
    ]
    condition = build_conjunction(conditions or [Term("le", (value, value))])
    return Term("eq", (condition, _ZERO)) if words.startswith("not") else condition


def _build_coefficient(monomial: Term, body: Term) -> Term:
    """Return the coefficient in `body` of `monomial`, such as `x^n*y^k` or `x^n/n!`."""
    match monomial:
        case Term("group", (inner,)):
            return _build_coefficient(inner, body)
        case Term("pow", (Term(_, ()) as variable, exponent)):
            return Term("coefficient", (variable, exponent, body))
        case Term("mul", (left, right)):
            return _build_coefficient(left, _build_coefficient(right, body))
        case Term("div", (left, scale)):
            return Term("mul", (scale, _build_coefficient(left, body)))
    raise FormulaError("a coefficient is not clear. Write it as `[x^n] f`")


def _find_open_loop(term: Term) -> Term | None:
    """Return the loop that the text of `term` ends in, if no bracket closes it."""
    while term.head in ("mul", "div", "neg", "add", "sub"):
        term = term.args[-1]
    return term if term.head in BINDERS else None


def _extend_loop(term: Term, head: str, operand: Term) -> Term:
    """Append the operator `head` and `operand` to the body of an open loop in `term`.

    The loop is the innermost one whose variable `operand` uses.
    """
    *leading_args, last = term.args
    inner = _find_open_loop(last)
    if term.head in BINDERS and not (
        inner and inner.args[0].head in _find_used_loop_variables(inner, operand)
    ):
        return Term(term.head, (*leading_args, Term(head, (last, operand))))
    return Term(term.head, (*leading_args, _extend_loop(last, head, operand)))


def _find_used_loop_variables(loop: Term | None, operand: Term) -> set[str]:
    """Return the variables of `loop`, and of the open loops in it, that `operand` uses."""
    bound = set()
    while loop:
        bound.add(loop.args[0].head)
        loop = _find_open_loop(loop.args[2])
    return bound & find_free_variables(operand) - {"n"}


def _fold_operations(parts: tuple[Term | Token, ...]) -> Term:
    """Group `parts`, such as `x + y - z`, to the left.

    Operands after an open loop join its body, up to the last one that uses its variable.
    """
    result, *rest = parts
    assert isinstance(result, Term)
    operands = [part for part in rest if isinstance(part, Term)]
    for index, (symbol, operand) in enumerate(zip(rest[::2], operands, strict=True)):
        head = _CHAINED[str(symbol).lower()]
        loop = _find_open_loop(result)
        if loop and any(_find_used_loop_variables(loop, later) for later in operands[index:]):
            result = _extend_loop(result, head, operand)
        else:
            result = Term(head, (result, operand))
    return result


@v_args(inline=True)
class _TermBuilder(Transformer):
    """Lark callbacks, each named after its rule in the grammar.

    Functions remain `call` nodes, and brackets `group` nodes, until `names` resolves them.
    """

    def start(self, *items: Term | Token) -> list[Term | Token]:
        return list(items)

    def chain(self, *parts: Term) -> Term:
        match parts:
            case Term("call") as left, "=", value, "==", other:  # `a(n) = n%3 == 1`, in a program
                return Term("eq", (left, Term("group", (Term("eq", (value, other)),))))
            case Term("call") as left, "==", Term("mod", (residue, modulus)):  # a congruence
                return Term("eq", (Term("mod", (left, modulus)), parts[2]))
            case left, "=" | "==", Term("mod", (residue, modulus)) if (
                get_integer_value(residue) is not None
                and modulus.head.isdigit()
                and left.head != "mod"
            ):  # `d = 1 mod 4`
                return Term("eq", (Term("mod", (left, modulus)), parts[2]))
        pairs = zip(parts[1::2], pairwise(parts[::2]), strict=True)
        return build_conjunction([Term(_INFIX[str(symbol)], sides) for symbol, sides in pairs])

    def congruence(self, *parts: Term) -> Term:
        *sides, modulus = parts
        if len(sides) == 3 and sides[1] == "=" and sides[0].head == "call":
            return Term("eq", (sides[0], Term("mod", (sides[2], modulus))))
        if len(sides) == 3 and any(map(_may_be_fraction, sides[::2])):  # 1/2 == 2 (mod 3)
            difference = Term("group", (Term("sub", (sides[0], sides[2])),))
            sides[::2] = [Term("call", (Term("numerator"), difference)), Term("0")]
        sides[::2] = [Term("mod", (side, modulus)) for side in sides[::2]]
        return self.chain(*sides)

    def has_property(self, value: Term, words: Token) -> Term:
        return _build_predicate(words, value)

    def declaration(self, words: Token, statement: Term) -> Term:
        """Return `declared(condition on _0, variable, restriction)`, as for `primes p > 3`."""
        if statement.head == "eq" and statement.args[0].head == "mod":  # `primes p dividing n`
            variable = statement.args[0].args[1]
            variable = variable if not variable.head.isdigit() else statement.args[0].args[0]
        else:
            variable = next(term for term in statement.iter_subterms() if not term.args)
        restriction = _TRUE if statement == variable else statement
        return Term("declared", (_build_predicate(words, Term("_0")), variable, restriction))

    def any_integer(self, variable: Term) -> Term:
        return Term("gt", (variable, _NEGATIVE_INFINITY))

    def divides(self, divisor: Term, multiple: Term) -> Term:
        return build_divisibility(divisor, multiple)

    def divisible(self, multiple: Term, divisor: Term) -> Term:
        return build_divisibility(divisor, multiple)

    def limit(self, prefix: Token, statement: Term) -> Term:
        variable = re.search(r"([a-z])\s*->", prefix)
        equation, *_ = equations = flatten_conjunction(statement)
        if any(part.head != "eq" for part in equations):
            raise FormulaError("a limit has no value. Write it as `Limit_{n->oo} u = v`")
        value = next(
            (part.args[1] for part in equations if part.args[1].args), equations[-1].args[1]
        )
        limit = Term("limit", (equation.args[0], value))
        return limit.substitute({variable[1]: N}) if variable else limit

    def tends_to(self, left: Term, right: Term) -> Term:
        return Term("limit", (left, right))

    def asymptotic(self, left: Term, right: Term, *equivalents: Term | Token) -> Term:
        return Term("asymptotic", (left, right))

    def ellipsis(self, _: Token) -> Term:
        return ELLIPSIS

    def modulo(self, *parts: Term | Token) -> Term:
        return _fold_operations(parts)

    sum = modulo

    def binary(self, left: Term, symbol: Token, right: Term) -> Term:
        return Term(_INFIX[symbol], (left, right))

    def juxtaposed(self, left: Term, right: Term) -> Term:
        right_start = right.args[0] if right.head == "pow" else right
        left_end = left.args[-1] if left.head in ("mul", "div", "neg") else left
        if right_start.head.isdigit() and left_end.head.isdigit():
            raise FormulaError(
                f"nothing stands between {left_end.head} and {right_start.head}. Add `*`"
            )
        # `x/(1-x)(1+x)` and `n!/k!(n-k)!` continue the denominator, but `1/2 n` is half of n.
        if left.head == "div" and not all(side.head.isdigit() for side in left.args[1:]):
            return Term("div", (left.args[0], Term("mul", (left.args[1], right))))
        return Term("mul", (left, right))

    def negated(self, _: Token, value: Term) -> Term:
        return Term("neg", (value,))

    def unsigned(self, _: Token, value: Term) -> Term:
        return value

    def loop(self, fold: Token, conditions: list[Term], body: Term) -> Term:
        if fold.lower().startswith("min"):
            least = build_loops("least", conditions, body)
            scope = next(t for t in least.args[1].iter_subterms() if t.head != "where")
            if least.args[0] != least.args[2] or scope.head == "digits":
                raise FormulaError("Min only finds a least number. Write `Min_{k>=1, test} k`")
            return least
        head = next(name for name in ("sum", "product", "integral") if name[:3] in fold.lower())
        if head == "integral" and [condition.head for condition in conditions] not in (
            ["counted"],
            ["ge"],
        ):
            raise FormulaError("the range of an integral is not clear. Write it as `x=0..1`")
        return build_loops(head, conditions, body)

    def integral(self, conditions: list[Term], body: Term, differential: Token) -> Term:
        integral = self.loop(Token("FOLD", "integral"), conditions, body)
        if integral.args[0].head != differential[1]:
            raise FormulaError(f"`{differential}` is not the variable of its integral")
        return self.group(integral)

    def antiderivative(self, body: Term, differential: Token) -> Term:
        variable = Term(differential[1])
        return self.group(Term("integral", (variable, Term("range", (_ZERO, variable)), body)))

    def derivative(self, prefix: Token, body: Term) -> Term:
        variable = Term(prefix.partition("/d")[2][0])
        for _ in range(int(next((digit for digit in prefix if digit.isdigit()), 1))):
            body = Term("derivative", (body, variable))
        return body

    def coefficient(self, monomial: Term, body: Term) -> Term:
        return _build_coefficient(monomial, body)

    def hypergeometric(self, name: Token, *parts: Term | Token) -> Term:
        upper_count, lower_count = map(int, re.findall("[0-9]", name))
        parameters = [
            item
            for part in self.arguments(*parts)
            for item in (part.args if part.head == "list" else [part])
        ]
        if len(parameters) != upper_count + lower_count + 1:
            raise FormulaError(f"`{name})` takes {upper_count + lower_count + 1} arguments")
        upper, lower = parameters[:upper_count], parameters[upper_count:-1]
        return build_call("hypergeom", self.brackets(upper), self.brackets(lower), parameters[-1])

    def pochhammer(self, first: Term, count: Term) -> Term:
        return build_call("Pochhammer", first, count)

    def q_pochhammer(self, first: Term, _: Token, ratio: Term, count: Term) -> Term:
        is_infinite = INFINITY in (count, *count.args)
        return build_call("QPochhammer", first, ratio, *[count] * (not is_infinite))

    def arguments(self, *parts: Term | Token) -> list[Term]:
        return [part for part in parts if isinstance(part, Term)]

    def conditions(self, *parts: Term | Token) -> list[Term]:
        if "or" in parts:
            raise FormulaError("`or` under a sum sign is not supported. Put it in brackets")
        return self.arguments(*parts)

    def counted(self, assignment: Term, high: Term) -> Term:
        if assignment.head != "eq" or assignment.args[0].args or assignment.args[0].head.isdigit():
            raise FormulaError("a range is not clear. Write it as `k=0..n`")
        return self.among(Token("VARIABLE", assignment.args[0].head), assignment.args[1], high)

    def among(self, variable: Token, low: Term, high: Term) -> Term:
        return self.member(variable, build_call("range", low, high))

    def member(self, variable: Token, domain: Term) -> Term:
        domain_signatures = {("range", 3), ("digits", 3), ("divisors", 2)}
        if (
            domain.head != "call"
            or (domain.args[0].head, len(domain.args)) not in domain_signatures
        ):
            raise FormulaError(f"`{variable}` has an unsupported domain. Write it as `k=0..n`")
        return Term("counted", (Term(str(variable)), Term(domain.args[0].head, domain.args[1:])))

    def raised(self, base: Term, exponent: Term) -> Term:
        return Term("pow", (base, exponent))

    def factorial(self, value: Term, marks: Token) -> Term:
        if marks not in _INFIX:
            return Term("multifactorial", (value, build_number(len(marks))))
        return Term(_INFIX[marks], (value,))

    def numeral(self, text: Token) -> Term:
        integer_digits, _, fraction_digits = text.rstrip(".").partition(".")
        value = fmpq(fmpz(integer_digits + fraction_digits), 10 ** len(fraction_digits))
        number = build_number(normalize_value(value))
        return Term("approximate", (number,)) if text.endswith("...") else number

    def variable(self, name: Token) -> Term:
        if name.lower() in ("oo", "inf", "infinity"):
            return INFINITY
        if name in RELATIONS or (
            name.isalpha() and len(name) > 2 and name not in _LONG_CONSTANT_NAMES
        ):
            raise FormulaError(f"`{name}` is not defined. Use n for the index, and no prose")
        return Term(str(name))

    def application(self, name: Token, args: list[Term]) -> Term:
        if name.lower() in ("sum", "product") and [a.head for a in args[1:]] == ["list"]:
            args = [args[0], *args[1].args]  # as in Mathematica
        if name.lower() in ("sum", "product", "prod") and len(args) == 2:
            body, scope = args if args[1].head == "counted" else args[::-1]
            return Term("group", (self.loop(name, [scope], body),))
        if name.lower() in ("sum", "product", "prod") and len(args) == 3:  # as in PARI
            return Term("group", (self.loop(name, [self.counted(*args[:2])], args[2]),))
        if name.lower() in ("sum", "product", "prod") and len(args) == 4:  # as in Maxima
            scope = self.among(Token("VARIABLE", args[1].head), *args[2:])
            return Term("group", (self.loop(name, [scope], args[0]),))
        if name in ("diff", "dif", "deriv") and len(args) == 2:
            return Term("derivative", tuple(args))
        if subscript := re.fullmatch(r"(sigma|log)_(?:\{(.*)\}|([0-9]+|[a-z]))", name):
            index = parse_expression(subscript[2] or subscript[3])
            return build_call(
                {"sigma": "sigma_k", "log": "log_b"}[subscript[1]] + "()", *args, index
            )
        if subscript := re.fullmatch(r"([BEFIJPU]|Li)_(?:\{(.*)\}|([0-9]+|[a-z]))", name):
            return build_call(subscript[1], parse_expression(subscript[2] or subscript[3]), *args)
        return build_call(str(name), *args)

    def group(self, inner: Term) -> Term:
        return Term("group", (inner,))

    def substitution(self, rules: Token) -> Term:
        return build_substitution(re.findall("[0-9]+", rules))

    def brackets(self, items: list[Term] | None = None) -> Term:
        return Term("list", tuple(items or ()))

    def braces(self, *parts: Term | Token) -> Term:
        return self.brackets(self.arguments(*parts))

    def logical(self, *parts: Term | Token) -> Term:
        if any(word.lower() not in ("and", "or") for word in parts if isinstance(word, Token)):
            raise FormulaError("there is prose inside brackets. Remove it")
        alternatives: list[list[Term]] = [[]]
        for part in parts:
            if isinstance(part, Term):
                alternatives[-1].append(part)
            elif part.lower() == "or":
                alternatives.append([])
        return reduce(lambda x, y: Term("either", (x, y)), map(build_conjunction, alternatives))


@cache
def _get_parser() -> Lark:
    return load_parser("expression", lexer="basic", transformer=_TermBuilder())


def parse_statements(text: str) -> list[Term | str]:
    """Return the statements of `text`, and the lower-case words and punctuation between them."""
    try:
        items = _get_parser().parse(text)
        if all(item.compute_depth() <= MAX_DEPTH for item in items if isinstance(item, Term)):  # type: ignore[attr-defined]
            return [item if isinstance(item, Term) else item.lower() for item in items]  # type: ignore[attr-defined]
    except RecursionError:
        pass
    except UnexpectedInput as error:
        if getattr(error, "token", Token("", "")).type == "$END":
            raise FormulaError("it ends too early. Check its brackets and last operator") from None
        excerpt = text[error.pos_in_stream :][:20]
        raise FormulaError(f"`{excerpt}` is not expected at column {error.column}") from None
    raise FormulaError(f"it is nested more than {MAX_DEPTH} deep. Write it more simply")


def parse_expression(text: str) -> Term:
    """Parse `text`, which must be exactly one statement, without resolving its names."""
    match parse_statements(text):
        case [Term() as term]:
            return term
    raise FormulaError(f"`{text}` is not one expression")
