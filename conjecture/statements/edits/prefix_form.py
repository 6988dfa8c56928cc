"""The prefix form of a statement: the flat token list on which statements are compared and edited.

A token is `head/arity`, or `?n` for a variable. The body comes first: the conjunction of literals
that would refute the statement. Each universally quantified variable follows, with its type. So
`for x being Nat holds x <= x` is `and/1 not/1 <=/2 ?1 ?1` `?1 type/1 natural/0`.

A template is a subterm with holes, `#0`, `#1` and so on, in place of its variables or arguments.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from conjecture.statements.core import logic
from conjecture.terms import Term
from conjecture.terms.prefix import to_prefix

Tokens = tuple[str, ...]

MAX_TEMPLATE_LENGTH = 16  # tokens in a subterm that an edit may match as a whole
NOT = "not/1"
HOLES = tuple(f"#{index}" for index in range(64))
_ESCAPED_SPACE = "\N{NO-BREAK SPACE}"  # replaces a space in a quoted TPTP name


@cache
def encode_token(head: str, arity: int) -> str:
    """Return the token for `head` applied to `arity` arguments. A variable is its own token."""
    return head if head[0] == "?" else f"{head.replace(' ', _ESCAPED_SPACE)}/{arity}"


@cache
def get_arity(token: str) -> int:
    return int(match[1]) if (match := re.search(r"/(\d+)$", token)) else 0


@cache
def get_head(token: str) -> str:
    return (token.rpartition("/")[0] or token).replace(_ESCAPED_SPACE, " ")


@cache
def is_symbol(token: str) -> bool:
    """Return whether `token` is a library symbol, and not a connective, a variable or a hole."""
    return token[0] not in "?#" and get_head(token) not in logic.LOGICAL_HEADS


@cache
def is_type(token: str) -> bool:
    return get_head(token) == "type"


def encode_term(term: Term) -> list[str]:
    """Return the tokens of `term` in prefix order."""
    return to_prefix(term, lambda subterm: (encode_token(subterm.head, len(subterm.args)),))


def decode_terms(tokens: Sequence[str]) -> list[Term]:
    """Invert `encode_term` for consecutive terms. Raise IndexError if a term is incomplete."""
    stack: list[Term] = []
    for token in reversed(tokens):
        stack.append(
            logic.build_normalized(get_head(token), [stack.pop() for _ in range(get_arity(token))])
        )
    return stack[::-1]


def list_variables(tokens: Iterable[str]) -> list[str]:
    """Return the distinct variables among `tokens`, in order of first occurrence."""
    return [token for token in dict.fromkeys(tokens) if token[0] == "?"]


def compute_subterm_ends(tokens: Sequence[str]) -> list[int]:
    """Return, for each index of `tokens`, the index just past the subterm that starts there."""
    ends = [0] * len(tokens)
    for start in range(len(tokens) - 1, -1, -1):
        end = start + 1
        for _ in range(get_arity(tokens[start])):
            end = ends[end]
        ends[start] = end
    return ends


def fill_template(template: Iterable[str], values: dict[str, Tokens]) -> list[str]:
    """Return `template` with each hole that is a key of `values` replaced by its tokens."""
    return [token for slot in template for token in values.get(slot, (slot,))]


class PrefixForm:
    """A statement's `tokens`. A subterm is identified by the index `start` of its first token."""

    def __init__(self, tokens: Iterable[str], ends: list[int] | None = None) -> None:
        self.tokens = tuple(tokens)
        self.ends = ends or compute_subterm_ends(self.tokens)

    @classmethod
    def from_formula(cls, formula: Term) -> PrefixForm:
        binders, literals = logic.split_negation(formula)
        terms = [Term("and", tuple(literals)), *(term for binder in binders for term in binder)]
        return cls(token for term in terms for token in encode_term(term))

    def get_subterm(self, start: int) -> Tokens:
        return self.tokens[start : self.ends[start]]

    def get_argument_starts(self, start: int) -> list[int]:
        starts = []
        position = start + 1
        while position < self.ends[start]:
            starts.append(position)
            position = self.ends[position]
        return starts

    def get_template(self, start: int) -> str:
        """Return the subterm at `start` as text, with holes for its variables."""
        subterm = self.get_subterm(start)
        holes = dict(zip(list_variables(subterm), HOLES, strict=False))
        return " ".join(map(holes.get, subterm, subterm, strict=True))

    @cached_property
    def type_starts(self) -> dict[str, int]:
        """The start of the type of each outermost universally quantified variable."""
        starts = {}
        position = self.ends[0]
        while position < len(self.tokens):
            starts[self.tokens[position]] = position + 1
            position = self.ends[position + 1]
        return starts

    @cached_property
    def symbols(self) -> frozenset[str]:
        return frozenset(filter(is_symbol, self.tokens))

    @cached_property
    def sites(self) -> dict[str, list[int]]:
        """The indices where a step can match, by pattern: a symbol, or a small subterm or type."""
        sites: dict[str, list[int]] = {}
        for start, token in enumerate(self.tokens):
            length = self.ends[start] - start
            if is_symbol(token):
                sites.setdefault(token, []).append(start)
            if is_type(token) or (is_symbol(token) and 1 < length <= MAX_TEMPLATE_LENGTH):
                sites.setdefault(self.get_template(start), []).append(start)
        return sites

    @cached_property
    def symbol_edges(self) -> set[tuple[str, str]]:
        """The (parent, child) symbol pairs of the body. A variable is labelled by its type."""
        tokens = self.tokens
        types = {name: self.get_template(start) for name, start in self.type_starts.items()}
        return {
            (tokens[start], types.get(tokens[child], tokens[child]))
            for start in range(self.ends[0])
            if is_symbol(tokens[start])
            for child in self.get_argument_starts(start)
            if tokens[child] in types or is_symbol(tokens[child])
        }
