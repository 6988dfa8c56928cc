"""Operator precedence: grouping a flat chain such as `- x + f . y` into applications.

One symbol may be infix, prefix, postfix and constant, and may take a parenthesized list on either
side. Higher priorities bind tighter, and equal priorities associate to the left.

A chain of n symbols has n + 1 gaps: the operands before, between and after them, possibly none.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile

from lark import Token, Tree

from conjecture.statements.core.source import Source
from conjecture.statements.types.overloads import Overload

DEFAULT_PRIORITY = 64
_INTEGER_OPERATORS = ("div", "mod", "gcd", "lcm")  # which do not commute with negation
_NON_ASSOCIATIVE_OPERATORS = ("/", "|^", "^", *_INTEGER_OPERATORS)
_ARITHMETIC_OPERATORS = ("+", "-", "*", *_NON_ASSOCIATIVE_OPERATORS)
OverloadLookup = Callable[[str], Mapping[tuple[int, int], Sequence[Overload]]]
Arguments = list[Tree]


def get_arguments(operand: Tree) -> Arguments:
    """Return the terms of `operand`: several if it is a parenthesized list."""
    return list(operand.children[0].children) if operand.data == "group" else [operand]


def find_first_offset(tree: Tree) -> int:
    """Return the source offset of the first token in `tree`."""
    children = (child for subtree in tree.iter_subtrees() for child in subtree.children)
    return min((child.start_pos or 0 for child in children if isinstance(child, Token)), default=0)


def format_arity_pattern(symbol: str, left_arity: int, right_arity: int) -> str:
    """Return `symbol` with a placeholder for each argument, such as `_ + _` or `min (_, _)`."""
    left, right = (
        f"({', '.join('_' * arity)})" if arity > 1 else "_" * arity
        for arity in (left_arity, right_arity)
    )
    return f"{left} {symbol} {right}".strip()


def group_chain(
    chain: Sequence[Token | Tree],
    source: Source,
    get_overloads: OverloadLookup,
    priorities: Mapping[str, int],
) -> Tree:
    """Return `chain` as a tree `application(symbol, left terms, right terms)`, or its operand."""
    symbols: list[Token] = []
    gaps: list[Arguments] = [[]]
    for item in chain:
        if isinstance(item, Token):
            symbols.append(item)
            gaps.append([])
        elif gaps[-1]:
            message = "two terms stand side by side. Put a symbol or a keyword between them."
            if item.data == "group" and gaps[-1][0].data == "name":
                message = "a variable takes no arguments. Apply a function `f` as in `f.x`."
            raise source.make_error(find_first_offset(item), message)
        else:
            gaps[-1] = get_arguments(item)
    if not symbols:
        return chain[0]  # type: ignore[return-value]
    symbol_priorities = [priorities.get(symbol, DEFAULT_PRIORITY) for symbol in symbols]
    for index, symbol in enumerate(symbols):
        if symbol == "-" and not gaps[index] and gaps[index + 1]:
            _adjust_sign_priority(index, symbols, gaps, symbol_priorities, source)
    reductions = _choose_reductions(symbols, gaps, symbol_priorities, get_overloads, source)
    return _build_tree(symbols, gaps, symbol_priorities, reductions)


def _adjust_sign_priority(
    index: int, symbols: list[Token], gaps: list[Arguments], priorities: list[int], source: Source
) -> None:
    """Raise the priority of the `-` at `index`, if it is a sign, so that `-7 mod 3` is 2.

    Raise InputError for `a / -b * c`, which Mizar and textbooks group differently.
    """
    previous = symbols[index - 1] if index else None
    if previous and previous not in _ARITHMETIC_OPERATORS:
        return  # it may be a postfix symbol, as in `n! - 1`
    tighter = list(
        takewhile(lambda i: priorities[i] > priorities[index], range(index + 1, len(symbols)))
    )
    if previous in _NON_ASSOCIATIVE_OPERATORS:
        for i in tighter:
            if symbols[i] in _ARITHMETIC_OPERATORS and priorities[i] <= priorities[index - 1]:
                raise source.make_error(
                    symbols[index].start_pos or 0,
                    f"`{previous} -` before `{symbols[i]}` is ambiguous. Add parentheses: "
                    f"`a {previous} (-b) {symbols[i]} c` or `a {previous} -(b {symbols[i]} c)`.",
                )
    integer_priorities = (priorities[i] for i in tighter if symbols[i] in _INTEGER_OPERATORS)
    priorities[index] = max(integer_priorities, default=priorities[index])


def _choose_reductions(
    symbols: list[Token],
    gaps: list[Arguments],
    priorities: list[int],
    get_overloads: OverloadLookup,
    source: Source,
) -> list[bool]:
    """Return, for each symbol, whether it takes the next gap (reduce) or waits for more (shift).

    This is a Viterbi search whose state is the previous decision. A decision costs more if it
    contradicts `priorities`, or gives the symbol arities with which it is rarely used.
    """
    best_paths: dict[bool, tuple[float, list[bool]]] = {False: (0, [])}
    for index, symbol in enumerate(symbols):
        is_last = index == len(symbols) - 1
        preferred = is_last or priorities[index] >= priorities[index + 1]
        if not is_last and not gaps[index + 1] and (symbol, symbols[index + 1]) == ("*", "-"):
            preferred = False  # `a * -b` is a product, although the MML also has a postfix `*`
        overloads_by_arity = get_overloads(symbol)
        next_paths: dict[bool, tuple[float, list[bool]]] = {}
        for has_reduced, (cost, path) in best_paths.items():
            left_arity = 1 if has_reduced else len(gaps[index])
            for reduces in (True,) if is_last else (preferred, not preferred):
                right_arity = len(gaps[index + 1]) if reduces else 1
                if not (overloads := overloads_by_arity.get((left_arity, right_arity))):
                    continue
                total = cost + (reduces != preferred) / 2 - math.log10(1 + overloads[0].usage_count)
                if reduces not in next_paths or total < next_paths[reduces][0]:
                    next_paths[reduces] = total, [*path, reduces]
        if not next_paths:
            patterns = " or ".join(
                f"`{format_arity_pattern(symbol, *arities)}`"
                for arities in sorted(overloads_by_arity)[:5]
            )
            message = f"`{symbol}` has the wrong number of arguments. Write {patterns}."
            raise source.make_error(symbol.start_pos or 0, message)
        best_paths = next_paths
    return best_paths[True][1]


def _build_tree(
    symbols: list[Token], gaps: list[Arguments], priorities: list[int], reductions: list[bool]
) -> Tree:
    stack: list[tuple[int, Arguments]] = []  # each shifted symbol's index and left arguments
    left = gaps[0]
    for index, symbol in enumerate(symbols):
        if not reductions[index]:
            stack.append((index, left))
            left = gaps[index + 1]
            continue
        tree = _make_application(symbol, left, gaps[index + 1])
        is_last = index == len(symbols) - 1
        while stack and (is_last or priorities[stack[-1][0]] >= priorities[index + 1]):
            shifted_index, shifted_left = stack.pop()
            tree = _make_application(symbols[shifted_index], shifted_left, [tree])
        left = [tree]
    return left[0]


def _make_application(symbol: Token, left: Arguments, right: Arguments) -> Tree:
    return Tree("application", [symbol, Tree("terms", left), Tree("terms", right)])
