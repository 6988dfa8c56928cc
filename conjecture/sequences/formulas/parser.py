"""Parsing of a whole formula line: its form, equations, ranges and definitions.

`For n > 1, a(n) = 2a(n-1) with a(1) = 3. - _A. Author_, Jan 05 2011` is two equations, the first
guarded by `n > 1`.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from conjecture.sequences.formulas.ambiguities import CONGRUENCE_GUESS
from conjecture.sequences.formulas.clauses import (
    NotDefinitionError,
    is_relation,
    is_target_term,
    mentions_target,
)
from conjecture.sequences.formulas.definitions import match_linear_index
from conjecture.sequences.formulas.ellipses import expand_ellipses
from conjecture.sequences.formulas.formula import (
    BINDERS,
    Equation,
    Form,
    Formula,
    FormulaError,
    K,
    N,
    add_constant,
    build_call,
    build_number,
    find_callees,
    find_free_variables,
    get_callee,
)
from conjecture.sequences.formulas.names import A_NUMBER, NameResolver
from conjecture.sequences.formulas.notation import has_conjecture_label, normalize_notation
from conjecture.sequences.formulas.relation_forms import (
    convert_to_limit,
    parse_asymptotic,
    parse_constant,
    parse_multiplicative,
    parse_property,
)
from conjecture.sequences.formulas.resolution import (
    Item,
    pass_series_variables,
    resolve_equations,
    split_body_and_equations,
)
from conjecture.sequences.formulas.scopes import expand_declarations
from conjecture.sequences.formulas.series_forms import parse_logarithmic_series, parse_series
from conjecture.sequences.formulas.syntax import parse_expression, parse_statements
from conjecture.terms import MAX_DEPTH, Term

MAX_LENGTH = 200_000  # characters

_GF = r"(the\s+)?((bivariate|two-variable)\s+)?(?P<kind>[eol]\.?)?\s?g\.?f\b\.?"
_NAME = r"[A-Za-z](\([a-z](,\s?[a-z])?\))?"
_FUNCTION = rf"(?P<name>{_NAME})(\s?=\s?(?P<alias>{_NAME}))?"
_SATISFIES = r"(satisf(ies|ying)|obeys|then|such that)(\s(to )?(the|an?)\s[-a-z ]{0,40}equation)?"
_DESCRIPTION = r"as (an? )?[-a-z' ]{0,30}fraction[-a-z' ]{0,30}(?=:)|is\b( given by\b)?|="
_SERIES_PREFIX = (
    rf"(expansion\s+of\s+|given\s+)?{_GF}\s*:?\s*"
    rf"(({_FUNCTION}\s*,?\s+)?{_SATISFIES}|{_DESCRIPTION})?\s*:?"
)
_TITLE = re.compile(
    r"(?![^=:]{0,200}\b(differences|sums|bisection|inverse|wrong|false|incorrect):)"
    r"[^=:]{0,200}:\s*(?=(a|T)\(n)|(triangle\s+)?(read by rows[:,.]?\s*)",
    re.I,
)
_RESIDUE = re.compile(r"a\([^=]*\) ?=[^=]*\(mod ")
_TRANSCENDENTAL = re.compile("exp|log|sin|cos|tan|Bessel")


@dataclass(frozen=True)
class Claim:
    """A formula, with what its text says about how to judge it."""

    formula: Formula
    conjectural: bool = False  # labelled Conjecture or Empirical
    guesses: tuple[str, ...] = ()  # the interpretations chosen for ambiguous notation
    is_explicit: bool = True  # False for a bare expression, which is read as `a(n) = ...`
    alternatives: tuple[Formula, ...] = ()  # other meanings of the text, such as an e.g.f.


def parse_formula(text: str) -> Formula:
    """Parse `text`, a formula in OEIS notation. Raises FormulaError, which gives the cause."""
    return parse_claim(text).formula


def parse_claim(text: str) -> Claim:
    """Parse `text` like `parse_formula`, and also report its label and any ambiguous notation."""
    try:
        claim = parse_sentence(normalize_text(text))
    except FormulaError as error:
        raise describe_parse_error(text, str(error)) from None
    return replace(claim, conjectural=has_conjecture_label(text))


def describe_parse_error(text: str, cause: str) -> FormulaError:
    """Return the error that tells a user that `text` cannot be read because of `cause`."""
    excerpt = text if len(text) <= 80 else text[:77] + "..."
    punctuation = "?" if "Did you mean" in cause else "."
    return FormulaError(f"cannot read `{excerpt}`: {cause}{punctuation}")


def normalize_text(text: str) -> str:
    """Return `text` in the spellings of the grammar. Raises FormulaError if it is too long."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"it is over {MAX_LENGTH:,} characters. Shorten it")
    return normalize_notation(text)


