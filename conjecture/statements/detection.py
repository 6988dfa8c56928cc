"""Heuristics that detect the language of a text without loading a library."""

import re

_TPTP_MARKER = re.compile(
    r"""^\s*(?:(?:fof|cnf|tff|thf|include)\s*\(|/\*)
    | (?:^|[\s(~&|>:])[!?]\s*\[\s*[A-Z]\w*\s*[],:]
    | \$(?:true|false)\b""",
    re.VERBOSE,
)
_TPTP_CONNECTIVE = re.compile(r"=>|<~>|(?:^|[(&|])\s*~")
_MIZAR_MARKER = re.compile(
    r"""^\s*(?:(?:for|forall|ex|exists|there|if|reserve|theorem|let|not)\b|contradiction\s*;?\s*$|::)
    | \s(?:holds|implies|iff|is|in|divides|misses|meets|are_\w+|is_\w+)\b
    | [=<>\u2208\u2260\u2264\u2265\u2286\u2200\u2203\u2223] | ^\s*\w+\s+\|\s+[^|]+$""",
    re.VERBOSE | re.IGNORECASE,
)
_CONSTRUCTOR_NAME = re.compile(r"\W*[rvml]\d+_")
_FILE_OPENING = re.compile(
    r"(?:fof|cnf|tff|thf|include)\s*\(|(?:environ|begin|reserve|theorem|definition|scheme|registration)\b"
)


def is_tptp(text: str) -> bool:
    """Return whether `text` has syntax that only TPTP has, such as `fof(` or `! [X]`."""
    return bool(_TPTP_MARKER.search(text))


def has_tptp_connective(text: str) -> bool:
    """Return whether `text` is TPTP by `is_tptp`, or has `=>`, `<~>` or a prefix `~`."""
    return is_tptp(text) or bool(_TPTP_CONNECTIVE.search(text))


def might_be_tptp(text: str) -> bool:
    """Return whether `text` could be a TPTP formula, including a lone atom such as `p(a)`."""
    return has_tptp_connective(text) or bool(re.search(r"\b[a-z]\w*\(", text))


def is_statement(text: str) -> bool:
    """Return whether `text` looks like a statement, in the Mizar-like language or in TPTP."""
    return has_tptp_connective(text) or bool(
        _MIZAR_MARKER.search(text) or _CONSTRUCTOR_NAME.match(text)
    )


def starts_statement_file(line: str) -> bool:
    """Return whether `line` opens a TPTP problem or a Mizar text, whatever lines follow it."""
    return bool(_FILE_OPENING.match(line))
