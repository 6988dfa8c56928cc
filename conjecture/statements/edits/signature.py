"""The signature of a library: each symbol's notation and argument types.

It is built from declarations alone, so it also covers symbols that occur in no theorem.
"""

from dataclasses import dataclass

from conjecture.statements.core.library import Constructor, Library
from conjecture.statements.core.logic import get_atom
from conjecture.statements.edits.edit import FRESH_PREFIX, Step
from conjecture.statements.edits.prefix_form import HOLES, encode_term, encode_token, get_head


@dataclass(frozen=True, slots=True)
class SymbolDeclaration:
    kind: str  # functor, predicate, adjective or mode
    notation: str
    article: str
    visible_indices: tuple[int, ...]  # of the arguments that the notation shows
    argument_types: tuple[str, ...]  # templates, whose holes are the other arguments
    is_commutative: bool

    @property
    def role(self) -> tuple[str, int]:
        """The kind and visible arity. One symbol can be renamed to another with the same role."""
        return self.kind, len(self.visible_indices)

    @property
    def notation_key(self) -> tuple[object, ...]:
        """Equal for overloads of one notation. Quotes are ignored: `"\\/"` overloads `\\/`."""
        return self.kind, self.notation.strip('"'), len(self.visible_indices)

    @property
    def type_key(self) -> tuple[object, ...]:
        """Equal for symbols of one kind with the same argument types."""
        return self.kind, self.argument_types


Signature = dict[str, SymbolDeclaration]  # by token


def build_signature(library: Library, known: Signature | None = None) -> Signature:
    """Return `known` and the declarations of the other constructors, without redefinitions."""
    signature = dict(known or {})
    known_heads = set(map(get_head, signature))
    for name, index in library.tables.constructor_indices.items():
        if (
            name not in known_heads
            and (constructor := library.constructors[index]).form.head == name
        ):
            token = encode_token(name, len(constructor.loci))
            signature[token] = _build_declaration(library, constructor)
    return signature


def _build_declaration(library: Library, constructor: Constructor) -> SymbolDeclaration:
    name = constructor.name
    loci = [locus.head for locus in constructor.parameters]
    symbol = name
    visible_indices = tuple(range(len(loci)))
    if notation_indices := library.tables.notations_by_head.get(name):
        notation = library.notations[notation_indices[0]]
        symbol = notation.symbol
        atom = get_atom(notation.form)
        if atom.head == name:
            visible = {f"?{number}" for number in notation.visible_loci}
            if constructor.kind == "adjective":
                visible.add(atom.args[0].head)
            visible_indices = tuple(i for i, arg in enumerate(atom.args) if arg.head in visible)
    holes = dict(zip(loci, HOLES, strict=False))
    types = (encode_term(constructor.loci[int(locus[1:]) - 1]) for locus in loci)
    return SymbolDeclaration(
        kind=constructor.kind,
        notation=symbol,
        article=name.partition("_")[2] if library.tables.is_typed else "",
        visible_indices=visible_indices,
        argument_types=tuple(" ".join(holes.get(x, x) for x in tokens) for tokens in types),
        is_commutative=name == "=" or name in library.tables.commutativity_facts,
    )


def make_renaming_step(old_symbol: str, new_symbol: str, signature: Signature) -> Step:
    """Return the step from `old_symbol` to `new_symbol`, which must have the same visible arity.

    Hidden arguments are passed on in order, and fresh variables supply any that are missing.
    """
    old = signature[old_symbol]
    new = signature[new_symbol]
    hidden = [HOLES[i] for i in range(len(old.argument_types)) if i not in old.visible_indices]
    hidden += [f"{FRESH_PREFIX}{index + 1}" for index in range(len(new.argument_types))]
    old_index = dict(zip(new.visible_indices, old.visible_indices, strict=True))
    arguments = [
        HOLES[old_index[index]] if index in old_index else hidden.pop(0)
        for index in range(len(new.argument_types))
    ]
    return Step(old_symbol, " ".join([new_symbol, *arguments]))
