"""Translating textbook notation into the Mizar-like language.

`forall x > 0, |x| < 2x` becomes `for x st x > 0 holds |. x .| < 2 * x`. The translation is tried
where the text has no reading as it is, so it never hides a symbol of the library.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from conjecture.statements.core.source import Source

_PHRASES = {
    r"\b(?:[Ff]orall|[Ff]or\s+(?:all|every|each|any))\b|\\forall\b": "∀",
    r"\b(?:[Tt]here\s+(?:exists?|is|are)|[Ee]xists)\b(?:\s+an?(?=\s+(?!be|such|in\b)\w\w))?": "∃",
    r"\bsuch\s+that\b|\bs\.t\.": " st ",
    r"\bif\s+and\s+only\s+if\b|(?<!\S)<->(?!\S)|<==>|[↔⟺]": " iff ",
    r"(?<!\S)->(?!\S)|==>|[→⟹]": " implies ",
    r"&&": "&",
    r"==": "=",
    r"\b([A-Za-z]\w*)\s*(?:∉|not\s+in\b)": r"not \1 in ",
    r"²": "^2 ",
    r"³": "^3 ",
    r"√": " sqrt ",
    r"\N{MULTIPLICATION SIGN}|⋅": " * ",
    r"\N{DIVIDES}": " divides ",
    r"(?<=[\w)\s])\.\s*\Z": "",
}
# The library's type -> a pattern for its usual names.
_TYPE_NAMES = {
    "Nat": r"natural\s+numbers?|naturals?|[Nn]at|NAT|\N{DOUBLE-STRUCK CAPITAL N}",
    "Integer": r"[Ii]ntegers?|[Ii]nt|INT|\N{DOUBLE-STRUCK CAPITAL Z}",
    "real number": r"real\s+numbers?|[Rr]eals?|REAL|\N{DOUBLE-STRUCK CAPITAL R}",
    "complex number": r"complex\s+numbers?|complex|COMPLEX|\N{DOUBLE-STRUCK CAPITAL C}",
    "prime Nat": r"prime\s+numbers?|primes?",
    "set": r"sets?",
}
_NUMBER_SETS = {
    "\N{DOUBLE-STRUCK CAPITAL N}": " NAT ",
    "\N{DOUBLE-STRUCK CAPITAL Z}": " INT ",
    "\N{DOUBLE-STRUCK CAPITAL R}": " REAL ",
}
_TYPE = "|".join(_TYPE_NAMES.values())
_ADJECTIVES = r"(?:(?:positive|negative|even|odd|finite|non[- ]?(?:negative|zero|empty))\s+)*"
_NAME = r"[A-Za-z]_?\d*'*(?![\w'])"
_LEADING_TYPE = re.compile(rf"\s*({_ADJECTIVES})({_TYPE})\s+(?={_NAME})")
_LISTED_NAME = re.compile(rf"\s*(?:,|and\b)?\s*({_NAME})")
_SEPARATOR = r"(?:[,:]|\.(?=\s)|\b(?:holds|st|with|we\s+have)\b|(?=[∀∃]))"
_TRAILING_TYPE = re.compile(
    rf"\s*(?::|∈|in\b|being\b)?\s*({_ADJECTIVES})({_TYPE})\s*(?={_SEPARATOR})"
)
_MIZAR_TYPE = re.compile(
    rf"\s*(?:being\b|:(?=\s*[A-Z][a-z]))((?:,(?=\s*{_NAME}\s*{_SEPARATOR})|[^,:∀∃])+?)"
    rf"(?={_SEPARATOR}(?!\s*{_NAME}\s*{_SEPARATOR}))"
)
_BOUND = re.compile(
    r"\s*((?:[<>]=?|<>|!=|c=|[≤≥≠∈⊆]|in\b)"
    r"(?:\([^()]*\)|\{[^{}]*\}|(?!\b(?:implies|iff|or|and|in|is)\b)[^,:&=<>≤≥≠∈⇒∧(){}∀∃])+?)"
    rf"(?={_SEPARATOR})"
)
_BODY_START = re.compile(rf"\s*,?\s*(?P<condition>(?:st|with)\b)|\s*{_SEPARATOR}|(?=\s*\()")
_CONDITION_END = re.compile(r",(?:\s*we\s+have\b)?|\bholds\b|\bwe\s+have\b|(?=∃)")
_COEFFICIENT = re.compile(rf"(?<![\w'])(\d+)({_NAME}|\()|(\))(\(|{_NAME})")
_AMBIGUITIES = {
    rf"/\s*\d+(?:{_NAME}|\()": "write `(1/2) * x` or `1 / (2 * x)`",
    rf"\^\s*\d+{_NAME}": "write `(x^2) * y` or `x^(2 * y)`",
    r"\^\s*\w+\s*\^": "write `(a^b)^c` or `a^(b^c)`",
    rf"\b(?:sqrt|sin|cos|abs)\s+\d+{_NAME}": "write `sqrt (2 * x)` or `(sqrt 2) * x`",
}
_BAR = re.compile(r"(?<!\.)\|(?!\.|--?>)")
_OPERAND_END = re.compile(rf"(?:[)\]}}!]|\.\||(?<![\w'])(?:\d+|{_NAME}))\s*\Z")
_ABSOLUTE_FACTOR = re.compile(r"[^|=<>&]+\|(?!\s*(?:[(\d]|[A-Za-z]\b))")
_POWER = re.compile(r"(?<=[\w)\s])\^(?!2\b)(?=\s*[\w(])")
MAX_INFORMAL_LENGTH = 5000  # characters; some patterns take quadratic time


def iter_translations(source: Source, vocabulary: Collection[str]) -> Iterator[Source]:
    """Yield the Mizar-like translations of `source` that differ from it, most likely first.

    The first reads `|` and `^` as arithmetic, and the last leaves them to the library.
    Raise InputError if the notation is ambiguous.
    """
    if len(source.text) - source.start_offset > MAX_INFORMAL_LENGTH:
        return
    text = source.text
    for pattern, replacement in _PHRASES.items():
        text = re.sub(
            pattern,
            lambda match, new=replacement: (  # type: ignore[misc]
                match[0] if match[0].isalpha() and match[0] in vocabulary else match.expand(new)
            ),
            text,
        )
    text = _translate_quantifiers(replace(source, text=_translate_conditionals(text)))
    text = text.translate(str.maketrans(_NUMBER_SETS))
    for pattern, advice in _AMBIGUITIES.items():
        if match := re.search(pattern, text):
            message = f"`{match[0]}` is ambiguous. Add parentheses: {advice}."
            raise replace(source, text=text).make_error(match.start(), message)
    text = _COEFFICIENT.sub(lambda match: _insert_product(match, vocabulary), text)
    arithmetic = _translate_bars(text)
    if "|^" in vocabulary:
        arithmetic = _POWER.sub(" |^ ", arithmetic)
    for translation in dict.fromkeys([arithmetic, text]):
        if translation != source.text:
            yield replace(source, text=translation)


def _insert_product(match: re.Match[str], vocabulary: Collection[str]) -> str:
    left, right = filter(None, match.groups())
    is_symbol = (left.isdecimal() and match[0] in vocabulary) or match.string.startswith(
        ("c=", "c<", "(#"), match.end() - len(right)
    )
    return match[0] if is_symbol else f"{left} * {right}"


def _find_at_top_level(text: str, start: int, pattern: re.Pattern[str] | None = None) -> slice:
    """Return the first match of `pattern` outside brackets, or else the end of the bracket."""
    depth = 0
    for offset in range(start, len(text)):
        if not depth and pattern and (match := pattern.match(text, offset)):
            return slice(*match.span())
        depth += (text[offset] in "([{") - (text[offset] in ")]}")
        if depth < 0:
            return slice(offset, offset)
    return slice(len(text), len(text))


def _translate_conditionals(text: str) -> str:
    """Replace each `if A then B` by `((A) implies B)`, innermost first."""
    for keyword in reversed(list(re.finditer(r"\b[Ii]f\b", text))):
        then = _find_at_top_level(text, keyword.end(), re.compile(r"(?:,\s*)?\bthen\b"))
        if text[then]:
            end = _find_at_top_level(text, then.stop).start
            hypothesis, conclusion = text[keyword.end() : then.start], text[then.stop : end]
            text = f"{text[: keyword.start()]}(({hypothesis}) implies {conclusion}){text[end:]}"
    return text


def _translate_quantifiers(source: Source) -> str:
    while quantifier := re.search("[∀∃]", source.text):
        translation = _translate_quantifier(source, quantifier.start())
        source = replace(source, text=source.text[: quantifier.start()] + translation)
    return source.text


def _translate_quantifier(source: Source, start: int) -> str:
    """Return the text from `start` on, with the quantifier at `start` translated."""
    text = source.text
    leading_type = _LEADING_TYPE.match(text, start + 1)
    offset = leading_type.end() if leading_type else start + 1
    names: dict[str, int] = {}  # -> its end offset
    while (name := _LISTED_NAME.match(text, offset)) and name[1] not in names:
        offset = names[name[1]] = name.end()
    # In `forall x, y > x`, the name after the comma starts the body: take the longest valid list.
    while names:
        offset = max(names.values())
        type_text = _format_type(leading_type) if leading_type else ""
        if match := _TRAILING_TYPE.match(text, offset):
            type_text, offset = _format_type(match), match.end()
        elif match := _MIZAR_TYPE.match(text, offset):
            type_text, offset = f" being {match[1]}", match.end()
        conditions = []
        if bound := _BOUND.match(text, offset):
            _check_number_set(source, bound)
            conditions, offset = [f"{name} {bound[1]}" for name in names], bound.end()
        if separator := _BODY_START.match(text, offset):
            binders = ", ".join(names) + type_text
            if text[start] == "∃":
                return _format_existential(binders, conditions, text[separator.end() :])
            return _format_universal(binders, conditions, separator)
        names.popitem()
    raise source.make_error(
        start,
        "a quantifier needs its variables and then a formula, as in `forall x, y: x + y = y + x`.",
    )


def _format_existential(binders: str, conditions: list[str], body: str) -> str:
    if not conditions:
        return f" ex {binders} st {body}"
    end = _find_at_top_level(body, 0).start
    return f" ex {binders} st {' & '.join(conditions)} & ({body[:end]}){body[end:]}"


def _format_universal(binders: str, conditions: list[str], separator: re.Match[str]) -> str:
    body = separator.string[separator.end() :]
    if separator["condition"]:
        end = _find_at_top_level(body, 0, _CONDITION_END)
        conditions, body = [*conditions, f"({body[: end.start]})"], body[end.stop :]
    hypothesis = f" st {' & '.join(conditions)}" if conditions else ""
    return f" for {binders}{hypothesis} holds {re.sub(r'^ *we have', '', body)}"


def _format_type(match: re.Match[str]) -> str:
    adjectives = re.sub(r"non[- ]?", "non ", match[1])
    type_text = next(name for name, names in _TYPE_NAMES.items() if re.fullmatch(names, match[2]))
    return f" being {adjectives}{type_text}"


def _check_number_set(source: Source, bound: re.Match[str]) -> None:
    """Raise InputError for `in N`, if `N` is neither quantified nor used as a set elsewhere."""
    if not (match := re.fullmatch(r"(?:in|∈)\s*([NZQR])\s*", bound[1])):
        return
    letter = match[1]
    if not re.search(rf"(?<!in )(?<!∈)(?<!∈ )\b{letter}\b", source.text):
        constant = {"N": "NAT", "Z": "INT", "Q": "RAT", "R": "REAL"}[letter]
        raise source.make_error(
            bound.start(1),
            f"`{letter}` is ambiguous: it may be any set, or `{constant}`. "
            f"Write `{constant}`, or quantify `{letter}`.",
        )


def _translate_bars(text: str) -> str:
    """Replace each `|` by a bracket of an absolute value, or by `divides`."""
    output = ""
    depth = 0
    offset = 0
    for bar in _BAR.finditer(text):
        output += text[offset : bar.start()]
        offset = bar.end()
        if not _OPERAND_END.search(output[-40:]):
            symbol, depth = " |. ", depth + 1
        elif depth:
            symbol, depth = " .| ", depth - 1
        elif text.startswith("^", offset):
            symbol = "|"
        elif _ABSOLUTE_FACTOR.match(text, offset):
            symbol, depth = " * |. ", 1
        else:
            symbol = " divides "
        output += symbol
    return output + text[offset:]
