"""Type inference: a term's type closure is its declared type, closed under the typing rules.

`{}` is declared a set, and the rules add that it is empty, natural, finite, a function, and so on.
Terms are interned (hash-consed) as Nodes, and a variable's Node includes its type, so each closure
is computed once and reused by later statements.
"""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence

from conjecture.statements.core.library import Library, TypingRule, compute_type_keys, decode_term
from conjecture.statements.core.logic import BINDER_HEADS, Binder, is_numeral, make_variable
from conjecture.terms import Term

MAX_NODES = 400_000  # interned terms; above this, `Typer.limit_cache_size` clears the cache
MAX_NESTING = 12  # nested closure computations for terms that are not subterms of the subject
MAX_LITERALS = 2_000  # in one closure; a user's clusters need not terminate


class Node:
    """An interned Term: equal terms are the same object."""

    __slots__ = ("args", "closure", "declared_type", "head", "term")

    def __init__(self, head: str, args: tuple[Node, ...], declared_type: Node | None) -> None:
        self.head = head
        self.args = args
        self.declared_type = declared_type  # of a variable
        self.term: Term = Term(head, tuple([arg.term for arg in args]))
        self.closure: TypeClosure | None = None  # set by `Typer.infer_types`

    @property
    def atom(self) -> Node:
        return self.args[0] if self.head == "not" else self

    def contains(self, other: Node) -> bool:
        return self is other or any(arg.contains(other) for arg in self.args)


class TypeClosure:
    """The type literals that hold for one term, in order of derivation."""

    __slots__ = ("justifications", "literals_by_key")

    def __init__(self) -> None:
        self.literals_by_key: dict[str, list[Node]] = {}  # under each of `compute_type_keys`
        # Literal -> the fact index of the rule that derived it, or None if it was declared.
        self.justifications: dict[Node, int | None] = {}

    def is_contradictory(self) -> bool:
        literals = self.justifications
        return any(literal.head == "not" and literal.args[0] in literals for literal in literals)


Binding = dict[str, Node]  # by the head of a variable
# Each constraint is a locus, a type key, and a literal with that key that the locus must satisfy.
Constraints = tuple[tuple[str, str, Term], ...]
# A fact index, its rule, the type keys that the subject must have, and all the rule's constraints.
_CompiledRule = tuple[int, TypingRule, frozenset[str], Constraints]


def match_pattern(pattern: Term, node: Node, binding: Binding) -> bool:
    """Extend `binding` so that it maps `pattern` to `node`. Discard `binding` after a failure."""
    if pattern.head[0] == "?":
        return binding.setdefault(pattern.head, node) is node
    if pattern.head != node.head or len(pattern.args) != len(node.args):
        return False
    pairs = zip(pattern.args, node.args, strict=True)
    return all(match_pattern(subpattern, arg, binding) for subpattern, arg in pairs)


def match_any(pattern: Term, nodes: Sequence[Node], binding: Binding) -> bool:
    """Extend `binding` by the first of `nodes` that `pattern` matches; return whether one does."""
    for node in nodes:
        if match_pattern(pattern, node, extended := dict(binding)):
            binding.update(extended)
            return True
    return False


def make_constraints(loci: Sequence[Term]) -> Constraints:
    """Return the constraints of `loci`, last first: later types determine the hidden loci."""
    return tuple(
        (make_variable(number).head, compute_type_keys(literal)[-1], literal)
        for number in range(len(loci), 0, -1)
        for literal in loci[number - 1].args
    )


