"""The Mizar Mathematical Library, decoded from the XML of its `prel` database.

Names follow the MPTP: `k2_xboole_0` is the second functor of XBOOLE_0, and `t42_xboole_1` is
XBOOLE_1:42. Each file numbers constructors relative to the articles in its own signature. A
constructor's *kind* is a letter: K functor, R predicate, V adjective, M mode, L structure type,
U selector, G aggregate.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from xml.etree.ElementTree import Element, ParseError, fromstring

from conjecture.errors import InputError
from conjecture.statements.core import logic
from conjecture.statements.core.library import Constructor, Fact, Library, Notation, encode_term
from conjecture.statements.core.logic import SET, TRUE, make_type, make_variable, negate
from conjecture.statements.core.properties import (
    PROPERTIES,
    add_property,
    add_result_type,
    make_existence_formula,
    make_typing_rule,
)
from conjecture.terms import Term

PINNED_VERSION = "4.181"  # the version whose constructor numbers `interpretations` uses
_CONSTRUCTOR_KINDS = {
    "K": "functor",
    "U": "functor",
    "G": "functor",
    "R": "predicate",
    "V": "adjective",
}
_NOTATION_KINDS = {
    "O": "functor",
    "K": "bracket",
    "U": "selector",
    "G": "aggregate",
    "R": "predicate",
    "V": "adjective",
    "M": "mode",
    "L": "structure",
}
# Symbols of the article HIDDEN that `mml.vct` does not list.
_HIDDEN_SYMBOLS = {"R": ["="], "M": ["set"], "K": ["[", "{", ""], "L": ["]", "}", ""]}
_BUILTIN_NAMES = {"r1_hidden": "="}


def _list_articles(files: Mapping[str, bytes]) -> list[str]:
    articles = files["mml.lar"].decode("latin-1").lower().split()
    return list(dict.fromkeys(["hidden", "tarski", *articles]))


def read_mml_version(files: Mapping[str, bytes]) -> str:
    """Return the version in `mml.ini`, such as "4.181", or "" if there is none."""
    match = re.search(rb"MMLVersion=([\d.]+)", files.get("mml.ini", b""))
    return match[1].decode() if match else ""


def require_complete_mml(files: Mapping[str, bytes], title: str) -> None:
    """Raise InputError, naming `title`, if `files` lacks one that every MML has."""
    for name in ("mml.lar", "mml.vct", "hidden.dco"):
        if name not in files:
            raise InputError(
                f"{title}: no {name}. Give the directory or archive of a complete MML."
            )


def read_mml(files: Mapping[str, bytes], title: str, *, reduce: bool = True) -> Library:
    """Decode `files`, keyed by base name, into a library called `title`.

    `reduce` replaces each redefined constructor by its original; the MPTP export does not.
    """
    require_complete_mml(files, title)
    decoder = _Decoder(files, Library.create_empty(title), reduce)
    for article in _list_articles(files):
        decoder.read_article(article)
    decoder.finalize_tables()
    return decoder.library


class _Decoder:
    def __init__(self, files: Mapping[str, bytes], library: Library, reduce: bool) -> None:
        self.files = files
        self.library = library
        self.reduce = reduce
        self.declared_names: dict[str, dict[str, list[str]]] = {}  # article -> kind -> names
        self.originals: dict[str, tuple[str, int]] = {}  # name -> original, extra argument count
        self.vocabularies = self._read_vocabularies()
        self.article = ""
        self.signature: dict[str, list[str]] = {}  # of the file being read, by kind

    def read_article(self, article: str) -> None:
        self.article = article
        readers = {
            "dco": self._read_constructors,
            "dno": self._read_notations,
            "dcl": self._read_clusters,
            "did": self._read_identifications,
            "drd": self._read_reductions,
            "dpr": self._read_sethoods,
            "the": self._read_theorems,
        }
        for extension, read_file in readers.items():
            name = f"{article}.{extension}"
            if name not in self.files:
                continue
            try:
                root = fromstring(self.files[name])
                self._read_signature(root, declares_constructors=extension == "dco")
                read_file(root)
            except (ParseError, LookupError, ValueError, RecursionError) as error:
                raise InputError(
                    f"{self.library.tables.title}: {name} is damaged, or is not in the format of "
                    f"MML {PINNED_VERSION} ({error!r}). Get a copy with `conjecture fetch mizar`."
                ) from None

    def finalize_tables(self) -> None:
        tables = self.library.tables
        tables.is_trusted = True
        if read_mml_version(self.files) == PINNED_VERSION:
            tables.builtin_constructors = list(tables.constructor_indices)
        # Numerals are positive, non empty elements of NAT; the requirement files name the parts.
        numbers = {"numerals": "31", "real": "26", "boole": "4", "subset": "6"}
        constructors = [
            self._read_requirement(article, number) for article, number in numbers.items()
        ]
        if all(constructors):
            omega, positive, empty, element = constructors
            literals = [Term(element, (Term(omega),)), Term(positive), negate(Term(empty))]
            tables.numeral_type = encode_term(make_type(literals))

    def _read_requirement(self, article: str, number: str) -> str:
        """Return the constructor that requirement `number` of `article` names, or ""."""
        if f"{article}.dre" not in self.files:
            return ""
        root = fromstring(self.files[f"{article}.dre"])
        self._read_signature(root, declares_constructors=False)
        for item in root.iterfind(f"Requirement[@nr='{number}']"):
            return self._get_constructor_name(item.attrib["constrkind"], item.attrib["constrnr"])
        return ""

    def _read_vocabularies(self) -> dict[str, dict[str, list[str]]]:
        vocabularies: dict[str, dict[str, list[str]]] = {}
        for block in re.split(r"^#", self.files["mml.vct"].decode("latin-1"), flags=re.M)[1:]:
            article, *lines = block.splitlines()
            kinds = vocabularies[article.strip()] = {}
            if article.strip() == "HIDDEN":
                kinds.update({kind: list(names) for kind, names in _HIDDEN_SYMBOLS.items()})
            for line in filter(str.strip, lines[1:]):
                symbol, _, priority = line[1:].strip().partition(" ")
                kinds.setdefault(line[0], []).append(symbol)
                if priority.strip().isdecimal():
                    self.library.tables.priorities[symbol] = int(priority)
        return vocabularies

    def _read_signature(self, root: Element, *, declares_constructors: bool) -> None:
        """Set up the constructor numbering of the file `root`, which may declare constructors."""
        articles = [item.attrib["name"].lower() for item in root.iterfind("Signature/ArticleID")]
        if declares_constructors:
            declared_names = self.declared_names[self.article] = {}
            for item in root.iterfind("ConstrCounts/ConstrCount"):
                kind = item.attrib["kind"]
                count = min(int(item.attrib["nr"]), len(root))
                names = (f"{kind.lower()}{n}_{self.article}" for n in range(1, count + 1))
                declared_names[kind] = [_BUILTIN_NAMES.get(name, name) for name in names]
            articles.append(self.article)
        self.signature = {kind: [""] for kind in "KRVMLUG"}
        for article in articles:
            for kind, names_of_kind in self.declared_names.get(article, {}).items():
                self.signature[kind] += names_of_kind

    def _get_constructor_name(self, kind: str, number: str) -> str:
        return self.signature[kind][int(number)]

    def _apply_constructor(self, name: str, args: list[Term]) -> Term:
        if name in self.originals:
            name, extra_count = self.originals[name]
            args = args[extra_count:]
        return Term(name, tuple(args))

    def _make_atom(self, kind: str, name: str, args: list[Term]) -> Term:
        """Apply `name` to `args`. An adjective's subject moves from last to first."""
        atom = self._apply_constructor(name, args)
        return Term(atom.head, atom.args[-1:] + atom.args[:-1]) if kind == "V" else atom

    def _decode_node(self, node: Element, depth: int = 0) -> Term:
        """Return the formula, type or term of `node`, which is inside `depth` binders."""
        tag, attributes = node.tag, node.attrib
        if tag in ("Var", "LocusVar"):
            return make_variable(int(attributes["nr"]))
        if tag in ("Func", "Pred"):
            kind = attributes["kind"]
            args = [self._decode_node(child, depth) for child in node]
            return self._make_atom(kind, self._get_constructor_name(kind, attributes["nr"]), args)
        if tag == "Typ":
            name = self._get_constructor_name(
                "L" if attributes["kind"] == "G" else "M", attributes["nr"]
            )
            mode = self._apply_constructor(
                name, [self._decode_node(child, depth) for child in node[1:]]
            )
            modes = [] if mode.head == "m1_hidden" else [mode]
            return make_type(modes + self._decode_adjectives(node[0], depth))
        if tag == "For":
            type_term = self._decode_node(node[0], depth)
            body = self._decode_node(node[1], depth + 1)
            return Term("for", (make_variable(depth + 1), type_term, body))
        if tag == "FlexFrm":
            # MML 5's `P[a] & ... & P[b]`. Its children are P[a], P[b], a, b and the expansion
            # `for i being Nat st a <= i & i <= b holds P[i]`, which is its meaning.
            return self._decode_node(node[-1], depth)
        if tag == "Num":
            return Term(attributes["nr"])
        if tag == "Fraenkel":
            types = [self._decode_node(child, depth + n) for n, child in enumerate(node[:-2])]
            body = Term(
                "such", tuple(self._decode_node(child, depth + len(types)) for child in node[-2:])
            )
            binders = [
                (make_variable(depth + n), type_term) for n, type_term in enumerate(types, 1)
            ]
            return logic.make_forall(binders, body, "setof")
        head = {"Not": "not", "And": "and", "Is": "is", "Choice": "the", "Verum": "true"}[tag]
        return logic.build_normalized(head, [self._decode_node(child, depth) for child in node])

    def _decode_adjectives(self, cluster: Element, depth: int = 0) -> list[Term]:
        literals = []
        for item in cluster:
            args = [self._decode_node(child, depth) for child in item]
            atom = self._apply_constructor(self._get_constructor_name("V", item.attrib["nr"]), args)
            literals.append(negate(atom) if item.get("value") == "false" else atom)
        return literals

    def _decode_types(self, node: Element, path: str = "ArgTypes/Typ") -> tuple[Term, ...]:
        return tuple(map(self._decode_node, node.iterfind(path)))

    def _add_fact(self, name: str, kind: str, formula: Term) -> None:
        self.library.add_fact(Fact(name, kind, self.article, formula))

    def _read_constructors(self, root: Element) -> None:
        items = root.findall("Constructor")
        names = [
            self.declared_names[self.article][i.attrib["kind"]][int(i.attrib["nr"]) - 1]
            for i in items
        ]
        for name, item in zip(names, items, strict=True):
            if self.reduce and "redefnr" in item.attrib:
                original = self._get_constructor_name(item.attrib["kind"], item.attrib["redefnr"])
                self.originals[name] = original, int(item.attrib["superfluous"])
        for name, item in zip(names, items, strict=True):
            if name not in ("=", "m1_hidden"):
                self._add_constructor(name, item)
        self._add_structure_axioms(dict(zip(names, items, strict=True)))

    def _add_constructor(self, name: str, item: Element) -> None:
        letter = item.attrib["kind"]
        loci = self._decode_types(item)
        form = self._make_atom(
            letter, name, [variable for variable, _ in logic.make_numbered_binders(loci)]
        )
        constructor = Constructor(name, _CONSTRUCTOR_KINDS.get(letter, "mode"), loci, form)
        self.library.add_constructor(constructor)
        if letter != "V":
            supertypes = [
                literal
                for type_term in self._decode_types(item, "Typ")
                for literal in type_term.args
            ]
            add_result_type(self.library, constructor, self.article, make_type(supertypes))
        if letter in "ML" and form.head == name:
            self._add_fact(
                f"existence_{name}", "existence", make_existence_formula(loci, make_type([form]))
            )
        for group in item.iterfind("Properties"):
            positions = [int(group.get(f"propertyarg{n}", 0)) for n in (1, 2)]
            for tag in (child.tag.lower().replace("antisym", "asym") for child in group):
                if tag == "sethood":
                    self.library.tables.sethood_types.append(form.head)
                elif tag in PROPERTIES and form.head != "=":
                    add_property(
                        self.library,
                        constructor,
                        self.article,
                        tag,
                        positions[: PROPERTIES[tag][1]],
                    )

    def _add_structure_axioms(self, items: dict[str, Element]) -> None:
        """State that selectors undo aggregates, and that a strict structure is its aggregate."""
        for name, item in items.items():
            if item.attrib["kind"] != "G":
                continue
            loci = self._decode_types(item)
            (result_type,) = self._decode_types(item, "Typ")
            binders = logic.make_numbered_binders(loci)
            args = [variable for variable, _ in binders]
            selectors = [
                self._get_constructor_name("U", f.attrib["nr"])
                for f in item.iterfind("Fields/Field")
            ]
            parameter_count = len(args) - len(selectors)
            structure = Term(name, tuple(args))
            equations = map(
                logic.make_equation,
                self._iter_selector_terms(selectors, args[:parameter_count], structure),
                args[parameter_count:],
                strict=True,
            )
            self._add_fact(
                f"free_{name}", "property", logic.make_forall(binders, logic.conjoin(equations))
            )
            subject = make_variable(parameter_count + 1)
            rebuilt = Term(
                name,
                (
                    *args[:parameter_count],
                    *self._iter_selector_terms(selectors, args[:parameter_count], subject),
                ),
            )
            abstractness = logic.make_forall(
                [*binders[:parameter_count], (subject, result_type)],
                logic.make_equation(subject, rebuilt),
            )
            self._add_fact(f"abstractness_{name}", "property", abstractness)

    def _iter_selector_terms(
        self, selectors: list[str], parameters: list[Term], structure: Term
    ) -> Iterator[Term]:
        for selector in selectors:
            constructor = self.library.get_constructor(selector)
            assert constructor is not None
            yield Term(selector, (*parameters[: len(constructor.loci) - 1], structure))

    def _read_notations(self, root: Element) -> None:
        if self.article == "hidden":
            # `Library.create_empty` already has the notations `=` and `set`.
            root[:] = [item for item in root if item.get("constrnr") != "1"]
        symbols: dict[str, list[str]] = {kind: [""] for kind in "ORVMGUKL"}
        for item in root.iterfind("Vocabularies/Vocabulary/ArticleID"):
            for kind, symbols_of_kind in self.vocabularies[item.attrib["name"]].items():
                symbols[kind] += symbols_of_kind
        for item in root.iterfind("Pattern"):
            (format_element,) = item.findall("Format")
            letter = format_element.attrib["kind"]
            if letter == "J":
                continue
            loci = self._decode_types(item)
            visible = tuple(int(locus.attrib["x"]) for locus in item.iterfind("Visible/Int"))
            symbol = symbols["G" if letter == "L" else letter][
                int(format_element.attrib["symbolnr"])
            ]
            left_arity = len(visible) if letter == "V" else int(format_element.get("leftargnr", 0))
            closing_symbol = symbols["L"][int(format_element.get("rightsymbolnr", 0))]
            form = self._decode_pattern_form(item, len(loci))
            self.library.add_notation(
                Notation(
                    _NOTATION_KINDS[letter], symbol, left_arity, visible, loci, form, closing_symbol
                )
            )

    def _decode_pattern_form(self, pattern: Element, locus_count: int) -> Term:
        for expansion in self._decode_types(pattern, "Expansion/Typ"):
            return expansion
        letter = pattern.attrib["constrkind"]
        name = self._get_constructor_name(letter, pattern.attrib["constrnr"])
        if name == "m1_hidden":
            return SET
        constructor = self.library.get_constructor(name)
        assert constructor is not None
        # A synonym may have more loci than its constructor, which then takes the last of them.
        args = [
            make_variable(n + 1) for n in range(locus_count - len(constructor.loci), locus_count)
        ]
        form = self._make_atom(letter, name, args)
        if letter in "ML":
            return make_type([form])
        return negate(form) if pattern.get("antonymic") == "true" else form

    def _read_clusters(self, root: Element) -> None:
        for item in root[1:]:
            name = f"{item.tag[0].lower()}c{item.attrib['nr']}_{self.article}"
            loci = self._decode_types(item)
            type_literals = [
                literal
                for type_term in self._decode_types(item, "Typ")
                for literal in type_term.args
            ]
            clusters = [self._decode_adjectives(cluster) for cluster in item.iterfind("Cluster")]
            inferred_type = make_type(clusters[-1])
            required_type = make_type(type_literals + clusters[0])
            if item.tag == "RCluster":
                self._add_fact(name, "existence", make_existence_formula(loci, required_type))
            elif item.tag == "CCluster":
                self._add_fact(
                    name,
                    "rule",
                    make_typing_rule(
                        (*loci, required_type), make_variable(len(loci) + 1), inferred_type
                    ),
                )
            else:
                rule = make_typing_rule(
                    loci, self._decode_node(item[1]), inferred_type, make_type(type_literals)
                )
                self._add_fact(name, "rule", rule)

    def _read_identifications(self, root: Element) -> None:
        for item in root.iterfind("Identify[@constrkind='K']"):
            left, right = map(self._decode_node, item.iterfind("Func"))
            equal_arguments = [
                logic.make_equation(
                    make_variable(int(pair.attrib["x"])), make_variable(int(pair.attrib["y"]))
                )
                for pair in item.iterfind("EqArgs/Pair")
            ]
            equation = logic.make_implication(
                logic.conjoin(equal_arguments), logic.make_equation(left, right)
            )
            formula = logic.make_forall(
                logic.make_numbered_binders(self._decode_types(item, "Typ")), equation
            )
            self._add_fact(f"ie{item.attrib['nr']}_{self.article}", "property", formula)

    def _read_reductions(self, root: Element) -> None:
        for item in root.iterfind("Reduction"):
            equation = logic.make_equation(*map(self._decode_node, item[-2:]))
            formula = logic.make_forall(
                logic.make_numbered_binders(self._decode_types(item, "Typ")), equation
            )
            self._add_fact(f"rd{item.attrib['nr']}_{self.article}", "property", formula)

    def _read_sethoods(self, root: Element) -> None:
        for type_term in self._decode_types(root, "Property/Typ"):
            if len(type_term.args) == 1 and not type_term.args[0].args:
                self.library.tables.sethood_types.append(type_term.args[0].head)

    def _read_theorems(self, root: Element) -> None:
        counts: Counter[str] = Counter()
        for item in root.iterfind("Theorem"):
            letter = item.attrib["kind"].lower()
            counts[letter] += 1
            if item[0].tag == "Verum":  # cancelled, but it keeps its number
                continue
            name = f"{letter}{counts[letter]}_{self.article}"
            formula = self._decode_node(item[0])
            self._add_fact(name, "theorem" if letter == "t" else "definition", formula)
            if "constrnr" in item.attrib and formula != TRUE:
                defined = self._get_constructor_name(
                    item.attrib["constrkind"], item.attrib["constrnr"]
                )
                original = self._apply_constructor(defined, []).head
                definitions = self.library.tables.definitions.setdefault(original, [])
                definitions.append(len(self.library.facts) - 1)
