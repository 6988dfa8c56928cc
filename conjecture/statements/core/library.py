"""A library is a signature (its constructors), their notations, and facts. Loaders build it.

As in Mizar, a constructor's typed parameters are called its loci. Redefinitions are eliminated on
loading: where Mizar has `k4_subset_1(A, B, C)`, a fact here has `k2_xboole_0(B, C)`, and the
narrower result type is a typing rule about `k2_xboole_0`.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from conjecture.statements.core.logic import (
    SET,
    collect_symbols,
    get_atom,
    is_variable,
    make_variable,
    split_binders,
)
from conjecture.terms import Term, to_prefix

# The kind of a notation -> the terminal of `grammars/mizar.lark` that its symbol is lexed as.
TOKEN_TYPES = {
    "functor": "FUNCTOR",
    "bracket": "LEFT",
    "selector": "SELECTOR",
    "aggregate": "MODE",
    "predicate": "PREDICATE",
    "adjective": "ADJECTIVE",
    "mode": "MODE",
    "structure": "MODE",
}


@dataclass(frozen=True, slots=True)
class Constructor:
    """A symbol of the signature, independent of how it is written."""

    name: str
    kind: str  # functor, predicate, adjective or mode
    loci: tuple[Term, ...]  # the types of `?1`, `?2`, ...; an adjective's subject is the last
    form: Term  # its application to the loci; for a redefinition, the original's

    @property
    def parameters(self) -> tuple[Term, ...]:
        """The variables of the loci, in the order of a Term's arguments."""
        variables = tuple(make_variable(index + 1) for index in range(len(self.loci)))
        return variables[-1:] + variables[:-1] if self.kind == "adjective" else variables

    def to_row(self) -> list[object]:
        return [self.name, self.kind, self.loci, self.form]


@dataclass(frozen=True, slots=True)
class Notation:
    """A concrete syntax: `x < y` has the symbol `<` and the form `not(<=(y, x))`."""

    kind: str  # a key of `TOKEN_TYPES`
    symbol: str
    left_arity: int  # how many of the visible loci are written left of the symbol
    visible_loci: tuple[int, ...]  # the numbers of the written loci; the others are inferred
    loci: tuple[Term, ...]
    form: Term  # a term, a literal or, for a mode, a type
    closing_symbol: str = ""  # of a bracket

    def to_row(self) -> list[object]:
        return [
            self.kind,
            self.symbol,
            self.left_arity,
            self.visible_loci,
            self.loci,
            self.form,
            self.closing_symbol,
        ]


@dataclass(frozen=True, slots=True)
class Fact:
    """A named, closed formula that the library asserts."""

    name: str
    kind: str  # theorem, definition, rule (see `TypingRule`), existence or property
    article: str
    formula: Term

    def to_row(self) -> list[object]:
        return [self.name, self.kind, self.article, self.formula]


def encode_term(term: Term) -> list[str | int]:
    """Return the prefix tokens of `term`, with the arity after each head that has arguments."""
    return to_prefix(term, _encode_head)


def _encode_head(term: Term) -> tuple[str | int, ...]:
    return (term.head, len(term.args)) if term.args else (term.head,)


def decode_term(tokens: Sequence[str | int]) -> Term:
    """Return the Term of `tokens`: the inverse of `encode_term`."""
    stack: list[Term] = []
    arity = 0
    for token in reversed(tokens):
        if isinstance(token, int):
            arity = token
        elif arity:
            stack[-arity:] = [Term(token, tuple(stack[: -arity - 1 : -1]))]
            arity = 0
        else:
            stack.append(Term(token))
    return stack[0]


class RecordList[Record: (Constructor, Notation, Fact)]:
    """A list of records, each stored as a line of JSON and decoded on first access.

    A line is the record's `to_row`, with each Term as `{"": tokens}`. The library's digest, which
    results files store, is a hash of these lines, so their bytes belong to format version 1.
    """

    def __init__(self, record_type: Callable[..., Record], lines: Sequence[str] = ()) -> None:
        self.record_type: Callable[..., Record] = record_type
        self.lines = list(lines)
        self._decoded: dict[int, Record] = {}

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, index: int) -> Record:
        if index not in self._decoded:
            self._decoded[index] = self._decode_line(self.lines[index])
        return self._decoded[index]

    def __iter__(self) -> Iterator[Record]:
        return map(self._decode_line, self.lines)

    def append(self, record: Record) -> int:
        """Append `record` and return its index."""
        line = json.dumps(
            record.to_row(), default=lambda term: {"": encode_term(term)}, separators=(",", ":")
        )
        self.lines.append(line)
        return len(self.lines) - 1

    def _decode_line(self, line: str) -> Record:
        row = json.loads(line, object_hook=lambda wrapper: decode_term(wrapper[""]))
        return self.record_type(*(tuple(cell) if isinstance(cell, list) else cell for cell in row))


