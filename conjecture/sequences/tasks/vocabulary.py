"""Programs as decoder tokens: the head, then the body in prefix order.

A numeral above 10 is split into digits, with `_` after all but the last: 359 is `3_ 5_ 9`. Such a
leading digit has arity 1, so a target is still a tree and `compute_tree_mask` applies. A token
with spaces is a learned subprogram.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from conjecture.model.task import Signature, TokenIds, compute_tree_mask
from conjecture.sequences.config import RECURRENCES
from conjecture.sequences.programs.program import ARITIES, HEADS, HOLES, Program
from conjecture.sequences.programs.solver_holes import SOLVER_HEAD, SOLVER_HOLES
from conjecture.sequences.tasks.features import MAX_INPUT_TERMS, count_features
from conjecture.sequences.tasks.subprograms import count_missing_operands, learn_subprograms

MAX_TARGET_LENGTH = 32


def build_signature(base_tokens: Sequence[str] = (), programs: Iterable[Program] = ()) -> Signature:
    """Return the signature of a `recurrences` model: `base_tokens`, then every missing symbol.

    Unless `base_tokens` already has subprograms, frequent ones of `programs` are added.
    """
    numerals = (*map(str, range(11)), *(f"{digit}_" for digit in range(10)))
    tokens = tuple(dict.fromkeys(("<end>", *base_tokens, *HEADS, *HOLES, *numerals, *ARITIES)))
    if not any(" " in token for token in tokens):
        tokens += tuple(learn_subprograms(programs, tokens))
    return Signature(RECURRENCES, count_features(), tokens, MAX_INPUT_TERMS, MAX_TARGET_LENGTH)


class Vocabulary:
    """The `tokens` that one model was trained on; a later release may have more operators."""

    def __init__(
        self, tokens: Sequence[str], allows_holes: bool = True, allows_solvers: bool = True
    ) -> None:
        self.tokens = tokens
        self._ids = {token: index for index, token in enumerate(tokens)}
        self._prefixes = {
            " ".join(symbols[:length])
            for symbols in map(str.split, tokens)
            for length in range(1, len(symbols) + 1)
        }
        self._is_head = np.array([token in HEADS for token in tokens])
        self._is_leading_digit = np.array([token.endswith("_") for token in tokens])
        is_last_digit = np.array([token.isdigit() and len(token) == 1 for token in tokens])
        self._is_digit = self._is_leading_digit | is_last_digit
        has_hole = np.array([not set(HOLES).isdisjoint(token.split()) for token in tokens])
        is_allowed = allows_holes | ~has_hole
        is_solver = np.isin(tokens, SOLVER_HOLES)
        self._is_body_token = ~self._is_head & is_allowed & ~is_solver
        self._is_solver = is_solver & is_allowed & allows_solvers
        arities = np.array([count_missing_operands(token) for token in tokens])
        self._arities = arities + self._is_leading_digit + self._is_head

    def encode(self, program: Program) -> list[int] | None:
        """Return the longest tokens that spell `program`, or None if a symbol has no token."""
        symbols = str(program).split()
        ids = []
        start = 0
        while start < len(symbols):
            token = text = symbols[start]
            stop = start + 1
            for index in range(start + 1, len(symbols)):
                if (text := f"{text} {symbols[index]}") not in self._prefixes:
                    break
                if text in self._ids:
                    token, stop = text, index + 1
            if token in self._ids:
                ids.append(self._ids[token])
            elif token.isdigit():
                ids += [self._ids[f"{digit}_"] for digit in token[:-1]] + [self._ids[token[-1]]]
            else:
                return None
            start = stop
        return ids

    def encode_target(self, program: Program) -> list[int] | None:
        """Return the result of `encode` if it is short enough for a model, and otherwise None."""
        ids = self.encode(program)
        return ids if ids and len(ids) < MAX_TARGET_LENGTH else None

    def decode(self, ids: Sequence[int]) -> Program:
        return Program.parse(" ".join(self.tokens[index] for index in ids).replace("_ ", ""))

    def compute_token_mask(self, prefixes: TokenIds, remaining_length: int) -> NDArray[np.bool_]:
        """Return (prefixes, vocabulary), True where the token can continue a program."""
        if prefixes.shape[1] == 0:
            return np.tile(self._is_head, (len(prefixes), 1))
        is_in_numeral = self._is_leading_digit[prefixes[:, -1:]]
        can_follow = np.where(is_in_numeral, self._is_digit, self._is_body_token)
        if prefixes.shape[1] == 1:  # a solver's hole is a whole body
            can_follow |= self._is_solver & (prefixes == self._ids[SOLVER_HEAD])
        return compute_tree_mask(self._arities, prefixes, remaining_length) & can_follow
