"""Normalization of a line's text: typography, signatures, labels and synonyms.

Only spelling is handled here. Everything with structure is a rule of the grammar.
"""

import re

from conjecture.sequences.formulas.latex_input import convert_latex

_TYPOGRAPHY = str.maketrans(
    {"\u2212": "-", "\u2013": "-", "\u00d7": "*", "\u00b7": "*", "\u2264": "<=", "\u2265": ">="}
    | {"\u2260": "<>", "\u00b2": "^2", "\u00b3": "^3", "\u03c0": "Pi", "\u2261": "=="}
    | {"\u2026": "...", "\u221e": "oo"}
)
_DATE = r"[A-Z][a-z]{2} [0-9]{1,2},? [0-9]{4}"
_SIGNATURE = re.compile(
    rf"\s-\s_[^_]{{1,60}}_, {_DATE}(?=\s+(a\(n\) ?=|(E\.g|G)\.f\.))|"  # another claim follows
    rf"(\s-\s{{0,9}}|(?<=\.)\s+)_[A-Z].*|\s-\s[A-Z][a-z.]+ [^=]{{0,150}}{_DATE}.*"
    r"|\[(From|Corrected)\b[^]]*\]|\((Start|End)\)",
    re.S,
)
_LABEL = re.compile(
    r"(\()?\b(conjectur(es?|al|ally|ed)|empirical(ly)?)\b(?(1)\))(\s+[0-9]+(?=:))?\s?[:,]?\s*", re.I
)
# Each pattern is replaced everywhere, in this order.
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\*\*", "^"),
        (r"\*\s?(d[xtuy])\b", r" \1"),
        (r"(?i)\b(integral_\{)(?=[^=<>{}]*\.\.)", r"\1x="),
        (r"\b([aBCFHL])_(?:([nk])\b|\{([^{}]*)\})(?!\()", r"\1(\2\3)"),
        (r"\s\(([a-z] ?= ?-?[0-9]+(?:, ?[a-z] ?= ?-?[0-9]+)+)\)", r", where \1"),
        (r":=", "="),
        (r"= ?\+/?-", "= \u00b1"),  # an unknown sign, which the grammar rejects
        (r"\bexp\^\(", "exp("),
        (r"(a\(n-[0-9]+\)) (?=n ?>)", r"\1, "),
        (r"\b([A-Zc])\^([2-9])\(([xz](?:/\([^()]*\))?)\)", r"\1(\3)^\2"),
        (r"\b([BEHLPTU])_([a-z])\(", r"\1(\2,"),
        (r"\bJ_([01])\(", r"BesselJ(\1,"),
        (r"\bInverseSeries\(", "Series_Reversion("),
        (r"\b[0-9]F[0-9]\( ?\(([^();]*)\); ?\(([^();]*)\);", r"hypergeom([\1],[\2],"),
        (r"\b(\w+) (?:is|=) the golden ratio(?=[.,;]|$)", r"\1 = (1+sqrt(5))/2"),
        (r"\b([a-z]) is the n-th prime\b", r"\1 = prime(n)"),
        (r"\b([a-z]) in N\b", r"\1 >= 0"),
        (r"\b(where|with) [a-z]\(n\) is (?:defined|given)(?: recursively)? (?:by|through)", r"\1"),
        (r"(Sum_\{[a-z]\+.{1,300}?),? (?:with|where) (?:[a-z], ?)+[a-z] ?>= ?0", r"\1"),
        (r"\b([0-9])_F_([0-9])\b", r"\1F\2"),
        (r"\bF\((?=\[)", "hypergeom("),
        (r"\b(?:F|hypergeom[a-z]*) ?\(([^;()]*);([^;()]*);", r"hypergeom([\1],[\2],"),
        (r"\b([Ff]or n ?>=? ?[0-9]+) (?=a\()", r"\1, "),
        (r"\b(where|and) ([A-Za-z])(?:\([a-z]\)| ?= ?\2\([a-z]\))? satisfies:?", r"\1"),
        (r" is the (?:series )?reversion of ", " = series reversion of "),
        (r"(?i)\b(sum|product)_?\{([a-z] ?=(?:[^,{}()]|\([^(){}]*\))*), ((?:(?!odd|even|prime|"
         r"divid)[^{}=<>|])*)\}", r"\1(\2, \3)"),
        (r": ?([a-z] ?= ?[^:=]{1,40}\.\.)(?=[^(){}]*\))", r", \1"),
        (r"([<>]) =", r"\1="),
        (r"!==", "<>"),
        (r"\bif and only if\b|<=+>", "iff"),
        (r"\bwhenever\b|\bprovided( that)?\b", "if"),
        (r"(?i)\bexp(onential|\.) (generating function\b|g\.f\b\.?)", "e.g.f."),
        (r"(?i)\b(ordinary )?generating (function|series)\b", "g.f."),
        (r"^(.*),? where ([A-Za-z](?:\([a-z]\))?) is (?:the )?((?:[eo]\.)?g\.f\.)\s*$",
         r"\3 \2 satisfies \1"),
        (r"\bd([A-Za-z])(\([a-z]\))?/d[xzt]\b", r"\1'\2"),
        (r",? (as|when|for) [a-z] ?(->|tends to|approaches) ?(the )?(oo|inf(inity)?)\b", ""),
        (r"^\s*\(?[0-9]{1,2}(\.?[a-z])?\)(\.\.\.|\.)?\s+(?=[A-Za-z0-9(].*=)", ""),  # `(2) a(n) =`
        (r"\s\(((?:for\s+)?[a-z](?:\s*>=?\s*-?[0-9]+|\s+(?:odd|even)))\)(?=\s*([.,;]|$))", r", \1"),
        (r"(?i)([-+*/^=(,]\s?)mod\(", r"\1remainder("),
        (r"(^|[-+*/=(}]\s?)\|([^|{}]+)\|", r"\1abs(\2)"),
        (r"(?i)(sum|product)_\(([^()]*)\)", r"\1_{\2}"),
        (r"(?i)(sum|product)_\(", r"\1("),
        (r"([-+*/^%(=}]\s?|,(?=if\())if\((?!.{0,200}\bthen\b)", r"\1ifelse("),
        (r"([a-z]\([a-z, ]{1,12}\)\s*=)\s*(if\b.{1,200}?\bthen)\b", r"\2 \1"),
        (r"\b(numerator|denominator) of ([^,;]{1,500}?)\.?\s*$", r"\1(\2)"),
        (r"\b(?:the )?coefficient of ([xzq]\^[^ ]+) in (?:[a-z ]*expansion of )?(.{1,500}?)\.?\s*$",
         r"[\1] (\2)"),
        (r"(?i)\b(?:the )?series reversion of ([^,;]{1,500}?)\.?\s*$", r"Series_Reversion(\1)"),
    )
]  # fmt: skip
_VALUE_LIST = re.compile(
    r"(?:\(a\(([0-9]+)\), ?\.\.\., ?a\([0-9]+\)\)|a\(([0-9]+)\.\.[0-9]+\)) ?= ?"
    r"[({[](-?[0-9]+(?:, ?-?[0-9]+)+)[)}\]]"
)
_PROGRESSION = re.compile(r"\bfor n ?= ?([0-9]{1,9}(?:, ?[0-9]{1,9}){1,9}),? ?\.\.\.+(?!,? ?\w)")
_ELLIPSIS = re.compile(r"([-+*(/])\s*\.\.\.+")
_MAX_OPEN_BRACKETS = 100


