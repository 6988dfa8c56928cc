"""Cheap detection of whether a line of input is a sequence or a formal statement."""

import re

# The command line of an interactive session, and the label of its result.
PROMPT = re.compile(
    r"(?:>{1,3}|\?|(?:gap|julia|ghci|Prelude|gp ?)>|sage:)\s|In ?\[\d+\]:|\(%i\d+\)"
)
OUTPUT_LABEL = re.compile(r"Out ?\[\d+\](?://\w+)?[:=]|%\d+ =|\(%o\d+\)")
# A term with its index: `a(3) = 9`, `n=3: 9` or `3 -> 9`.
INDEXED_TERM = re.compile(
    r"\s*(?:[A-Za-z][(\[](-?\d+)[)\]]\s*:?=|(?:n ?= ?)?(-?\d+)\s*(?::\s|->))"
    r"\s*(-?\d[\d./]*)\s*[,;]?"
)

_POLYNOMIALS = re.compile(r"[-+*/^\d\s,;()\[\]{}]*([a-z])(?:[-+*/^\d\s,;()\[\]{}]|\1)*")
_SEQUENCE = re.compile(
    r"""[-+?\u2212\u2013\u2026\d\s,;./|()\[\]{}"']*\d[-+?\u2212\u2013\u2026\s,;./|()\[\]{}"']*$"""
    r"""|(%\w\s+)?[Aa]\d{6,7}\b|[Aa]\d+$|[\[{]\s*("|\{\s*"|$)|a\(n\)\s*=|[EeOo]?\.?[Gg]\.f\."""
    r"|(a\(-?\d+\)\s*=\s*-?\d+[,;]?\s*)+$|(n ?= ?\d+:|\d+\s*->)\s*-?\d+$"
)
# A list of three or more numbers, or one that continues on the next line, with at most one label.
_LABELLED_LIST = re.compile(
    r"""(?:(?:>{1,3}|\w+>|sage:)\s)?(?:(?:(?:let|const|var|int|long)\s)?[\w.]+(?:\[\])?\s*(?::?=|<-)\s*)?
    (?:[\w.]*[\[{(<]\|?\s*)*
    (?=[-\u2212]?\d[^,\s]*(?:,\s*$|\s*->|(?:[,;\s]+[^,;\s]+){2}))
    (?:->|[-+\u2212\u2026\d\s,;:./~'"$\\()\[\]{}]|(?<=[\d.])[eEL]|=>|\|>|dtype=\w+|shape=
       |np\.\w*|[lc]?dots)*+[a-z.]{0,6}$""",
    re.VERBOSE,
)
_FORMULA_NOTATION = re.compile(
    r"(?i)\b(sum|product)_[{(]|\b(binomial|fibonacci|lucas|catalan|hypergeom|harmonic)\("
)
_NOT_IDENTITY = re.compile(r"(?i)\ba\(|g\.f\.|\b(being|holds|implies|fof|cnf|tff)\b|\n")


def is_polynomial_list(text: str) -> bool:
    """Return whether `text` lists polynomials in one letter, some with a power: `1, q, q^2 + 1`."""
    match = _POLYNOMIALS.fullmatch(text)
    has_power = match and re.search(rf"[{match[1]})]\s*(\^|\*\*)\s*\d", text)
    return bool(has_power) and len(re.findall("[,;]", text)) > 1


def is_sequence_line(line: str) -> bool:
    """Return whether `line` starts terms, a pasted list, an A-number, an OEIS file or JSON."""
    prefix = line.strip()[:200]
    patterns = _SEQUENCE, OUTPUT_LABEL, _LABELLED_LIST
    return any(pattern.match(prefix) for pattern in patterns) or is_polynomial_list(prefix)


def is_identity(text: str) -> bool:
    """Return whether `text` equates two expressions in n, in the notation of OEIS formulas."""
    return "=" in text and bool(_FORMULA_NOTATION.search(text)) and not _NOT_IDENTITY.search(text)