@dataclass(frozen=True, slots=True)
class TypingRule:
    """A fact for type inference: a `subject` that has `required_type` has `inferred_type`."""

    loci: tuple[Term, ...]
    subject: Term
    required_type: Term
    inferred_type: Term

    @classmethod
    def from_formula(cls, formula: Term) -> TypingRule:
        """Parse `for loci holds t is T`, or `for loci st t is R holds t is T`."""
        binders, body = split_binders(formula)
        loci = tuple(type_ for _, type_ in binders)
        if body.head == "is":
            subject, inferred_type = body.args
            return cls(loci, subject, dict(binders).get(subject, SET), inferred_type)
        hypothesis, negated_conclusion = body.args[0].args
        subject, required_type = hypothesis.args
        return cls(loci, subject, required_type, negated_conclusion.args[0].args[1])


def compute_type_keys(literal: Any) -> list[str]:
    """Return the index keys of a type's `literal`, a Term or a Node, coarsest first.

    A key is a path of up to three heads along first arguments: `Element of bool X` gives
    `m1_subset_1` and `m1_subset_1/k1_zfmisc_1`. The keys of a negated literal start with `~`.
    """
    atom = get_atom(literal)
    keys = [atom.head if atom is literal else "~" + atom.head]
    while atom.args and len(keys) < 3 and not is_variable(atom.args[0]):
        atom = atom.args[0]
        keys.append(f"{keys[-1]}/{atom.head}")
    return keys


@dataclass
class LibraryTables:
    """A library's settings and lookup tables, all JSON values. Indices refer to its records."""

    title: str = ""
    is_typed: bool = True  # False for a TPTP library
    is_trusted: bool = False  # whether its facts are known to be consistent
    constructor_indices: dict[str, int] = field(default_factory=dict)
    fact_indices: dict[str, int] = field(default_factory=dict)
    fact_kinds: list[str] = field(default_factory=list)
    notations_by_symbol: dict[str, list[int]] = field(default_factory=dict)
    notations_by_head: dict[str, list[int]] = field(default_factory=dict)
    rules_by_functor: dict[str, list[int]] = field(default_factory=dict)
    rules_by_type_key: dict[str, list[int]] = field(default_factory=dict)
    definitions: dict[str, list[int]] = field(default_factory=dict)  # by constructor
    commutativity_facts: dict[str, list[int]] = field(default_factory=dict)  # and symmetry
    vocabulary: dict[str, str] = field(default_factory=dict)  # symbol -> token type
    priorities: dict[str, int] = field(default_factory=dict)  # by symbol
    usage_counts: dict[str, int] = field(default_factory=dict)  # facts per constructor
    sethood_types: list[str] = field(default_factory=list)  # keys of types that form a set
    builtin_constructors: list[str] = field(default_factory=list)  # with the MML's meaning
    reservations: dict[str, str] = field(default_factory=dict)  # variable -> its type's text
    nullary_modes: list[str] = field(default_factory=list)  # candidates for untyped variables
    inductive_types: dict[str, list[str]] = field(default_factory=dict)  # mode -> constructors
    sort_signatures: dict[str, list[str]] = field(default_factory=dict)  # see `tptp_sorts`
    # (start, stop) in the constructors, notations and facts, for each starter article that is
    # newer than format 1. Digests omit these records, so that stored results and models match.
    extension_ranges: list[list[list[int]]] = field(default_factory=list)
    input_notation_start: int = 0  # the first notation that the input declared; 0 if none
    numeral_type: list[str | int] = field(default_factory=lambda: encode_term(SET))