def has_conjecture_label(text: str) -> bool:
    """Return whether `text` contains a label such as Conjecture or Empirical."""
    return bool(_LABEL.search(text))


def remove_signature(text: str) -> str:
    """Return `text` with plain typography, and without its author, date and block delimiters."""
    return _SIGNATURE.sub("", text.translate(_TYPOGRAPHY)).strip()


def remove_labels(text: str) -> str:
    """Return `text` without labels such as Conjecture and Empirical."""
    return _LABEL.sub("", text)


def normalize_notation(text: str) -> str:
    """Return `text` without signature and labels, in the spellings that the grammar has."""
    line = remove_labels(convert_latex(remove_signature(text)))
    for pattern, replacement in _SPELLINGS:
        line = pattern.sub(replacement, line)
    line = _PROGRESSION.sub(_format_progression, line)
    return _close_ellipsis(_VALUE_LIST.sub(_format_initial_values, line)).strip()


def _format_progression(match: re.Match[str]) -> str:
    """Return `for n = 1, 3, 5, ...` as a bound and a residue. Any other list stays unread."""
    values = [int(value) for value in match[1].split(",")]
    first, step = values[0], values[1] - values[0]
    if step < 1 or values != list(range(first, values[-1] + 1, step)[: len(values) + 1]):
        return f"for n = {match[1]}, \u2026"
    return f"for n >= {first}" + f" and n mod {step} = {first % step}" * (step > 1)


def _format_initial_values(match: re.Match[str]) -> str:
    """Return `a(0..2) = (1, 3, 9)` as three equations."""
    values = enumerate(match[3].split(","), int(match[1] or match[2]))
    return ", ".join(f"a({index}) = {value}" for index, value in values)


def _close_ellipsis(line: str) -> str:
    """Return `line` with `+ ...` as one token. A continued fraction ends at its first one."""
    if len(re.findall(r"/\s?\(", line)) > 2:  # `(1 - x...` is `(1 - x/...`
        line = re.sub(r"(?<=x)\.\.\.+", "/...", line)
    line = re.sub(r"(/\s*\(?)\s*[-+]\s*(?=\.\.\.)", r"\1", line)  # `x/-...` is `x/...`
    match = _ELLIPSIS.search(line)
    if match is None:
        return line
    head, tail = line[: match.start()], line[match.end() :]
    depth = head.count("(") - head.count(")")
    is_continued = match[1] == "*" or re.match(r"\s*\+[^.]*$", tail)  # it has a last operand
    if is_continued or not 0 < depth <= _MAX_OPEN_BRACKETS or len(re.findall(r"/\s?\(", head)) < 2:
        return _ELLIPSIS.sub("\\1\u2026", line)
    if match[1] in "(/":  # the omitted denominator is taken to start with 1
        head = head.rstrip(" /") + "/(1"
        depth += 1
    definitions = re.search(r",? (where|with) .*", tail)
    return f"{head}+\u2026{')' * depth}{definitions[0] if definitions else ''}"
