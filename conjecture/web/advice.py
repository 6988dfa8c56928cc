"""Messages for the page: advice that needs the command line is replaced, or removed."""

import re

_REPLACEMENTS = {
    r" Raise --timeout\.": "",
    r", or try a wider --beam, as more are unlikely to help": "; more are unlikely to help",
    r"which `conjecture fetch oeis [^`]*`( or --offset)? would settle": (
        "which looking up each of these A-numbers would settle"
    ),
    r"Or give the terms, or run `conjecture fetch oeis` to work offline": "Or give the terms",
    r"--array needs": "an array needs",
    r"with --offset": "in the field Offset",
    r"within --time-limit": "within the time limit",
    r'Give one first: verify "a\(n\) = n\^2" 0,1,4,9': "Type one in the field Formula.",
    r"\nTo mix TPTP with Mizar-like statements, give `--library starter`\.": "",
}


def reword_advice(message: str) -> str:
    """Return `message` with its advice in terms of the page's fields."""
    for pattern, replacement in _REPLACEMENTS.items():
        message = re.sub(pattern, replacement, message)
    return message