def parse_sentence(line: str, aliases: dict[str, str] | None = None) -> Claim:
    """Parse the normalized `line`. `aliases` gives the functions that short names stand for."""
    resolver = NameResolver(set(), {}, [], aliases=dict(aliases or {}))
    resolver.guesses += ["`...` as continuing a pattern"] * ("\u2026" in line)
    resolver.guesses += ["`1/2n` as `(1/2)*n`"] * bool(re.search(r"/[0-9]+[a-z]\b", line))
    resolver.guesses += [CONGRUENCE_GUESS] * bool(_RESIDUE.match(line))
    for pattern, parse_form in _FORM_PARSERS:
        if prefix := pattern.match(line):
            formula, *alternatives = parse_form(prefix, line[prefix.end() :], resolver)
            break
    if any(term.compute_depth() > MAX_DEPTH for term in formula.list_expressions()):
        raise FormulaError(f"it is nested more than {MAX_DEPTH} deep. Write it more simply")
    guesses = tuple(dict.fromkeys(resolver.guesses))
    return Claim(formula, False, guesses, resolver.is_explicit, tuple(alternatives))


def _parse_items(text: str) -> list[Item]:
    items = expand_declarations(parse_statements(text))
    return [expand_ellipses(i) if isinstance(i, Term) and "\u2026" in text else i for i in items]


def _parse_series(prefix: re.Match[str], text: str, resolver: NameResolver) -> list[Formula]:
    """Parse `text`, the generating function that follows a `prefix` such as `G.f.:`."""
    if re.match(r"\s*a\(n\) ?=", text):
        return _parse_statements(prefix, text, resolver)
    kind = (prefix["kind"] or "").lower()
    items = _parse_items(re.sub(r" in powers of [a-z]\b", "", text))
    if kind.startswith("l"):
        return parse_logarithmic_series(items, resolver)
    names = [parse_expression(name) for name in prefix.group("name", "alias") if name]
    # Of `y = A(x)`, the heading is the one that the equation uses.
    heading = next((h for h in names if not h.args and h.head in text), next(iter(names), None))
    return parse_series(items, resolver, kind.startswith("e"), heading)


def _parse_expansion(prefix: re.Match[str], text: str, resolver: NameResolver) -> list[Formula]:
    """Parse `text`, a series that is not said to be either a g.f. or an e.g.f."""
    items = _parse_items(re.sub(r" in powers of [a-z]\b", "", text))
    is_exponential = bool(_TRANSCENDENTAL.search(text))
    resolver.guesses.append(f"the expansion as {'an e.g.f.' if is_exponential else 'a g.f.'}")
    return [
        formula
        for choice in (is_exponential, not is_exponential)
        for formula in parse_series(items, replace(resolver, constants={}), choice)
    ]


def _parse_slice(prefix: re.Match[str], text: str, resolver: NameResolver) -> list[Formula]:
    """Parse `text`, the generating function of each row or each column of a table."""
    items = _parse_items(text)
    if not items or not isinstance(series := items[0], Term) or is_relation(series):
        raise FormulaError("the generating function of a row or column must be one expression")
    name = Term(prefix["name"] or prefix["ordinal"])
    variable = Term(min(find_free_variables(series) & set("xzty"), default="x"))
    is_row = prefix["axis"].lower() == "row"
    own_index, power = (N, K) if is_row else (K, N)
    series = series.substitute({name.head: own_index, power.head: Term("j_1")})
    resolver.guesses.append("the first power of the series as that of the first index")
    formulas = []
    for exponent in (power, Term("sub", (N, K)), add_constant(power, -1)):
        right = Term("coefficient", (variable, exponent, series))
        if (prefix["kind"] or "").lower().startswith("e"):
            right = Term("mul", (Term("factorial", (exponent,)), right))
        equation = Term("eq", (build_call("T", N, K), right))
        formulas.append(_parse_equations([equation, *items[1:]], replace(resolver, constants={})))
    return formulas


def _parse_dirichlet(prefix: re.Match[str], text: str, resolver: NameResolver) -> list[Formula]:
    body, equations = split_body_and_equations(_parse_items(text), resolver)
    if body.head == "eq" and (get_callee(body.args[0]) or mentions_target(body.args[0])):
        body = body.args[1]
    if is_relation(body):
        raise FormulaError("a Dirichlet g.f. must be one expression in s")
    return [Formula(Form.DIRICHLET, equations, resolver.resolve(body, frozenset("s")))]


