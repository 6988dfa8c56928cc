"""Parsing first-order TPTP: single formulas, and files of entries with their `include`s."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import Any

from lark import Lark, Token, Transformer, Tree, UnexpectedInput, UnexpectedToken, v_args

from conjecture.files import read_lines
from conjecture.grammar import load_parser
from conjecture.statements.core import logic
from conjecture.statements.core.logic import SET, TRUE, negate
from conjecture.statements.core.source import TOO_DEEP_MESSAGE, Source
from conjecture.statements.syntax.tptp_sorts import is_arithmetic_symbol
from conjecture.terms import MAX_DEPTH, Term

MAX_INCLUDE_DEPTH = 50
GOAL_ROLES = ("conjecture", "question")
NEGATED_ROLE = "negated_conjecture"
TYPE_ROLE = "type"
MAX_DISTINCT_ARGUMENTS = 300  # of `$distinct`, which expands to a quadratic number of inequations
_FACT_ROLES = (
    "axiom",
    "hypothesis",
    "definition",
    "assumption",
    "lemma",
    "theorem",
    "corollary",
    "plain",
)
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_COMMENT = re.compile(rf"({_QUOTED})|%.*|^[^\S\n]*#.*|/\*(?s:.*?)(?:\*/|\Z)", re.M)
_ENTRY_END = re.compile(rf"{_QUOTED}|(\.)(?!\d)")
_SORTED_BINDER = re.compile(r"[!?]\s*\[\s*[A-Z]\w*\s*:")
_LOWER_WORD = re.compile(r"[a-z]\w*")
_CONNECTIVES = {
    "=>": logic.make_implication,
    "<=": lambda a, b: logic.make_implication(b, a),
    "<=>": logic.make_equivalence,
    "<~>": lambda a, b: negate(logic.make_equivalence(a, b)),
    "~|": lambda a, b: negate(logic.disjoin([a, b])),
    "~&": lambda a, b: negate(logic.conjoin([a, b])),
}


@dataclass(frozen=True)
class Entry:
    """An annotated formula, such as `fof(name, role, formula).`"""

    name: str
    role: str
    formula: Term
    source: Source
    is_sorted: bool = False  # whether its symbols have sorts, as in TFF
    symbol: str = ""  # that a `type` entry declares
    signature: Sequence[str] = ()  # of `symbol`; see `tptp_sorts`


class _DistinctLimitError(Exception):
    """A `$distinct` has more than `MAX_DISTINCT_ARGUMENTS`."""


def has_arithmetic(formula: Term) -> bool:
    return any(map(is_arithmetic_symbol, logic.collect_symbols(formula)))


def _normalize_symbol(name: str) -> str:
    """Drop needless quotes from `name`, and quote it if it is the head of a connective."""
    name = name[1:-1] if _LOWER_WORD.fullmatch(name[1:-1]) and name[0] == "'" else name
    return f"'{name}'" if name in logic.LOGICAL_HEADS else name


def _normalize_number(text: str) -> str:
    """Return the one spelling of a number of its sort: `-7`, `1/2` or `2.5`."""
    if "/" in text:
        return "{}/{}".format(*Fraction(text).as_integer_ratio())
    whole, _, fraction = format(Decimal(text).copy_abs(), "f").partition(".")
    is_integer = text.lstrip("+-").isdecimal()
    magnitude = whole if is_integer else f"{whole}.{fraction.rstrip('0') or '0'}"
    return f"-{magnitude}" if Decimal(text) < 0 else magnitude


def _unquote_name(name: str) -> str:
    return re.sub(r"\\(.)", r"\1", name[1:-1]) if name.startswith("'") else name


def _apply_sort(sort: Term, subject: Term) -> Term:
    """Return the formula that `subject` has `sort`, such as `~ v1_xboole_0 & m1_subset_1(A)`."""
    if sort.head in ("and", "not", "true"):
        return logic.build_normalized(
            sort.head, [_apply_sort(operand, subject) for operand in sort.args]
        )
    if sort.head == "$i":
        return TRUE
    return Term(sort.head, (subject, *sort.args))


@v_args(inline=True)
class _FormulaBuilder(Transformer):
    """Lark callbacks, named for the rules of `grammars/tptp.lark`, that build Terms."""

    def __init__(self, expand_sorts: bool) -> None:
        super().__init__()
        self.expand_sorts = expand_sorts

    def variable(self, name: Token) -> Term:
        return logic.make_variable(str(name))

    def numeral(self, text: Token) -> Term:
        return Term(_normalize_number(text))

    def distinct_object(self, text: Token) -> Term:
        return Term(str(text))

    def application(self, symbol: Token, *args: Term | None) -> Term:
        arguments = tuple(arg for arg in args if arg)
        name = str(symbol)
        if name in ("$true", "$false") and not arguments:
            return TRUE if name == "$true" else logic.FALSE
        if self.expand_sorts and name == "sort" and len(arguments) == 2 and _is_sort(arguments[1]):
            return _apply_sort(arguments[1], arguments[0])
        if name == "$distinct" and arguments:
            if len(arguments) > MAX_DISTINCT_ARGUMENTS:
                raise _DistinctLimitError
            return logic.conjoin(self.inequation(*pair) for pair in combinations(arguments, 2))
        return Term(_normalize_symbol(name), arguments)

    def equation(self, left: Term, right: Term) -> Term:
        return logic.make_equation(left, right)

    def inequation(self, left: Term, right: Term) -> Term:
        return negate(logic.make_equation(left, right))

    def negation(self, formula: Term) -> Term:
        return negate(formula)

    def conjunction(self, *formulas: Term) -> Term:
        return logic.conjoin(formulas)

    def disjunction(self, *formulas: Term) -> Term:
        return logic.disjoin(formulas)

    def binary(self, left: Term, connective: Token, right: Term) -> Term:
        return _CONNECTIVES[connective](left, right)

    def binder(self, name: Token, sort: Term | None) -> tuple[Term, Term]:
        variable = logic.make_variable(str(name))
        return variable, _apply_sort(sort, variable) if sort else TRUE

    def quantified(self, quantifier: Token, *children: Any) -> Term:
        *binders, body = children
        body = body if quantifier == "!" else negate(body)
        for variable, guard in reversed(binders):
            body = logic.make_forall(
                [(variable, SET)], body if guard == TRUE else logic.make_implication(guard, body)
            )
        return body if quantifier == "!" else negate(body)


def _is_sort(term: Term) -> bool:
    """Return whether `term`, the second argument of `sort`, is a sort of the MPTP."""
    return term.head in ("and", "not", "true") or bool(re.fullmatch(r"[vml]\d+_\w+", term.head))


@cache
def _load_parser(expand_sorts: bool) -> Lark:
    builder = _FormulaBuilder(expand_sorts)
    return load_parser("tptp", start=["entry", "formula"], transformer=builder)


def _parse_source(source: Source, start_rule: str, expand_sorts: bool = True) -> Any:
    """Parse `source` by `start_rule`.

    `sort(X, v1_a)` means `v1_a(X)`, as in the MPTP, if `expand_sorts` or a binder has a sort.
    """
    source.check_length()
    if match := re.match(r"\s*(thf|tpi)\s*\(", source.text):
        raise source.make_start_error(f"`{match[1]}` is not supported. Use `fof`, `cnf` or `tff`.")
    try:
        return _load_parser(expand_sorts or bool(_SORTED_BINDER.search(source.text))).parse(
            source.text, start_rule
        )
    except RecursionError:
        raise source.make_start_error(TOO_DEEP_MESSAGE) from None
    except _DistinctLimitError:
        raise source.make_error(
            find_word_offset("$distinct", source),
            f"a `$distinct` has over {MAX_DISTINCT_ARGUMENTS} arguments. "
            'Write them as distinct objects, such as "a".',
        ) from None
    except UnexpectedInput as error:
        offset = error.pos_in_stream or 0
        fix = "Check the parentheses; TPTP has no priorities."
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise source.make_error(
                len(source.text.rstrip()), f"the formula ends too soon. {fix}"
            ) from None
        unexpected = str(error.token) if isinstance(error, UnexpectedToken) else source.text[offset]
        raise source.make_error(offset, f"unexpected `{unexpected[:40]}` in TPTP. {fix}") from None


def merge_quantifiers(formula: Term) -> Term:
    """Rewrite `![X]: (p => ![Y]: (q => r))` as `![X, Y]: (p & q => r)`, a quarter as deep.

    The MPTP writes each variable's type as such a guard, and some theorems have 64 variables.
    """
    binders: list[logic.Binder] = []
    guards: list[Term] = []
    used_heads: set[str] = set()
    while formula.head == "for" and formula.args[0].head not in used_heads:
        variable, type_, formula = formula.args
        binders.append((variable, type_))
        used_heads.add(variable.head)
        conjuncts = logic.get_conjuncts(negate(formula))
        if len(conjuncts) > 1 and negate(conjuncts[-1]).head == "for":
            guards += conjuncts[:-1]
            used_heads.update(
                subterm.head for guard in conjuncts[:-1] for subterm in guard.iter_subterms()
            )
            formula = negate(conjuncts[-1])
    return logic.make_forall(binders, logic.make_implication(logic.conjoin(guards), formula))


def _close_formula(formula: Term, source: Source, *, allow_free_variables: bool) -> Term:
    """Return the universal closure of `formula`, after checking its depth and free variables."""
    if (
        formula.compute_depth() > MAX_DEPTH
        and (formula := merge_quantifiers(formula)).compute_depth() > MAX_DEPTH
    ):
        raise source.make_start_error(TOO_DEEP_MESSAGE)
    free_heads = list(dict.fromkeys(logic.iter_free_variables(formula)))
    if free_heads and not allow_free_variables:
        name = free_heads[0][1:]
        message = f"`{name}` is not bound here. Quantify it, as in `! [{name}] : (...)`."
        raise source.make_error(find_word_offset(name, source), message)
    return logic.make_forall([(Term(name), SET) for name in free_heads], formula)


def find_word_offset(word: str, source: Source) -> int:
    """Return the offset of the first occurrence of `word` in `source`, for an error message."""
    match = re.search(rf"(?<!\w){re.escape(word)}(?!\w)", source.text)
    return match.start() if match else source.start_offset


def parse_formula(source: Source, *, expand_sorts: bool = True) -> Term:
    """Return the universal closure of the formula in `source`, which is not an entry."""
    span = source.extract_span(0, len(source.text.rstrip().removesuffix(".")))
    return _close_formula(
        _parse_source(span, "formula", expand_sorts), source, allow_free_variables=True
    )


def strip_comments(text: str) -> str:
    """Return `text` with its comments replaced by spaces, which keeps all offsets."""
    return _COMMENT.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)


def has_entries(text: str) -> bool:
    """Return whether `text` is a TPTP file, as opposed to bare formulas or another language."""
    opening = r"\s*(?:(?:fof|cnf|tff|thf|tcf)\s*\(|include\s*\(\s*')"
    return bool(re.match(opening, strip_comments(text[:1_000_000]), re.I))


class EntryReader:
    """Reads files of entries, following `include`s. `files` lists all that were read."""

    def __init__(self, *, allow_includes: bool = True, expand_sorts: bool = True) -> None:
        self.expand_sorts = expand_sorts
        self.allow_includes = allow_includes
        self.files: list[Path] = []
        self._include_stack: list[Path] = []
        self._entries_by_path: dict[Path, list[Entry]] = {}

    def read_file(self, path: Path) -> list[Entry]:
        resolved = path.resolve()
        if resolved not in self._entries_by_path:
            self.files.append(path)
            text = "\n".join(line for _, line in read_lines(path))
            self._entries_by_path[resolved] = self.read_source(Source(text, str(path)), path)
        return self._entries_by_path[resolved]

    def read_source(self, source: Source, path: Path | None = None) -> list[Entry]:
        """Return the entries of `source`. Includes are resolved relative to its file, `path`."""
        self._include_stack.append((path or Path("-")).resolve())
        try:
            # An entry that is included through two files is kept once.
            return list({id(entry): entry for entry in self._iter_entries(source)}.values())
        finally:
            self._include_stack.pop()

    def _iter_entries(self, file_source: Source) -> Iterator[Entry]:
        for source in _split_entries(file_source):
            tree = _parse_source(source, "entry", self.expand_sorts)
            if tree.data == "include":
                yield from self._read_include(source, *tree.children)
                continue
            if tree.data == "typed":
                yield _make_type_entry(source, *tree.children[1:3])
                continue
            language, name, role, formula = tree.children[:4]
            if role not in (*GOAL_ROLES, NEGATED_ROLE, *_FACT_ROLES):
                message = f"the role `{role}` is not supported. Use `axiom` or `conjecture`."
                raise source.make_error(role.start_pos, message)
            closed = _close_formula(formula, source, allow_free_variables=language == "cnf")
            is_sorted = language in ("tff", "tcf") or (
                "$" in source.text and has_arithmetic(closed)
            )
            yield Entry(_unquote_name(str(name)), str(role), closed, source, is_sorted)

    def _read_include(self, source: Source, quoted: Token, names: Any) -> list[Entry]:
        name = _unquote_name(str(quoted))
        offset = quoted.start_pos or 0
        if not self.allow_includes:
            raise source.make_error(
                offset, "no file can be included here. Paste its formulas instead."
            )
        directories = [path.parent for path in reversed(self._include_stack)]
        directories += [Path(root)] if (root := os.environ.get("TPTP")) else []
        candidates = (directory / name for directory in directories)
        path = next(filter(os.path.isfile, candidates), None)
        if path is None:
            message = (
                f"cannot find `{name}`. Put it beside this file, or set TPTP to its directory."
            )
            raise source.make_error(offset, message)
        if path.resolve() in self._include_stack:
            raise source.make_error(
                offset, f"`{name}` includes itself, in a loop. Remove this `include`."
            )
        if len(self._include_stack) > MAX_INCLUDE_DEPTH:
            raise source.make_error(
                offset, f"includes nest over {MAX_INCLUDE_DEPTH} deep. Flatten them."
            )
        entries = self.read_file(path)
        if names is None:
            return entries
        selected_names = {_unquote_name(str(token)) for token in names.children}
        if missing := selected_names - {entry.name for entry in entries}:
            raise source.make_error(
                offset, f"`{name}` has no formula `{min(missing)}`. Check the name."
            )
        return [entry for entry in entries if entry.name in selected_names]


def _make_type_entry(source: Source, name: Token, declaration: Tree) -> Entry:
    symbol, signature = declaration.children
    assert isinstance(signature, Tree)
    words = [_normalize_symbol(str(word)) for word in signature.scan_values(bool)]
    if len(words) > 1 and (words[-2] != ">" or words.count(">") > 1):
        raise source.make_start_error("this is no first-order type. Write it as `(a * b) > c`.")
    sorts = [word for word in words if word != ">"]
    symbol_name = _normalize_symbol(str(symbol))
    return Entry(_unquote_name(str(name)), TYPE_ROLE, TRUE, source, True, symbol_name, sorts)


def _split_entries(file_source: Source) -> Iterator[Source]:
    text = strip_comments(file_source.text)
    start = 0
    line = file_source.line
    for end in [*(match.start() for match in _ENTRY_END.finditer(text) if match[1]), len(text)]:
        entry_text = text[start:end]
        column = start - text.rfind("\n", max(0, start - 500), start) - 1
        source = Source(" " * min(column, 500) + entry_text, file_source.file, line)
        if entry_text.strip():
            if end == len(text) and file_source.file:
                _parse_source(source, "entry")
                raise source.make_error(
                    len(source.text.rstrip()), "the last entry lacks its `.`. Add it."
                )
            yield source
        start = end + 1
        line = line + entry_text.count("\n")
