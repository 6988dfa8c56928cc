"""Exhaustive search for short recurrences, by meeting in the middle.

The forward table lists expressions, cheapest first, with their values at a few indices. The
backward table lists the terms with inverse operators applied: if a(n) = log(n + e), then
e = exp(a(n)) - n. A value in both tables gives a formula, so m entries in each cover m^2 formulas.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from conjecture.sequences.approximate.interpreter import (
    FIRST_UNARY,
    OPCODES,
    FloatProgram,
    Floats,
    apply_operator,
)
from conjecture.sequences.formulas.formula import N, add_constant, build_number
from conjecture.sequences.programs.compilation import jit
from conjecture.sequences.programs.dascoli_generator import MAX_LEAF
from conjecture.terms import Term

Ints = NDArray[np.int64]

_OPERATOR_NAMES = list(OPCODES)
# Inverse operator -> (the operator that it inverts, whether the unknown is its second operand).
_INVERSES = {
    "sub": ("add", False),
    "add": ("sub", False),
    "rsub": ("sub", True),
    "div": ("mul", False),
    "mul": ("div", False),
    "rdiv": ("div", True),
    "neg": ("abs", False),
    "sqrt": ("square", False),
    "negsqrt": ("square", False),
    "square": ("sqrt", False),
    "inv": ("inv", False),
    "exp": ("log", False),
    "log": ("exp", False),
    "asin": ("sin", False),
    "acos": ("cos", False),
    "atan": ("tan", False),
    "tan": ("atan", False),
}
_LAG_COSTS = {"a1": 3, "a2": 4, "a3": 4, "a4": 5, "a5": 6, "a6": 6}
_MAX_COST = 40
_LEAF = -1  # the opcode of a node without operands
_INDEX_BITS = 20  # a hash slot holds a tag in its high bits and an entry's index in these
_SLOT_COUNT = 1 << 20
_CAPACITY = 400_000
_MAX_MATCHES = 64  # for each cost
_ENTRY_COUNT, _STEP_COUNT, _MATCH_COUNT = range(3)  # indices into a table's counters


@dataclass(frozen=True)
class Language:
    """Symbols with their costs, which are roughly minus log2 of their frequencies."""

    operators: Mapping[str, int]
    constants: Mapping[Term, int]
    is_integral: bool  # whether every value is an integer

    def compute_cost(self, term: Term) -> float:
        """Return the description length of `term` in bits."""
        if term in self.constants:
            return self.constants[term]
        if term.args:
            return self.operators.get(term.head, 2) + sum(map(self.compute_cost, term.args))
        digit_count = len(term.head.partition("e")[0].replace(".", "").lstrip("0"))
        return 2 if term == N else _LAG_COSTS.get(term.head, 6 + 3.3 * digit_count)


_NUMERAL_COSTS = {build_number(c): 5 if 0 < c < 3 else 6 for c in range(-MAX_LEAF, MAX_LEAF + 1)}
INTEGERS = Language(
    dict.fromkeys(("add", "sub", "mul", "floordiv", "mod"), 3)
    | dict.fromkeys(("abs", "square", "sign", "relu"), 4),
    _NUMERAL_COSTS,
    is_integral=True,
)
REALS = Language(
    dict.fromkeys(("add", "sub", "mul", "div"), 3)
    | dict.fromkeys(("square", "sqrt", "inv", "log", "exp", "sin", "cos", "tan", "atan", "abs"), 5),
    _NUMERAL_COSTS | {Term("Pi"): 6, Term("E"): 6, Term("EulerGamma"): 7},
    is_integral=False,
)


@jit
def _insert_entries(
    opcode: int,
    ranges: tuple[int, int, int, int],
    table: tuple[Floats, Ints, Ints, Ints],
    operand_values: Floats,
    opposite_slots: Ints,
    matches: Ints,
    ignored_bits: int,
    is_integral: bool,
) -> None:
    """Apply `opcode` to every pair of operands, and insert the new values into `table`.

    `ranges` holds the start and stop of the first operand in `table`, then of the second in
    `operand_values`. Values are compared without their lowest `ignored_bits`. One that is in
    `opposite_slots` is appended to `matches` as (opcode, left, right, opposite index).
    """
    values, nodes, slots, counters = table
    for left in range(ranges[0], ranges[1]):
        counters[_STEP_COUNT] += ranges[3] - ranges[2]
        for right in range(ranges[2], ranges[3]):
            index = counters[_ENTRY_COUNT]
            key = 0
            for column in range(values.shape[1]):
                value = values[left, column]
                if opcode != _LEAF:
                    # Adding 0.0 turns -0.0 into 0.0, which has other bits.
                    value = apply_operator(opcode, value, operand_values[right, column]) + 0.0
                if not abs(value) < 1e300 or (is_integral and value != np.floor(value)):
                    break
                values[index, column] = value
                bits = int(np.float64(value).view(np.int64))
                rounded_bits = (bits + (1 << ignored_bits - 1)) >> ignored_bits
                key = (key ^ rounded_bits) * -7046029254386353131
                key ^= key >> 29
            else:
                tag = key >> _INDEX_BITS | 1
                slot = key & _SLOT_COUNT - 1
                while opposite_slots[slot] and opposite_slots[slot] >> _INDEX_BITS != tag:
                    slot = slot + 1 & _SLOT_COUNT - 1
                opposite_entry = opposite_slots[slot]
                if not opposite_entry and index >= _CAPACITY:
                    continue
                slot = key & _SLOT_COUNT - 1
                while slots[slot] and slots[slot] >> _INDEX_BITS != tag:
                    slot = slot + 1 & _SLOT_COUNT - 1
                if slots[slot]:
                    continue
                if opposite_entry and counters[_MATCH_COUNT] < len(matches):
                    opposite_index = opposite_entry & (1 << _INDEX_BITS) - 1
                    matches[counters[_MATCH_COUNT]] = opcode, left, right, opposite_index
                    counters[_MATCH_COUNT] += 1
                if index < _CAPACITY:
                    slots[slot] = tag << _INDEX_BITS | index
                    nodes[index] = opcode, left, right
                    counters[_ENTRY_COUNT] += 1


class ExpressionTable:
    """Vectors of `width` values, distinct to `precision` bits, in order of cost.

    Each has a node (opcode, left, right) that says how it was computed from earlier entries.
    """

    def __init__(self, width: int, precision: int, is_integral: bool) -> None:
        self.values = np.empty((_CAPACITY + 1, width))
        self.nodes = np.empty((_CAPACITY, 3), int)
        self.levels: list[tuple[int, int]] = []  # start and stop of the entries of each cost
        self._slots = np.zeros(_SLOT_COUNT, int)
        self._counters = np.zeros(3, int)
        self._ignored_bits = 52 - precision
        self._is_integral = is_integral
        self._leaves: dict[int, Term] = {}

    def __len__(self) -> int:
        return int(self._counters[_ENTRY_COUNT])

    @property
    def step_count(self) -> int:
        """The number of operator applications so far."""
        return int(self._counters[_STEP_COUNT])

    def add_level(
        self,
        operators: Mapping[str, int],
        leaves: list[tuple[Term, Floats]],
        operands: ExpressionTable,
        opposite: ExpressionTable,
        max_steps: float = np.inf,
    ) -> list[list[int]]:
        """Add the entries of the next cost: `leaves`, and `operators` applied to cheaper entries.

        Second operands come from `operands`. Return (opcode, left, right, opposite index) for each
        new value that is also in `opposite`.
        """
        start = len(self)
        matches = np.empty((_MAX_MATCHES, 4), int)
        self._counters[_MATCH_COUNT] = 0
        table = self.values, self.nodes, self._slots, self._counters
        precision = self._ignored_bits, self._is_integral
        arguments = table, operands.values, opposite._slots, matches, *precision
        for term, values in leaves:
            index = len(self)
            self.values[index] = values
            self._leaves[index] = term
            _insert_entries(_LEAF, (index, index + 1, 0, 1), *arguments)
        for name, operator_cost in operators.items():
            is_binary = OPCODES[name] < FIRST_UNARY
            operand_cost = len(self.levels) - operator_cost
            is_symmetric = name in ("add", "mul") and operands is self
            max_right_cost = operand_cost // 2 if is_symmetric else operand_cost
            right_costs = range(1, max_right_cost + 1) if is_binary else range(operand_cost >= 0)
            for right_cost in right_costs:
                if self.step_count < max_steps:
                    left_range = self.levels[operand_cost - right_cost]
                    right_range = operands.levels[right_cost] if is_binary else (0, 1)
                    _insert_entries(OPCODES[name], (*left_range, *right_range), *arguments)
        self.levels.append((start, len(self)))
        return matches[: self._counters[_MATCH_COUNT]].tolist()

    def decode_node(self, opcode: int, left: int, right: int) -> Term:
        """Return the expression of a node of a forward table."""
        if opcode == _LEAF:
            return self._leaves[left]
        indices = (left, right) if opcode < FIRST_UNARY else (left,)
        return Term(_OPERATOR_NAMES[opcode], tuple(map(self.decode_entry, indices)))

    def decode_entry(self, index: int) -> Term:
        """Return the expression of entry `index` of a forward table."""
        return self.decode_node(*self.nodes[index].tolist())

    def invert_node(self, node: list[int], expression: Term, operands: ExpressionTable) -> Term:
        """Solve for the terms, given that `node` of this backward table equals `expression`."""
        opcode, left, right = node
        while opcode != _LEAF:
            name, is_swapped = _INVERSES[_OPERATOR_NAMES[opcode]]
            args = [expression]
            if opcode < FIRST_UNARY:
                args.insert(0 if is_swapped else 1, operands.decode_entry(right))
            expression = Term(name, tuple(args))
            opcode, left, right = self.nodes[left].tolist()
        return expression


def group_leaves_by_cost(
    language: Language, terms: Floats, offset: int, indices: Ints, max_lag: int
) -> dict[int, list[tuple[Term, Floats]]]:
    """Map each cost to the leaves of `language` with that cost, and their values at `indices`."""
    lags = [Term(f"a{lag}") for lag in range(1, max_lag + 1)]
    costs = {leaf: int(language.compute_cost(leaf)) for leaf in (N, *lags, *language.constants)}
    if offset == 0:
        costs[add_constant(N, 1)] = 5  # input without an offset often counts from 1
    leaves: dict[int, list[tuple[Term, Floats]]] = {}
    for leaf, cost in costs.items():
        values = FloatProgram.from_term(leaf).predict_one_step(terms, offset)[indices]
        leaves.setdefault(cost, []).append((leaf, values))
    return leaves


def search_expressions(
    language: Language,
    terms: Floats,
    offset: int,
    indices: Ints,
    max_lag: int,
    precision: int,
    max_steps: int,
) -> Iterator[list[Term]]:
    """Yield, for each cost, the expressions that give `terms[indices]` to `precision` bits."""
    forward = ExpressionTable(len(indices), precision, language.is_integral)
    backward = ExpressionTable(len(indices), precision, language.is_integral)
    leaves = group_leaves_by_cost(language, terms, offset, indices, max_lag)
    operators = language.operators
    inverses = {
        inverse: operators[name] for inverse, (name, _) in _INVERSES.items() if name in operators
    }
    table_steps = max_steps / 2
    for cost in range(_MAX_COST):
        matches = forward.add_level(operators, leaves.get(cost, []), forward, backward, table_steps)
        expressions = [
            backward.invert_node(backward.nodes[i].tolist(), forward.decode_node(*node), forward)
            for *node, i in matches
        ]
        targets = [(Term("a0"), terms[indices])] if cost == 0 else []
        matches = backward.add_level(inverses, targets, forward, forward, table_steps)
        expressions += [
            backward.invert_node(node, forward.decode_entry(i), forward) for *node, i in matches
        ]
        yield sorted(expressions, key=language.compute_cost)
        if min(forward.step_count, backward.step_count) >= table_steps:
            return
