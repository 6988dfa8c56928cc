"""Prefix (Polish) notation lists each symbol before its arguments: `n + 1` is `add n 1`."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, overload

from conjecture.terms.term import Term


@overload
def to_prefix(term: Term) -> list[str]: ...
@overload
def to_prefix[Token](term: Term, encode_head: Callable[[Term], Iterable[Token]]) -> list[Token]: ...
def to_prefix(term: Term, encode_head: Callable[[Term], Iterable[Any]] | None = None) -> list[Any]:
    """Return the tokens of `term` in prefix order.

    `encode_head` maps each subterm to the tokens that precede its arguments, such as its head and
    its arity. By default that is one token, the head.
    """
    if encode_head is None:
        return [subterm.head for subterm in term.iter_subterms()]
    return [token for subterm in term.iter_subterms() for token in encode_head(subterm)]


def from_prefix(tokens: Sequence[str], arity: Callable[[str], int]) -> Term:
    """Invert `to_prefix`. Raise ValueError unless `tokens` encode exactly one tree."""
    stack: list[Term] = []
    for token in reversed(tokens):
        argument_count = arity(token)
        if argument_count > len(stack):
            raise ValueError(f"`{token}` takes {argument_count} arguments but has {len(stack)}")
        stack.append(Term(token, tuple(stack.pop() for _ in range(argument_count))))
    if len(stack) != 1:
        raise ValueError(f"expected tokens that encode 1 tree, got {len(stack)} trees")
    return stack[0]
