"""Grouping of a line's statements into equations and the conditions that guard them.

A condition belongs to the equation before it, as in `a(n) = n for n > 0`, unless it opens a new
clause, as in `for n > 0, a(n) = n`. `otherwise` negates every earlier condition.
"""

from dataclasses import dataclass, field

from conjecture.sequences.formulas.formula import (
    RELATIONS,
    Equation,
    FormulaError,
    K,
    N,
    build_conjunction,
    find_free_variables,
    flatten_conjunction,
    get_callee,
)
from conjecture.terms import Term

_NEGATED_RELATIONS = dict(zip(RELATIONS, ("ne", "eq", "ge", "gt", "le", "lt"), strict=True))
_OTHERWISE = {"otherwise", "else"}
_IF_WORDS = {"if", "when"}
_CASE_KEYWORDS = (["if"], ["for"], ["when"], ["otherwise"])  # these make a bare value a case


class NotDefinitionError(FormulaError):
    """The statements are relations, such as inequalities, that do not define the terms."""


def is_target_term(term: Term) -> bool:
    """Return whether `term` is a term of the sequence that the line describes: a() or T()."""
    return get_callee(term) == "a" or (get_callee(term) == "T" and len(term.args) == 3)


def mentions_target(term: Term) -> bool:
    """Return whether `term` uses a term of the sequence that the line describes."""
    return any(map(is_target_term, term.iter_subterms()))


def is_relation(statement: Term) -> bool:
    """Return whether `statement` is true or false, and not a value."""
    return statement.head in (*RELATIONS, "both", "either", "isprime")


def _is_equation(statement: Term) -> bool:
    """Return whether `statement` is an equation, and not a condition such as `n mod 2 = 1`."""
    parts = flatten_conjunction(statement)
    if any(part.head != "eq" for part in parts) or (left := parts[0].args[0]) in (N, K):
        return False
    is_named = get_callee(left) or not (left.args or left.head.isdigit())
    return bool(is_named) or mentions_target(statement)


def _split_sides(statement: Term) -> list[tuple[Term, Term]]:
    """Return the (left, right) pairs of a chain of equalities.

    `a(0) = a(1) = 1` gives each term its value, and `a(n) = x = y` gives two equations for a(n).
    """
    parts = flatten_conjunction(statement)
    sides = [parts[0].args[0], *(part.args[1] for part in parts)]
    if not find_free_variables(statement) and all(map(is_target_term, sides[:-1])):
        return [(side, sides[-1]) for side in sides[:-1]]
    name = get_callee(sides[0])
    if len(sides) == 2 and name and len(name) < 3:  # a helper, as in `b(n) = a(n-1)`
        return [(sides[0], sides[1])]
    first = next((side for side in sides if is_target_term(side)), sides[0])
    return [(first, side) for side in sides if side is not first]


def _negate_conditions(conditions: list[Term]) -> Term:
    conjunction = build_conjunction(conditions)
    if conjunction.head in _NEGATED_RELATIONS:
        return Term(_NEGATED_RELATIONS[conjunction.head], conjunction.args)
    return Term("eq", (conjunction, Term("0")))


@dataclass
class _Clause:
    """A chain of equalities, with the conditions under which it is claimed."""

    sides: list[tuple[Term, Term]]
    conditions: list[Term] = field(default_factory=list)
    is_default: bool = False  # marked by `otherwise` or `else`
    leading_count: int = 0  # of `conditions`, those that precede the equation

    @property
    def is_general(self) -> bool:
        """Whether the left side has a variable index, unlike an initial value or a constant."""
        return bool(self.sides[0][0].args and find_free_variables(self.sides[0][0]))


