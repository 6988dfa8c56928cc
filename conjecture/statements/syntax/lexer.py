"""Tokens of the Mizar-like language. As in Mizar, the longest symbol of the library wins.

Where a symbol can also be split, the lexer reports an Alternative for `ambiguity.py` to try.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from lark import Token

from conjecture.statements.core.library import TOKEN_TYPES, Library
from conjecture.statements.core.source import Source, format_suggestions

_KEYWORD_WORDS = "implies iff or not contradiction for ex st holds being is of the where and qua"
KEYWORDS = {
    **{word: f"_{word.upper()}" for word in _KEYWORD_WORDS.split()},
    **{"be": "_BEING", "over": "_OF", "non": "NON", "&": "_AND", "(": "_OPEN", ")": "_CLOSE"},
    **{",": "_COMMA", ":": "_COLON", "(#": "_BUILD", "#)": "_BUILT", "{": "BRACE", "}": "RIGHT"},
}
# Other spellings, used where the library gives them no meaning of its own.
ALIASES = {
    **{"!=": "<>", "≠": "<>", "≤": "<=", "≥": ">=", "∈": "in", "⊆": "c=", "∩": "/\\", "∅": "{}"},
    **{"\N{UNION}": "\\/", "\N{MINUS SIGN}": "-", "·": "*", "¬": "not", "∧": "&"},
    **{"\N{LOGICAL OR}": "or", "⇒": "implies", "⇔": "iff", "=>": "implies", "<=>": "iff"},
}
MAX_SYMBOL_LENGTH = 80  # characters
MAX_DIGITS = 1000
WORD_PATTERN = re.compile(r"[A-Za-z0-9_']+")
VARIABLE_PATTERN = re.compile(r"[A-Za-z]_?\d*'*")  # a variable even if it is not declared
_NAME_LIST = r"[A-Za-z][\w']*(?:\s*,\s*[A-Za-z][\w']*){0,99}"
_QUANTIFIED_NAMES = re.compile(
    rf"\b(?:for|ex|where)\s+({_NAME_LIST})|,\s*([A-Za-z][\w']*)\s+be(?:ing)?\b"
)
_LISTED_NAMES = re.compile(rf",\s*({_NAME_LIST})\s+(?:being|be|is|holds|st|ex|for)\b")
_AGGREGATE_OPENING = re.compile(r"\s*\(#(?!\))")
_OF_KEYWORD = re.compile(r"\s+of\b")
_WORD_INTERIOR = re.compile(r"[A-Za-z0-9_']{2}")
_NOT_KEYWORD = re.compile(r"\s+not\b")
_NUMERAL_PREFIX = re.compile(r"\d+(?=_)")
_DECIMAL = re.compile(r"\d+\.\d")
TERM_END_TOKENS = {"NAME", "NUMERAL", "RIGHT", "_CLOSE", "_BUILT"}
_PYTHON_POWER = re.compile(r"[\w)]\*\*\d")
_ATOMIC_SYMBOLS = {"<=", ">=", "<>", "\\/", "/\\", "|^", "|.", "{}"}
_ARITHMETIC_PAIR = re.compile(r"\d+ [-+*/]|[-+*/] -|! =")


class Trigger(IntEnum):
    """The outcome of the longest match for which an Alternative is tried, mildest first."""

    ALWAYS = 0
    TYPE_ERROR = 1
    SYNTAX_ERROR = 2


@dataclass(frozen=True)
class Alternative:
    """Another reading of `symbol`: its alias, or a prefix of it and the token after that."""

    symbol: str
    tokens: tuple[str, ...]
    trigger: Trigger
    is_followed_by_space: bool = False
    offset: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Tokenization:
    """The alternatives that `tokenize` must apply. It appends the others to `encountered`."""

    enabled: frozenset[Alternative] = frozenset()
    encountered: list[Alternative] = field(default_factory=list)


def _find_names(pattern: re.Pattern[str], text: str) -> set[str]:
    name_lists = (match[match.lastindex or 1] for match in pattern.finditer(text))
    return {name for names in name_lists for name in WORD_PATTERN.findall(names)} - KEYWORDS.keys()


def tokenize(
    source: Source,
    library: Library,
    variables: Collection[str] = (),
    tokenization: Tokenization | None = None,
) -> Iterator[Token]:
    """Yield the tokens of `source`; raise InputError on a symbol that `library` lacks.

    `variables` names those declared outside `source`. A declared name shadows a symbol.
    """
    text = source.text
    vocabulary = library.tables.vocabulary
    declared_names = {*variables, *_find_names(_QUANTIFIED_NAMES, text)}
    listed_names = _find_names(_LISTED_NAMES, text)
    offset = source.start_offset
    previous = Token("", "")
    while offset < len(text):
        if text[offset].isspace():
            offset += 1
            continue
        word = match[0] if (match := WORD_PATTERN.match(text, offset)) else ""
        if word[1:].endswith("'") and _closes_bracket(text, offset + len(word) - 1, vocabulary):
            word = word[:-1]  # `['a,b']`
        if word in ("do", "does") and _NOT_KEYWORD.match(text, offset + len(word)):
            yield (previous := Token("_DOES", word, offset))
            offset += len(word)
            continue
        numeral = _NUMERAL_PREFIX.match(word)
        if numeral and word not in vocabulary and word[numeral.end() :] in vocabulary:
            word = numeral[0]  # `5_or_greater`
        symbol = _select_symbol(text, offset, word, vocabulary, word in declared_names, previous)
        if word and _DECIMAL.match(text, offset):
            raise source.make_error(
                offset, "there are no decimals. Write a fraction, such as `1/2`."
            )
        if (
            not symbol
            and word not in declared_names
            and not _classify_word(word, library, listed_names)
        ):
            symbol = _find_subscripted_symbol(word, vocabulary)
        if symbol == "**" and _PYTHON_POWER.match(text, max(offset - 1, 0)):
            message = (
                "`**` is ambiguous. Write `x |^ 2` for a power, or `A ** 2` for a set product."
            )
            raise source.make_error(offset, message)
        alias = ""
        if tokenization:
            alternatives = list(_find_alternatives(text, offset, symbol, word, vocabulary))
            chosen = next(
                (option for option in alternatives if option in tokenization.enabled), None
            )
            if chosen is None:
                tokenization.encountered.extend(alternatives)
            elif len(chosen.tokens) == 1:
                alias = chosen.tokens[0]
            else:
                symbol = _find_longest_symbol(chosen.tokens[0], 0, vocabulary)
        if word in declared_names and len(symbol) <= len(word):
            token_type = "NAME"
            value = word
            length = len(word)
        elif symbol:
            value = alias or (symbol if symbol in vocabulary else ALIASES.get(symbol, symbol))
            token_type = KEYWORDS.get(value) or vocabulary.get(value, "")
            length = len(symbol)
        else:
            token_type = _classify_word(word, library, listed_names)
            value = word
            length = len(word)
        if not token_type:
            unknown = value or text[offset]
            advice = format_suggestions(unknown, [*vocabulary, *KEYWORDS]) or " Check the spelling."
            if unknown[0].isalpha() and unknown.isascii():
                advice += f" To use it as a variable, declare it: `for {unknown[:40]} being set`."
            raise source.make_error(offset, f"unknown symbol `{unknown[:40]}`.{advice}")
        if value.isdecimal() and length > MAX_DIGITS:
            raise source.make_error(offset, f"a numeral has at most {MAX_DIGITS} digits.")
        if token_type == "MODE" and _AGGREGATE_OPENING.match(text, offset + length):
            token_type = "AGGREGATE"
        elif previous.type == "_THE" and _OF_KEYWORD.match(text, offset + length):
            notations = library.tables.notations_by_symbol.get(value, ())
            if any(library.notations[index].kind == "aggregate" for index in notations):
                token_type = "SELECTOR"  # `the RelStr of L` selects several fields
        yield (previous := Token(token_type, value, offset))
        offset += length


def _closes_bracket(text: str, offset: int, vocabulary: Mapping[str, str]) -> bool:
    return vocabulary.get(_find_longest_symbol(text, offset, vocabulary)) == "RIGHT"


def _find_subscripted_symbol(word: str, vocabulary: Collection[str]) -> str:
    """Return the symbol `1_` for the `word` `1_G`, or an empty string if there is none."""
    prefix = word[: word.find("_") + 1]
    return prefix if prefix in vocabulary else ""


def _find_alternatives(
    text: str, offset: int, symbol: str, word: str, vocabulary: Mapping[str, str]
) -> Iterator[Alternative]:
    """Yield the other readings of `symbol`, which starts at `offset` with `word`, if any."""
    if symbol in vocabulary and symbol in ALIASES:
        yield Alternative(symbol, (ALIASES[symbol],), Trigger.TYPE_ERROR, True, offset)
    if len(symbol) <= max(1, len(word)) or symbol in _ATOMIC_SYMBOLS:
        return
    end = offset + len(symbol)
    space_before = not text[offset - 1 : offset].strip()
    space_after = not text[end : end + 1].strip()
    # Spaces around a symbol select it, except in typos such as `x <- 1` and `1* 2`.
    # After a spaced parenthesis, as the printer writes `( 0* n )`, it is no typo.
    is_typo = symbol.endswith("-") or (word.isdecimal() and not text.endswith("( ", 0, offset))
    is_delimited = space_before and space_after and not is_typo
    if is_delimited or (space_before and symbol == "!="):
        return
    if not (prefix := word or _find_longest_symbol(symbol[:-1], 0, vocabulary)):
        return
    following = _find_longest_symbol(text, offset + len(prefix), vocabulary)
    if not following and (match := WORD_PATTERN.match(text, offset + len(prefix))):
        following = match[0]
    if not following:
        return
    if _ARITHMETIC_PAIR.fullmatch(f"{prefix} {following}"):
        trigger = Trigger.ALWAYS
    elif vocabulary.get(symbol) == "PREDICATE" or prefix == "^":  # `R~=R`, `2^n`
        trigger = Trigger.TYPE_ERROR
    else:
        # An ill-typed `0.X` must stay ill-typed, although `0 . X` is a function application.
        trigger = Trigger.SYNTAX_ERROR
    yield Alternative(symbol, (prefix, following), trigger, space_after and symbol != "!=", offset)


def _select_symbol(
    text: str,
    offset: int,
    word: str,
    vocabulary: Mapping[str, str],
    is_declared: bool,
    previous: Token,
) -> str:
    """Return the longest symbol at `offset`, unless it absorbs a variable or the next symbol."""
    symbol = _find_longest_symbol(text, offset, vocabulary)
    if not word and symbol[1:] and symbol[:-1] in vocabulary and vocabulary.get(symbol) != "RIGHT":
        next_symbol = _find_longest_symbol(text, offset + len(symbol) - 1, vocabulary)
        opens_bracket = next_symbol[1:] and vocabulary.get(next_symbol) == "LEFT"
        return symbol[:-1] if opens_bracket else symbol  # `|.x.|-|.y.|` has no `-|`
    if not word or len(symbol) <= len(word):
        return symbol
    next_symbol = _find_longest_symbol(text, offset + len(word), vocabulary)
    is_variable = is_declared or bool(VARIABLE_PATTERN.fullmatch(word))
    if vocabulary.get(symbol) == "PREDICATE" and len(symbol) == 2:
        # `a+c=b` has no `c=`
        should_split = is_variable and not _follows_term(previous, text, offset)
    elif len(symbol) == len(word) + 1 and (is_declared or (is_variable and next_symbol == ".")):
        should_split = True  # `a.n` has no `a.`
    else:
        should_split = len(word + next_symbol) > len(symbol)  # `INT-valued` has no `INT-`
    return _find_longest_symbol(word, 0, vocabulary) if should_split else symbol


def _follows_term(previous: Token, text: str, offset: int) -> bool:
    has_space_before = text[offset - 1 : offset].isspace()
    return previous.type in TERM_END_TOKENS or (previous.type == "FUNCTOR" and has_space_before)


def _find_longest_symbol(text: str, offset: int, vocabulary: Collection[str]) -> str:
    window = text[offset : offset + MAX_SYMBOL_LENGTH].split(None, 1)[0]
    for length in range(len(window), 0, -1):
        symbol = window[:length]
        is_known = symbol in vocabulary or symbol in KEYWORDS or symbol in ALIASES
        if not is_known:
            continue
        # A symbol never ends in the middle of a word, but the prime of `n-'m` is not in one.
        ends_in_prime = symbol.endswith("'") and not symbol[0].isalnum()
        if ends_in_prime or not _WORD_INTERIOR.match(window, length - 1):
            return symbol
    return ""


def _classify_word(word: str, library: Library, listed_names: Collection[str]) -> str:
    """Return the token type of a `word` that is not in the vocabulary, or "" if it is unknown."""
    if word.isdecimal():
        return "NUMERAL"
    if kind := library.get_kind(word):
        return TOKEN_TYPES[kind]
    return "NAME" if word in listed_names or VARIABLE_PATTERN.fullmatch(word) else ""