def _parse_multiplicative(
    prefix: re.Match[str], text: str, resolver: NameResolver
) -> list[Formula]:
    is_additive = prefix["kind"].lower() == "additive"
    return [parse_multiplicative(_parse_items(text), resolver, is_additive, bool(prefix["degree"]))]


def _parse_constant(prefix: re.Match[str], text: str, resolver: NameResolver) -> list[Formula]:
    return [parse_constant(_parse_items(text), resolver)]


def _parse_statements(prefix: re.Match[str], text: str, resolver: NameResolver) -> list[Formula]:
    """Parse `text`, which has no opening words that give its form."""
    if (title := _TITLE.match(text)) and not re.match(r"(for|if)\b", text, re.I):
        text = text[title.end() :]
    items = _parse_items(text)
    if items and isinstance(first := items[0], Term):
        if (limit := convert_to_limit(first)).head in ("limit", "asymptotic"):
            return [parse_asymptotic([limit, *items[1:]], resolver)]
        if is_relation(first) and _is_series_equation(first, items[1:]):
            if mentions_target(first):
                return parse_series(items, resolver, is_exponential=False)
            return _parse_expansion(prefix, text, resolver)
        if not is_relation(first) and "recurrence" in prefix[0].lower() and _is_residual(first):
            items[0] = Term("eq", (first, build_number(0)))
            resolver.guesses.append("the expression as equal to 0")
        elif not is_relation(first):
            items[0] = Term("eq", (build_call("a", N), first))
            resolver.is_explicit = False
    try:
        return [_parse_equations(items, replace(resolver, constants={}))]
    except NotDefinitionError:
        return [parse_property(items, resolver)]


def _is_residual(expression: Term) -> bool:
    """Return whether `expression` has a(n) itself, and so is no right side of `a(n) =`."""
    return build_call("a", N) in expression.iter_subterms()


def _is_series_equation(statement: Term, definitions: list[Item]) -> bool:
    """Return whether `statement` is an identity in x about A(x), or about a sum over a(n)."""
    names = find_free_variables(statement)
    defined_names = {i.args[0].head for i in definitions if isinstance(i, Term) and i.head == "eq"}
    callees = {name.rstrip("'") for name in find_callees(statement)}
    is_about_sequence = "A" in callees | names or any(
        term.head in BINDERS and mentions_target(term) for term in statement.iter_subterms()
    )
    return bool(names & set("xzq") - defined_names) and "n" not in names and is_about_sequence


def _is_definition(equation: Equation) -> bool:
    """Return whether `equation` is a rule, or an implicit equation in the indices alone."""
    indices = equation.left.args[1:]
    if get_callee(equation.left) and all(map(match_linear_index, indices)):
        return True
    is_triangle = "T" in find_callees(equation.left) | find_callees(equation.right)
    names = find_free_variables(equation.left) | find_free_variables(equation.right)
    return names <= set("nk" if is_triangle else "n")


def _parse_equations(items: list[Item], resolver: NameResolver) -> Formula:
    """Parse `items` as equations for a sequence or a triangle."""
    subterms = (term for item in items if isinstance(item, Term) for term in item.iter_subterms())
    variables = {term.args[0].head for term in subterms if term.head == "coefficient" and term.args}
    if sum(isinstance(item, Term) and item.head == "eq" for item in items) > 1:
        resolver.series_variables = frozenset(variables)  # helpers may use them
    equations = resolve_equations(items, resolver)
    _, equations = pass_series_variables(N, equations, sorted(variables))
    sides = [side for equation in equations for side in (equation.left, equation.right)]
    calls = [term for side in sides for term in side.iter_subterms() if is_target_term(term)]
    if not calls:
        raise FormulaError("it says nothing about a(n). Write it as `a(n) = ...`")
    if not all(map(_is_definition, equations)):
        raise NotDefinitionError("it is not a definition of the terms")
    calls = [call for call in calls if get_callee(call) == "a"] or calls  # beside a, T is a helper
    name, *indices = calls[0].args
    if len({len(call.args) for call in calls}) > 1 or len(indices) > 2:
        raise FormulaError("the sequence is used with different numbers of indices")
    if len(indices) == 2:
        return _build_triangle(equations, name.head)
    return Formula(Form.TERMS, equations)