class Typer:
    """Interns terms and infers their types by forward chaining over the rules of `library`.

    If `allowed_facts` is given, only the rules with those fact indices are used.
    """

    def __init__(self, library: Library, allowed_facts: Container[int] | None = None) -> None:
        self.library = library
        self.allowed_facts = allowed_facts
        self.clear_cache()

    def clear_cache(self) -> None:
        """Discard all Nodes and closures. Required after a rule is added to the library."""
        self._nodes: dict[tuple[object, ...], Node] = {}
        self._type_keys: dict[Node, list[str]] = {}
        self._rules: dict[tuple[bool, str], list[_CompiledRule]] = {}
        self._closure_stack: list[Node] = []  # the terms whose closures are being computed
        self._nesting_depth = 0

    def limit_cache_size(self) -> None:
        """Clear a cache above `MAX_NODES`. That invalidates all Nodes: call between statements."""
        if len(self._nodes) > MAX_NODES:
            self.clear_cache()

    def make_node(
        self, head: str, args: tuple[Node, ...] = (), declared_type: Node | None = None
    ) -> Node:
        key = (head, args, declared_type)
        return self._nodes.get(key) or self._nodes.setdefault(key, Node(head, args, declared_type))

    def negate(self, node: Node) -> Node:
        return node.args[0] if node.head == "not" else self.make_node("not", (node,))

    def make_type(self, literals: Iterable[Node]) -> Node:
        """`logic.make_type`, for Nodes."""
        unique = dict.fromkeys(literals)
        return self.make_node("type", tuple(sorted(unique, key=lambda literal: literal.atom.head)))

    def apply_literal(self, literal: Node, subject: Node) -> Node:
        """`logic.apply_literal`, for Nodes."""
        atom = self.make_node(literal.atom.head, (subject, *literal.atom.args))
        return self.negate(atom) if literal.head == "not" else atom

    def remove_subject(self, literal: Node) -> Node:
        """`logic.remove_subject`, for Nodes."""
        atom = self.make_node(literal.atom.head, literal.atom.args[1:])
        return self.negate(atom) if literal.head == "not" else atom

    def intern_term(self, term: Term, scope: Mapping[str, Node]) -> Node:
        """Return the Node of `term`, unchecked. Raise KeyError if `scope` lacks a free variable."""
        if term.head in BINDER_HEADS:
            variable, type_, body = term.args
            type_node = self.intern_term(type_, scope)
            variable_node = self.make_node(variable.head, (), type_node)
            body_node = self.intern_term(body, {**scope, variable.head: variable_node})
            return self.make_node(term.head, (variable_node, type_node, body_node))
        if term.head[0] == "?":
            return scope[term.head]
        args = tuple([self.intern_term(arg, scope) for arg in term.args])
        return self.make_type(args) if term.head == "type" else self.make_node(term.head, args)

    def bind_variables(self, binders: Iterable[Binder]) -> Binding:
        """Return the scope in which each variable of `binders` has its type."""
        scope: Binding = {}
        for variable, type_ in binders:
            scope[variable.head] = self.make_node(variable.head, (), self.intern_term(type_, scope))
        return scope

    def solve_constraints(
        self, constraints: Constraints, binding: Binding, start: int = 0
    ) -> Iterator[Binding]:
        """Yield each extension of `binding` to hidden loci that satisfies `constraints[start:]`."""
        for index in range(start, len(constraints)):
            locus, key, literal = constraints[index]
            node = binding.get(locus)
            if node is None or not (candidates := self._find_literals(node, key)):
                return
            if (literal.args[0] if literal.head == "not" else literal).args:
                for candidate in candidates:
                    if match_pattern(literal, candidate, extended := dict(binding)):
                        yield from self.solve_constraints(constraints, extended, index + 1)
                return
        yield binding

    def has_type(self, node: Node, type_: Node) -> bool:
        return all(literal in self.infer_types(node).justifications for literal in type_.args)

    def infer_principal_type(self, node: Node) -> Node:
        """Return a short type of `node` for messages: that of the first rule, with one mode."""
        justifications = self.infer_types(node).justifications
        first_rule = next(iter(justifications.values()), None)
        literals = [literal for literal, rule in justifications.items() if rule == first_rule]
        modes = [literal for literal in literals if self.library.get_kind(literal.head) == "mode"]
        return self.make_type(literal for literal in literals if literal not in modes[1:])

    def infer_types(self, node: Node) -> TypeClosure:
        """Return the type closure of `node`. It is partial while it is being computed."""
        if node.closure is None:
            for arg in () if node.head in ("setof", "the") else node.args:
                self.infer_types(arg)
        if node.closure is None:  # the rules for an argument may have computed it
            node.closure = TypeClosure()
            self._closure_stack.append(node)
            try:
                self._saturate(node, node.closure)
            finally:
                self._closure_stack.pop()
        return node.closure

    def _find_literals(self, node: Node, key: str) -> Sequence[Node]:
        """Return the literals of `node` under `key`, or none if inferring them could diverge."""
        if node.closure is None and self._closure_stack:
            # `bool X` is an `Element of bool bool X`, so superterms would recurse without end.
            subject = self._closure_stack[-1]
            if not subject.contains(node):
                if self._nesting_depth >= MAX_NESTING or node.contains(subject):
                    return ()
                self._nesting_depth += 1
                try:
                    self.infer_types(node)
                finally:
                    self._nesting_depth -= 1
        return self.infer_types(node).literals_by_key.get(key, ())

    def _saturate(self, node: Node, closure: TypeClosure) -> None:
        """Fill `closure` to a fixed point. A rule is retried only if one of its keys changed."""
        declared_type = node.args[0] if node.head == "the" else node.declared_type
        if is_numeral(node.head):
            declared_type = self.intern_term(decode_term(self.library.tables.numeral_type), {})
        new_keys = {""}
        for literal in declared_type.args if declared_type else ():
            self._add_literal(closure, literal, None, new_keys)
        functor_rules = self._get_rules(node.head, by_functor=True)
        known_keys = closure.literals_by_key.keys()
        is_first_pass = True
        while new_keys and len(closure.justifications) < MAX_LITERALS:
            changed_keys = new_keys
            new_keys = set()
            conditional_rules = (self._get_rules(key) for key in ["", *known_keys])
            for rules in (functor_rules, *conditional_rules):
                for fact_index, rule, required_keys, constraints in rules:
                    is_triggered = is_first_pass or not required_keys.isdisjoint(changed_keys)
                    if is_triggered and known_keys >= required_keys:
                        self._apply_rule(fact_index, rule, constraints, node, new_keys)
            is_first_pass = False

    def _apply_rule(
        self,
        fact_index: int,
        rule: TypingRule,
        constraints: Constraints,
        node: Node,
        new_keys: set[str],
    ) -> None:
        binding = {"?0": node}
        if node.closure is None or not match_pattern(rule.subject, node, binding):
            return
        for solution in list(self.solve_constraints(constraints, binding)):
            for literal in rule.inferred_type.args:
                try:
                    instance = self.intern_term(literal, solution)
                except KeyError:  # `literal` has a locus that no constraint determines
                    continue
                self._add_literal(node.closure, instance, fact_index, new_keys)

    def _add_literal(
        self, closure: TypeClosure, literal: Node, fact_index: int | None, new_keys: set[str]
    ) -> None:
        if literal in closure.justifications:
            return
        closure.justifications[literal] = fact_index
        keys = self._type_keys.get(literal)
        if keys is None:
            keys = self._type_keys[literal] = compute_type_keys(literal)
        for key in keys:
            closure.literals_by_key.setdefault(key, []).append(literal)
        new_keys.update(keys)

    def _get_rules(self, key: str, *, by_functor: bool = False) -> list[_CompiledRule]:
        """Return the allowed rules under `key`: a type key, or a functor if `by_functor`."""
        if (by_functor, key) not in self._rules:
            tables = self.library.tables
            if by_functor:  # the latest result type is usually the narrowest
                fact_indices = tables.rules_by_functor.get(key, [])[::-1]
            else:
                fact_indices = tables.rules_by_type_key.get(key, [])
            self._rules[by_functor, key] = [
                self._compile_rule(fact_index)
                for fact_index in fact_indices
                if self.allowed_facts is None or fact_index in self.allowed_facts
            ]
        return self._rules[by_functor, key]

    def _compile_rule(self, fact_index: int) -> _CompiledRule:
        rule = TypingRule.from_formula(self.library.facts[fact_index].formula)
        subject_constraints = tuple(
            ("?0", compute_type_keys(literal)[-1], literal) for literal in rule.required_type.args
        )
        constraints = make_constraints(rule.loci)
        if rule.subject.head[0] != "?":  # a variable subject is already one of the loci
            constraints = subject_constraints + constraints
        return fact_index, rule, frozenset(key for _, key, _ in subject_constraints), constraints
