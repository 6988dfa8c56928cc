"""Parsing text into Lark trees by `grammars/mizar.lark`. Symbols are not resolved here."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedToken
from lark.lexer import Lexer

from conjecture.grammar import load_parser
from conjecture.statements.core.source import TOO_DEEP_MESSAGE, Source
from conjecture.statements.syntax.lexer import KEYWORDS, TERM_END_TOKENS, Tokenization, tokenize
from conjecture.statements.syntax.precedence import group_chain
from conjecture.statements.types.overloads import OverloadResolver
from conjecture.terms import MAX_DEPTH

_TOKEN_DESCRIPTIONS = {
    **{token_type: f"`{word}`" for word, token_type in reversed(KEYWORDS.items())},
    **dict.fromkeys(["NAME", "NUMERAL", "FUNCTOR", "LEFT", "BRACE", "_OPEN", "_THE"], "a term"),
    **{"PREDICATE": "a relation such as `=`", "MODE": "a type", "RIGHT": "a closing bracket"},
    **{"ADJECTIVE": "an adjective", "SELECTOR": "a field", "_AND": "`&`", "$END": "the end"},
}
_CHAINABLE_RELATIONS = ({"=", "<", "<="}, {"=", ">", ">="}, {"=", "c=", "c<"})


class _NullLexer(Lexer):
    """Lark requires a lexer class, but `parse_tree` feeds the tokens to the parser itself."""

    def __init__(self, configuration: Any) -> None:
        pass

    def lex(self, *_: Any) -> Iterator[Token]:
        return iter(())


@cache
def _load_parser() -> Lark:
    return load_parser("mizar", lexer=_NullLexer, start=["formula", "type", "chain", "adjectives"])


def parse_tree(
    source: Source,
    overloads: OverloadResolver,
    start_rule: str = "formula",
    variables: Collection[str] = (),
    tokenization: Tokenization | None = None,
) -> Tree:
    """Return the tree of `source` as a `formula`, `type`, `chain` (a term) or `adjectives`.

    `variables` and `tokenization` are passed to `tokenize`. Raise InputError on a syntax error.
    """
    source.check_length()
    library = overloads.typer.library
    parser = _load_parser().parse_interactive("", start_rule)
    end_token = Token("$END", "", len(source.text.rstrip()))
    tokens = [*tokenize(source, library, variables, tokenization), end_token]
    for index, token in enumerate(tokens):
        try:
            tree = parser.feed_token(token)
        except UnexpectedToken:
            accepted_types = _find_accepted_types(tokens[:index], start_rule)
            message = _describe_syntax_error(token, accepted_types, tokens[index - 1].type)
            raise source.make_error(token.start_pos or 0, message) from None
    for subtree in tree.iter_subtrees():  # innermost first
        if subtree.data == "chain":
            if len(subtree.children) > 4 * MAX_DEPTH:
                raise source.make_start_error(TOO_DEEP_MESSAGE)
            grouped = group_chain(
                subtree.children,
                source,
                overloads.get_overloads_by_arity,
                library.tables.priorities,
            )
            subtree.data = grouped.data
            subtree.children = grouped.children
        elif subtree.data == "enclosed_type":
            *outer, inner = subtree.children
            adjectives, mode, arguments = inner.children
            outer += adjectives.children if adjectives else []
            subtree.data = "type"
            subtree.children = [Tree("adjectives", outer), mode, arguments]
        elif subtree.data.startswith("negated_"):
            subtree.children = [Tree(subtree.data.removeprefix("negated_"), subtree.children)]
            subtree.data = "negation"
        elif subtree.data == "relation_chain":
            # `x = 1 => x = 2` is an implication, although the MML has a functor `=>`.
            if tokenization and any(len(each.tokens) == 1 for each in tokenization.encountered):
                raise source.make_start_error("join the relations of a chain with `&`.")
            subtree.data = "conjunction"
            subtree.children = _split_relation_chain(subtree.children, source)
    return tree


def _split_relation_chain(chain: list[Any], source: Source) -> list[Any]:
    """Return the atoms of `0 < x < 1`. Raise InputError unless `chain` is monotone."""
    symbols = chain[1::2]
    has_list = any(len(terms.children) > 1 for terms in chain[2:-1:2])
    if has_list or not any(relations.issuperset(symbols) for relations in _CHAINABLE_RELATIONS):
        raise source.make_error(
            symbols[1].start_pos,
            f"`{symbols[1]}` after `{symbols[0]}` is ambiguous. Join the relations with `&`.",
        )
    return [Tree("predicate", chain[index : index + 3]) for index in range(0, len(chain) - 1, 2)]


def _find_accepted_types(tokens: Sequence[Token], start_rule: str) -> set[str]:
    """Return the token types that can follow `tokens`.

    A new parser is needed, because an LALR parser may reduce before it detects an error.
    """
    parser = _load_parser().parse_interactive("", start_rule)
    for token in tokens:
        parser.feed_token(token)
    return parser.accepts()


def _describe_syntax_error(token: Token, accepted_types: set[str], previous_type: str) -> str:
    expected = {_TOKEN_DESCRIPTIONS[name] for name in accepted_types & _TOKEN_DESCRIPTIONS.keys()}
    if previous_type in TERM_END_TOKENS:
        expected.discard("a term")  # the grammar always lets a term continue
    cause = f"unexpected `{token}`" if token else "the statement ends too soon"
    return f"{cause}. Expected {' or '.join(sorted(expected)[:9])}."