def _build_triangle(equations: tuple[Equation, ...], name: str) -> Formula:
    """Return the triangle that `equations` define, with the sequence `name` renamed to T.

    A guard `c <= k <= n` gives the shape of the triangle, and does not restrict its equation.
    """
    start = None
    renaming = {name: Term("T")}
    renamed_equations = []
    for equation in equations:
        guard = equation.guard
        for first in (0, 1):
            shapes = [f"{first} <= k <= n", f"n >= k >= {first}"]
            if guard in [parse_expression(shape) for shape in shapes]:
                start = first
                guard = None
        sides = equation.left.substitute(renaming), equation.right.substitute(renaming)
        renamed_equations.append(Equation(*sides, guard and guard.substitute(renaming)))
    return Formula(Form.TRIANGLE, tuple(renamed_equations), start=start)


def _parse_number_list(prefix: re.Match[str], text: str, resolver: NameResolver) -> list[Formula]:
    """Parse `text`, the condition that follows a `prefix` such as `Numbers k such that`."""
    form = Form.NUMBERS if prefix["kind"].lower() == "numbers" else Form.PRIMES
    body, equations = split_body_and_equations(_parse_items(text), resolver)
    body = resolver.resolve(body, frozenset({prefix["name"]}))
    if prefix["name"] != "n" and any(
        t.head in BINDERS and t.args[0] == N for t in body.iter_subterms()
    ):
        raise FormulaError("n is used for an inner sum. Use n for the numbers themselves")
    start = int(prefix["start"]) + (prefix["relation"] == ">") if prefix["start"] else None
    return [Formula(form, equations, body.substitute({prefix["name"]: N}), start)]


def _parse_euler_transform(
    prefix: re.Match[str], text: str, resolver: NameResolver
) -> list[Formula]:
    """Parse the exponents in `text`, which are a list if `prefix` gives a period or a length."""
    kind = (prefix["kind"] or "").lower()
    items = _parse_items(re.sub(r",\s*\.\.\.\s*\]", "]", text) if kind == "period" else text)
    exponent = build_call("b", N)
    first = items[0] if items and isinstance(items[0], Term) else Term("")
    if kind and first.head == "list":
        count = len(first.args)
        general_exponent = (
            build_call("b", add_constant(N, -count)) if kind == "period" else build_number(0)
        )
        items = [Term("eq", (exponent, general_exponent))]
        items += [
            Term("eq", (build_call("b", build_number(i)), v)) for i, v in enumerate(first.args, 1)
        ]
    elif first.head == "eq" and get_callee(first.args[0]):
        exponent = build_call(first.args[0].args[0].head, N)
    elif first.head:
        value = build_call(first.head, N) if A_NUMBER.fullmatch(first.head) else first
        items[0] = Term("eq", (exponent, value))
    equations = resolve_equations(items, resolver)
    return [Formula(Form.EULER, equations, resolver.resolve(exponent, frozenset("n")))]


type _FormParser = Callable[[re.Match[str], str, NameResolver], list[Formula]]

# The opening words of each form. The first pattern that matches is used, and the last always does.
_FORM_PARSERS: list[tuple[re.Pattern[str], _FormParser]] = [
    (re.compile(pattern, re.I), parse_form)
    for pattern, parse_form in (
        (r"(dirichlet\s+g\.?f\b\.?|d\.?g\.?f\b\.?)\s*(is\b)?:?", _parse_dirichlet),
        (
            rf"{_GF},? (for|of) (the )?((?P<ordinal>[a-z])-th )?(?P<axis>row|column)"
            r"(?(ordinal)| (?P<name>[a-z])\b)( ?>= ?[01])?\s*(is\b)?:?",
            _parse_slice,
        ),
        (_SERIES_PREFIX, _parse_series),
        (r"expansion\s+of\s+(the\s+)?|(?=series_reversion\()", _parse_expansion),
        (r"equals\b:?|decimal expansion of\b", _parse_constant),
        (
            r"(a\(n\) is )?(?P<degree>(completely|totally|fully) )?"
            r"(?P<kind>multiplicative|additive)( sequence| function)?"
            r"[,:]?( with| and| defined by)?:?",
            _parse_multiplicative,
        ),
        (
            r"(?P<kind>numbers|primes)\s+(?P<name>[a-z])\s*"
            r"((?P<relation>>=?)\s*(?P<start>-?[0-9]{1,99})\s+)?such\s+that\s",
            _parse_number_list,
        ),
        (
            r"euler\s+transform\s+of\s+((?P<kind>period|length)[- ][0-9]+\s+sequence)?",
            _parse_euler_transform,
        ),
        (
            r"((d-finite|p-recursive|holonomic)( with)?\s*)?(recurrence( relation| equation)?)?"
            r"(asymptotically,)?\s*:?\s*",
            _parse_statements,
        ),
    )
]
