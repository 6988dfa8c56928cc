"""Structure types: their selectors, aggregates and `strict` adjectives, read from the library.

The MML's `l1_pre_topc` (TopStruct) has the aggregate `g1_pre_topc`, which takes a carrier and a
topology. A text library has no aggregates, so its structures come from `stock` unchanged.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from conjecture.statements.core import logic
from conjecture.statements.semantics import stock
from conjecture.statements.semantics.compiler import Compiler, list_type_literals
from conjecture.statements.semantics.interpretations import Interpretation, get_field
from conjecture.statements.semantics.values import (
    Structure,
    UnknownValueError,
    Value,
    call_or_none,
    require_known,
)
from conjecture.statements.types.inference import Node

# Functors whose implicit definitions do not force their fields -> the mode, and a factory.
_STRUCTURE_FUNCTORS: dict[str, tuple[str, Callable[..., stock.Model]]] = {
    "k15_euclid": ("l1_rltopsp1", stock.make_real_space),  # TOP-REAL n
}


class Layout:
    """The structure type `mode`. `field_variables` are typed in terms of the earlier ones."""

    def __init__(self, compiler: Compiler, mode: str) -> None:
        self.mode = mode
        self.typer = typer = compiler.typer
        abstractness = typer.library.get_fact(f"abstractness_g{mode[1:]}").formula
        binders, equation = logic.split_binders(abstractness)
        *self.parameters, subject = typer.bind_variables(binders).values()
        aggregate = equation.args[1]
        selector_terms = aggregate.args[len(self.parameters) :]
        self.selectors = {term.head: len(term.args) for term in selector_terms}  # name -> arity
        self.strict_adjective = next(x.head for x in binders[-1][1].args if x.head[0] == "v")
        constructor = typer.library.get_constructor(aggregate.head)
        assert constructor is not None
        loci = typer.bind_variables(logic.make_numbered_binders(constructor.loci))
        self.field_variables = dict(
            zip(self.selectors, list(loci.values())[len(self.parameters) :], strict=True)
        )
        self._ancestors = [
            (literal.head, list(map(compiler.compile_term, literal.args)))
            for literal in typer.infer_types(subject).justifications
            if literal.head[0] == "l"
        ]

    def bind_parameters(self, parameters: Sequence[Value]) -> dict[str, Value]:
        return {node.head: value for node, value in zip(self.parameters, parameters, strict=True)}

    def apply_selector(self, selector: str, parameters: Sequence[Node], structure: Node) -> Node:
        own_parameters = parameters[: self.selectors[selector] - 1]
        return self.typer.make_node(selector, (*own_parameters, structure))

    def make_structure(
        self,
        parameters: Sequence[Value],
        fields: Mapping[str, Value],
        description: str = "",
        properties: Mapping[str, Value] | None = None,
    ) -> Structure:
        environment = self.bind_parameters(parameters)
        types = frozenset(
            (mode, *(call_or_none(argument, environment) for argument in arguments))
            for mode, arguments in self._ancestors
        )
        key = (self.mode, *parameters, *map(fields.get, self.selectors))
        return Structure(key, self.mode, types, fields, description, properties=properties or {})

    def apply_aggregate(self, *arguments: Value) -> Structure:
        fields = zip(self.selectors, arguments[len(self.parameters) :], strict=True)
        return self.make_structure(arguments[: len(self.parameters)], dict(fields))

    def convert_model(self, parameters: Sequence[Value], model: stock.Model) -> Structure:
        """Return the structure with the fields of `model`, which has all `self.selectors`."""
        fields = {selector: model.fields[selector] for selector in self.selectors}
        return self.make_structure(parameters, fields, model.description, model.properties)


def get_layout(compiler: Compiler, mode: str) -> Layout | None:
    """Return the layout of `mode`, or None unless it is a built-in type with an aggregate."""
    fact_indices = compiler.typer.library.tables.fact_indices
    if mode not in compiler.builtin_symbols or f"abstractness_g{mode[1:]}" not in fact_indices:
        return None
    return compiler.memoize(mode, lambda: Layout(compiler, mode))


def list_structure_types(compiler: Compiler, subject: Node) -> list[Node]:
    """Return the built-in structure types of `subject`, most specific first."""
    keys = compiler.typer.infer_types(subject).literals_by_key
    return [x for key in keys if key[0] == "l" for x in list_type_literals(compiler, subject, key)]


def find_layout(compiler: Compiler, subject: Node) -> tuple[Layout, tuple[Node, ...]] | None:
    """Return the layout of the most specific structure type of `subject`, and its parameters."""
    for literal in list_structure_types(compiler, subject)[:1]:
        if layout := get_layout(compiler, literal.head):
            return layout, literal.args
    return None


def find_interpretation(compiler: Compiler, name: str) -> Interpretation | None:
    """Return the interpretation of the built-in `name` if it is a constructor of structures."""
    if name[0] == "u":
        return partial(get_field, name)
    if name[0] == "l":
        return partial(_has_structure_type, name)
    if name[0] == "g" and (layout := get_layout(compiler, f"l{name[1:]}")):
        return layout.apply_aggregate
    if name in _STRUCTURE_FUNCTORS:
        mode, make_model = _STRUCTURE_FUNCTORS[name]
        if model_layout := get_layout(compiler, mode):
            return lambda *arguments: model_layout.convert_model((), make_model(*arguments))
    constructor = compiler.typer.library.get_constructor(name)
    if constructor and constructor.kind == "adjective":
        for literal in constructor.loci[-1].args:
            layout = get_layout(compiler, literal.head) if literal.head[0] == "l" else None
            if layout and layout.strict_adjective == name:
                return partial(_is_strict, layout.mode)
    return None


def _has_structure_type(mode: str, value: Value, *parameters: Value) -> bool:
    if not isinstance(value, Structure) or (mode, *parameters) not in value.types:
        raise UnknownValueError
    return True


def _is_strict(mode: str, value: Value, *parameters: Value) -> bool:
    return _has_structure_type(mode, value, *parameters) and require_known(
        value.mode == mode or None
    )