@dataclass
class Library:
    """Records and their tables. Add records through the `add_` methods, which update both."""

    tables: LibraryTables = field(default_factory=LibraryTables)
    constructors: RecordList[Constructor] = field(default_factory=lambda: RecordList(Constructor))
    notations: RecordList[Notation] = field(default_factory=lambda: RecordList(Notation))
    facts: RecordList[Fact] = field(default_factory=lambda: RecordList(Fact))
    arrays: dict[str, np.ndarray] = field(default_factory=dict)  # filled by `index.build_index`

    @classmethod
    def create_empty(cls, title: str, *, is_typed: bool = True) -> Library:
        """Return a library that has only `=`, `<>` and `set`."""
        library = cls(LibraryTables(title, is_typed))
        equation = Term("=", (make_variable(1), make_variable(2)))
        library.add_constructor(Constructor("=", "predicate", (SET, SET), equation))
        for symbol, form in (("=", equation), ("<>", Term("not", (equation,)))):
            library.add_notation(Notation("predicate", symbol, 1, (1, 2), (SET, SET), form))
        library.add_notation(Notation("mode", "set", 0, (), (), SET))
        return library

    def copy(self) -> Library:
        """Return an independent copy, without the index `arrays`."""
        return Library(
            LibraryTables(**json.loads(json.dumps(vars(self.tables)))),
            RecordList(Constructor, self.constructors.lines),
            RecordList(Notation, self.notations.lines),
            RecordList(Fact, self.facts.lines),
        )

    def count_records(self) -> list[int]:
        """Return the number of constructors, of notations and of facts."""
        return [len(self.constructors), len(self.notations), len(self.facts)]

    def list_base_indices(self) -> list[list[int]]:
        """Return the indices of constructors, notations and facts outside `extension_ranges`."""
        indices = [list(range(count)) for count in self.count_records()]
        for ranges in reversed(self.tables.extension_ranges):
            for record_indices, (start, stop) in zip(indices, ranges, strict=True):
                del record_indices[start:stop]
        return indices

    def get_constructor(self, name: str) -> Constructor | None:
        index = self.tables.constructor_indices.get(name)
        return None if index is None else self.constructors[index]

    def get_kind(self, name: str) -> str | None:
        """Return the kind of the constructor `name`, or None if there is no such constructor."""
        constructor = self.get_constructor(name)
        return constructor.kind if constructor else None

    def get_fact(self, name: str) -> Fact:
        return self.facts[self.tables.fact_indices[name]]

    def theorems(self) -> Iterator[Fact]:
        """Yield the theorems, in library order."""
        kinds = self.tables.fact_kinds
        return (self.facts[index] for index, kind in enumerate(kinds) if kind == "theorem")

    def add_constructor(self, constructor: Constructor) -> None:
        self.tables.constructor_indices[constructor.name] = self.constructors.append(constructor)

    def add_notation(self, notation: Notation) -> None:
        tables = self.tables
        index = self.notations.append(notation)
        tables.notations_by_symbol.setdefault(notation.symbol, []).append(index)
        form = notation.form
        head = get_atom(form.args[0] if form.head == "type" and form.args else form).head
        tables.notations_by_head.setdefault(head, []).append(index)
        tables.vocabulary.setdefault(notation.symbol, TOKEN_TYPES[notation.kind])
        if notation.closing_symbol:
            tables.vocabulary.setdefault(notation.closing_symbol, "RIGHT")

    def add_fact(self, fact: Fact) -> int:
        """Add `fact` and return its index."""
        tables = self.tables
        index = self.facts.append(fact)
        tables.fact_indices[fact.name] = index
        tables.fact_kinds.append(fact.kind)
        for name in sorted(collect_symbols(fact.formula)):
            tables.usage_counts[name] = tables.usage_counts.get(name, 0) + 1
        if fact.kind == "rule":
            self._index_rule(index, TypingRule.from_formula(fact.formula))
        return index

    def _index_rule(self, fact_index: int, rule: TypingRule) -> None:
        tables = self.tables
        if not is_variable(rule.subject):
            tables.rules_by_functor.setdefault(rule.subject.head, []).append(fact_index)
            return

        def get_usage_count(key: str) -> int:
            return tables.usage_counts.get(key.rpartition("/")[2].lstrip("~"), 0)

        # The subject must have every one of these keys, so the rarest is the most selective.
        keys = [compute_type_keys(literal)[-1] for literal in rule.required_type.args] or [""]
        tables.rules_by_type_key.setdefault(min(keys, key=get_usage_count), []).append(fact_index)