def assemble_equations(items: list[Term | str]) -> list[Equation]:
    """Return the guarded equations of `items`, the statements and connecting words of a line."""
    clauses: list[_Clause] = []
    pending_conditions: list[Term] = []  # conditions whose equation is still to come
    words: set[str] = set()  # since the last statement
    for index, item in enumerate(items):
        if item == "iff":
            raise NotDefinitionError("`iff` is not expected here")
        if isinstance(item, str):
            follows_statement = index and isinstance(items[index - 1], Term) and clauses
            if item == "otherwise" and follows_statement and not clauses[-1].conditions:
                clauses[-1].is_default = True
            else:
                words.add(item)
            continue
        item = item.args[0] if item.head == "group" and is_relation(item.args[0]) else item
        next_items = items[index + 1 : index + 4]
        previous = next((clause for clause in reversed(clauses) if clause.is_general), None)
        open_conditions = pending_conditions or (previous.conditions if previous else [])
        precedes_keyword = next_items[:1] in _CASE_KEYWORDS
        defines_k = "where" in words and item.head == "eq" and item.args[0] == K
        if is_relation(item) and not defines_k and (words & _IF_WORDS or not _is_equation(item)):
            if not pending_conditions and _is_alternative(item, words, open_conditions):
                open_conditions[0] = Term("either", (open_conditions[0], item))
                words = set()
                continue
            _validate_condition(item, words)
            if words == {"and"} and item.head == "eq" and previous and not open_conditions:
                raise FormulaError("an equation after `and` is not about the terms. Use `if`")
            if words == {"if"} and clauses and not clauses[-1].sides[0][0].args and previous:
                raise FormulaError("a constant is defined by cases. Write it as a function of n")
            if pending_conditions or previous is None or _opens_clause(words, next_items):
                pending_conditions.append(item)
            else:
                previous.conditions.append(item)
        elif not precedes_keyword and (values := _extend_value_list(item, words, open_conditions)):
            open_conditions[-1] = values
        else:
            clauses.append(_create_clause(item, words, precedes_keyword, previous))
            if clauses[-1].is_general:
                clauses[-1].conditions = pending_conditions
                clauses[-1].leading_count = len(pending_conditions)
                pending_conditions = []
        words = set()
    if pending_conditions:
        raise NotDefinitionError("a range has no equation to apply to")
    return [
        equation
        for index, clause in enumerate(clauses)
        for equation in _build_equations(clause, clauses[:index])
    ]


def _is_alternative(condition: Term, words: set[str], conditions: list[Term]) -> bool:
    """Return whether `condition` widens the one of `conditions`, as in `for n = 0 and n > 1`."""
    if (
        len(conditions) != 1
        or mentions_target(condition)
        or not words <= {"or", "and", "if", "for"}
    ):
        return False
    (first,) = conditions
    is_value = first.head == "eq" and first.args[0] == N and first.args[1].head.isdigit()
    return "or" in words or (is_value and condition.args[0] == N)


def _validate_condition(condition: Term, words: set[str]) -> None:
    """Raise FormulaError if `condition`, after `words`, is an alternative or a claim on terms."""
    if "or" in words or (mentions_target(condition) and not words & _IF_WORDS):
        raise NotDefinitionError("only equations, with ranges joined by `and`, are supported")


def _create_clause(
    statement: Term, words: set[str], precedes_keyword: bool, previous: _Clause | None
) -> _Clause:
    """Return the clause for `statement`: an equation, or a value for another case of `previous`."""
    is_default = bool(words & _OTHERWISE)
    if is_relation(statement):
        return _Clause(_split_sides(statement), is_default=is_default)
    if previous is None or not (is_default or precedes_keyword or words & {"or", "then"}):
        raise FormulaError("part of it is neither an equation nor a range")
    if "or" in words and not previous.conditions:
        raise FormulaError("a choice between values, as in `= 0 or 1`, is not supported")
    return _Clause([(previous.sides[0][0], statement)], is_default=is_default)


def _extend_value_list(item: Term, words: set[str], conditions: list[Term]) -> Term | None:
    """Return the last of `conditions` with the alternative `item`, as in `for n = 0, 1`.

    Return None if `item` does not continue such a list.
    """
    last = conditions[-1] if conditions and item.head.isdigit() and words <= {",", "or"} else None
    equality = last.args[-1] if last and last.head == "either" else last
    if last is None or equality is None or equality.head != "eq" or equality.args[0].args:
        return None
    return Term("either", (last, Term("eq", (equality.args[0], item))))


def _opens_clause(previous_words: set[str], next_items: list[Term | str]) -> bool:
    """Return whether a condition guards the next equation, and not the previous one."""
    following = next((item for item in next_items if isinstance(item, Term)), None)
    equation_follows = following is not None and _is_equation(following)
    if equation_follows and ";" in previous_words and next_items[0] != ";":
        return True
    # As in `...; if n = 2 or 3 then ...`.
    if {";", "if"} <= previous_words and next_items[:1] == ["or"] and "then" in next_items:
        return True
    return "." in previous_words or next_items[:1] in ([":"], ["then"])


def _negate_case(clause: _Clause) -> list[Term]:
    """Return what `otherwise` means after `clause`. In `For p, u if q`, p still applies."""
    count = clause.leading_count if clause.leading_count < len(clause.conditions) else 0
    return [*clause.conditions[:count], _negate_conditions(clause.conditions[count:])]


def _build_equations(clause: _Clause, earlier_clauses: list[_Clause]) -> list[Equation]:
    conditions = clause.conditions
    if clause.is_default:
        name = get_callee(clause.sides[0][0])
        cases = (c for c in earlier_clauses if c.conditions and get_callee(c.sides[0][0]) == name)
        conditions = [condition for case in cases for condition in _negate_case(case)] + conditions
    guard = build_conjunction(conditions) if conditions else None
    return [Equation(left, right, guard) for left, right in clause.sides]
