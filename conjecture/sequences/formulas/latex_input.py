"""Conversion of LaTeX, as `exports.latex` writes it, to the notation of the grammar."""

import re

from conjecture.sequences.formulas.formula import FormulaError
from conjecture.terms import MAX_DEPTH

# Each command has one `{}` for each of its arguments.
_COMMANDS = {
    **dict.fromkeys(("frac", "dfrac", "tfrac"), "(({})/({}))"),
    **dict.fromkeys(("binom", "dbinom", "tbinom"), " binomial({},{})"),
    **dict.fromkeys(("text", "operatorname", "mathrm"), " {}"),
    **dict.fromkeys(("left", "right", "displaystyle"), ""),
    **dict.fromkeys((",", ";", "!", " ", "quad", "qquad"), " "),
    **dict.fromkeys(("cdot", "times"), "*"),
    **dict.fromkeys(("rfloor", "rceil"), ")"),
    **dict.fromkeys(("cdots", "ldots", "dots"), "..."),
    **{"le": "<=", "leq": "<=", "ge": ">=", "geq": ">=", "ne": "<>", "neq": "<>", "equiv": "=="},
    **{"lfloor": " floor(", "lceil": " ceiling(", "sqrt": " sqrt({})", "mid": "|", "sim": "~"},
    **{"bmod": " mod ", "pmod": " (mod {})", "to": "->", "infty": " oo ", "in": " in "},
    **{"pi": " Pi ", "varphi": " phi", "gamma": " EulerGamma ", "int": " Integral"},
}
_TOKEN = re.compile(r"\\([A-Za-z]+|.)|(.)", re.S)
_BEFORE = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^\s*\$+|\$+\s*$", ""),
        (r"\\sum_n a\(n\)\\,x\^n =", "G.f.:"),
        (r"\\sum_n a\(n\)\\,\\frac\{x\^n\}\{n!\} =", "E.g.f.:"),
        (r"\\left\|", " abs("),
        (r"\\right\|", ")"),
        (r"\\phi\b(?!\\left|\()", " GoldenRatio "),
        (r"\\,(?=\\left[(\[])", "*"),
        (r"\b([FL])_(?=\{)", r"\\\1"),
    )
]
_COMMANDS |= {"F": " Fibonacci({})", "L": " Lucas({})"}
_GROUP = r"(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*"
_BOUNDED_LOOP = re.compile(
    rf"((?:sum|prod|product|integral)_\{{[^,{{}}]*)({_GROUP})\}}\^(\{{{_GROUP}\}}|\w+)", re.I
)


def convert_latex(text: str) -> str:
    """Return `text` in plain notation. Text without LaTeX is returned unchanged."""
    if "\\" in text:
        for pattern, replacement in _BEFORE:
            text = pattern.sub(replacement, text)
        tokens = [(match[1], match[2]) for match in _TOKEN.finditer(text)][::-1]
        parts = []
        while tokens:
            parts.append(_convert_item(tokens, 0))
        text = "".join(parts)
    return _BOUNDED_LOOP.sub(_format_bounded_loop, text) if "}^" in text else text


def _format_bounded_loop(match: re.Match[str]) -> str:
    high = match[3][1:-1] if match[3].startswith("{") else match[3]
    return f"{match[1]}..{high}{match[2]}}}"


def _convert_item(tokens: list[tuple[str | None, str]], depth: int) -> str:
    """Convert one character, group or command, which is popped from the reversed `tokens`."""
    if depth > 2 * MAX_DEPTH or not tokens:
        raise FormulaError("its LaTeX is incomplete or nested too deeply. Check its braces")
    command, character = tokens.pop()
    if command is not None:
        template = _COMMANDS.get(command, f" {command}" if command.isalpha() else command)
        if "{}" not in template:
            return template
        arguments = [_convert_item(tokens, depth + 1) for _ in range(template.count("{}"))]
        return template.format(*(a[1:-1] if a.startswith("{") else a for a in arguments))
    if character != "{":
        return character
    parts: list[str] = []
    while not parts or parts[-1] != "}":
        parts.append(_convert_item(tokens, depth + 1))
    return "{" + "".join(parts)
