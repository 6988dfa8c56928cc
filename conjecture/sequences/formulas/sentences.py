"""Division of a line into its claims and the prose around them.

`Also a(n) = 2^n (Euler). G.f.: 1/(1-2*x).` has two claims and two remarks. Each claim is the
longest text, ending at punctuation outside brackets, that the grammar accepts.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from conjecture.sequences.formulas.formula import FormulaError
from conjecture.sequences.formulas.notation import (
    has_conjecture_label,
    remove_labels,
    remove_signature,
)
from conjecture.sequences.formulas.parser import Claim, normalize_text, parse_sentence

_MAX_DIVIDED_LENGTH = 3000  # a longer line is read whole or not at all
_MAX_ATTEMPTS = 60
_GF = r"\b(?:[EeOoLl]\.)?[Gg]\.f\b"
_SENTENCE_END = r"(?<!\.[fge])(?<!\b[A-Z])\.\s+(?=[A-Za-z0-9(\[])|;|(?<=[\w)])\s(?=[EO]?\.?G\.f\.:)"
_CONNECTIVES = (
    "where|and|which|since|is|are|appears|denotes|satisfies|unless|except|under|because|using|see"
    "|from|by|as|so|in the"
)
_CLAUSE_END = (
    rf",\s|\.\s|\s-\s(?=[A-Za-z]{{4,}}\s)|\s(?=(?:{_CONNECTIVES})\b)"
    r"|\s(?=[(\[][^()\[\]]*(?:[A-Za-z]{3}\b(?!\()|\b[12][0-9]{3}\b))"
)
_BOUNDARY = re.compile(rf"(?P<sentence>{_SENTENCE_END})|(?P<clause>{_CLAUSE_END})|[(\[{{]|[)\]}}]")
_LEADING_WORDS = re.compile(
    r"(?:(?![Ff]or [a-z]\b|[Ii]f )[A-Za-z][A-Za-z'-]+[,.]?\s+(?![-+*/^=]))+"
)
_TITLE = re.compile(r"[^=<>]{1,200}?:(?!=)\s*")
_GF_QUALIFIER = re.compile(
    rf"({_GF}\.?(?: [A-Z]\(x\))?)"
    r"(?::?\s*\([a-z][^()]*[a-z]{3}[^()]*\):?|,? (?:for|with) [a-z ]{0,20}offset[ =]+-?[0-9]+:?)"
)
_RELATION = re.compile(r"[=<>~]|\bdivi(des|sible)\b|\basymptotic to\b|\btends to\b")
_ASSERTION = re.compile(
    rf"(?i){_GF}\.?:? .*[(^]|^equals\b|\b(transform|sums|differences|convolution|expansion) of\b"
    r"|\ba\([^()]*\) (is|are)\b"
)
_MATHEMATICS = re.compile(
    r"(?i)[\w)]\s?[*^+/\\]\s?[\w(]|\bif\b|\biff\b|\bA[0-9]{6}\b.*\b(union|minus)\b|\bconv\("
    r"|\b(union|intersection|complement|inverse|fixed point|morphism|convolution|bisection)\b"
)
_UNREAD_CLAIM = re.compile(
    rf"^(?![Ee]\.g\.,|[Ff]or example|Example)"
    rf".*(\b[aT]\([^()]*\)[^,.;]*[=<>~]|=[^,.;]*\ba\(|{_GF}\.?:)"
    r"|^is (not|false|wrong|incorrect)\b"
)
_CONTINUATION = re.compile(r"(?i)(and )?(where|with|otherwise|else)\b")
_NEGATION = re.compile(r"(?i)\b(not|false|wrong|incorrect|never)\b")
# A remark with one of these words may change what its claim says.
_RESTRICTION = re.compile(
    r"(?i)\b(except|unless|if|for|when|only|offset|sign|unsigned|signed|aerated|shifted|apart"
    r"|with|without|otherwise|large|let|column|row|diagonal|bisection|version|assuming|then"
    r"|taken|taking|omit\w*|convention|interpolated|zeros)\b"
)
# A remark that denies its claim, applies an operation to a side of it, or adds an assertion.
_MODIFIER = re.compile(
    r"(?i)^(?!where\b|.*\bA[0-9]{6})(- [a-z]|log$|and [^=]*=|"
    r".*( of$|\ba\([^()]*\) ?(is\b|[=<>])|\b("
    r"wrong|false|incorrect|not true|except|twice|half|times|plus|minus|squared|cubed|doubled"
    r"|negated|divided|multiplied|differences|sums|bisection|inverse|reciprocal"
    r"|which (is|are) (an? )?(always |never |not )?(prime|odd|even|square|divisible))\b))|^lambert$"
)
_NEUTRAL_REMARK = re.compile(
    r"(?i)\W*((also|hence|thus|therefore|it (appears|seems) that|the|gauss|(super)?congruences?"
    r"|recurrence|recursion|formula|explicit|closed form|a|to be|and|satisfies)\b\W*)*"
    r"|\(?[a-z ]*continued fraction[^()]*\)?"
)
# `where F(n) is the n-th Fibonacci number`: the function that each description names.
_GLOSSARY = {
    r"Chebyshev.{0,30}first kind|Chebyshev.{0,3}T\b": "ChebyshevT",
    r"Chebyshev.{0,30}second kind|Chebyshev.{0,3}U\b": "ChebyshevU",
    r"Stirling.{0,20}second kind": "Stirling2",
    r"Stirling.{0,20}first kind": "Stirling1",
    r"Legendre polynomial": "LegendreP",
    r"(?:Legendre|Jacobi|Kronecker) symbol": "Kronecker",
    r"Lambert": "LambertW",
    r"Hermite": "HermiteH",
    r"Laguerre": "Laguerre",
    r"Euler (?:poly|num)": "Euler",
    r"harmonic": "harmonic",
    **{name: name for name in ("Fibonacci", "Lucas", "Pell", "Motzkin", "Bell", "Bernoulli")},
    r"Catalan n": "Catalan",
    r"Eulerian polynomial": "EulerianPolynomial",
    r"(?:generalized )?hypergeometric": "hypergeom",
    r"(?:g\.f\.|generating function) (?:for|of) (?:the )?Catalan|Catalan f": "CatalanGF",
    r"(?:g\.f\.|generating function) (?:for|of) (?:the )?Motzkin": "MotzkinGF",
    r"Barnes": "BarnesG",
    r"Bell polynomial": "BellPolynomial",
    r"polylog": "PolyLog",
    r"binary weight": "hammingweight",
}
_DESCRIPTION = re.compile(
    r"\b([A-Za-z]\w{0,2})(?:\([a-z, ]*\))?\s(?:=\s)?(?:is |are |denotes |the |an? )*(?:[a-z]-th )?"
    rf"(?=(?:{'|'.join(_GLOSSARY)}))([^,;]{{1,60}})"
)


@dataclass(frozen=True)
class Line:
    """The result of `read_line`."""

    claims: tuple[Claim, ...] = ()
    remarks: tuple[str, ...] = ()  # the prose that was skipped
    error: str | None = None  # why a claim of the line could not be read
    is_prose: bool = False  # the line makes no claim

    @property
    def stated_offset(self) -> int | None:
        """The offset that a remark such as `(with offset 0)` gives."""
        match = re.search(r"(?i)\boffset(?: of |\s?=\s?| )(-?[0-9]{1,9})\b", " ".join(self.remarks))
        return int(match[1]) if match else None

    @property
    def restrictions(self) -> list[str]:
        """The remarks that may limit or modify the claims."""
        return [remark for remark in self.remarks if _RESTRICTION.search(remark)]

    @property
    def modifiers(self) -> list[str]:
        """The remarks that may make the line false, although its claims hold."""
        return [remark for remark in self.remarks if _MODIFIER.search(remark)]


def read_line(text: str) -> Line:
    """Return the claims of `text`. One that cannot be read is reported, and not raised."""
    is_conjectural = has_conjecture_label(text)
    try:
        claim = parse_sentence(normalize_text(text))
        return Line((replace(claim, conjectural=is_conjectural),))
    except FormulaError as error:
        whole_error = str(error)
    line = remove_labels(remove_signature(text)).strip()
    if re.search("(Legendre|Jacobi|Kronecker) symbol", line):
        line = re.sub(
            r"(?<![\w)])\((-?\w+) ?[|/] ?(\w+)\)(?= is|\*|,| )", r"Kronecker(\1,\2)", line
        )
    if len(line) > _MAX_DIVIDED_LENGTH:
        return Line(error=whole_error)
    if re.search(r"satisfies the following[a-z ]*[.:]?$", line):
        return Line(error=whole_error, is_prose=True)
    if not (_RELATION.search(line) or _ASSERTION.search(line)):
        is_reference = line.endswith(":") or line.startswith(("See ", "Cf."))
        return Line(error=whole_error, is_prose=is_reference or not _MATHEMATICS.search(line))
    claims, remarks = _Divider(line).divide()
    if not claims:
        return Line(error=whole_error, is_prose=line.endswith(":") and "a(" not in line)
    remarks = [remark for remark in remarks if not _NEUTRAL_REMARK.fullmatch(remark)]
    guesses = tuple(f"it without `{_abbreviate(remark)}`" for remark in remarks)
    claims = [
        replace(claim, conjectural=is_conjectural, guesses=claim.guesses + guesses)
        for claim in claims
    ]
    unread = (r for r in remarks if r[0] not in "([" and _UNREAD_CLAIM.search(r))
    errors = (f"`{_abbreviate(remark)}` is not understood" for remark in unread)
    return Line(tuple(claims), tuple(map(_abbreviate, remarks)), next(errors, None))


def _abbreviate(text: str) -> str:
    return text if len(text) <= 120 else text[:117] + "..."


class _Divider:
    """Divides one `line`, within a limit on the number of attempts to parse."""

    def __init__(self, line: str) -> None:
        qualifier = _GF_QUALIFIER.match(line)  # as in `G.f. (with offset 1): ...`
        self._remarks = [line[qualifier.end(1) : qualifier.end()].strip(": ")] if qualifier else []
        self._line = (
            f"{qualifier[1]}{':' * (qualifier[1][-1] != ')')} {line[qualifier.end() :]}"
            if qualifier
            else line
        )
        self._attempt_count = 0
        self._aliases = {
            re.sub("_[a-z]$", "", match[1]): next(
                name for key, name in _GLOSSARY.items() if re.match(key, match[2])
            )
            for match in _DESCRIPTION.finditer(line)
            if re.match("|".join(_GLOSSARY), match[2]) and match[1] not in ("a", "the", "is", "are")
        }
        self._clause_ends: list[int] = []
        self._sentence_ends: list[int] = []
        depth = 0
        for match in _BOUNDARY.finditer(self._line):
            if match.lastgroup is None:
                depth = max(depth + (1 if match[0] in "([{" else -1), 0)
            elif depth == 0:
                self._clause_ends.append(match.start())
                self._sentence_ends += [match.start()] * (match.lastgroup == "sentence")
        self._clause_ends.append(len(self._line))
        self._sentence_ends.append(len(self._line))

    def divide(self) -> tuple[list[Claim], list[str]]:
        """Return the claims and the remarks of the line, each in order."""
        claims: list[Claim] = []
        position = 0
        while position < len(self._line):
            if self._line[position] in " .,;":
                position += 1
                continue
            sentence_end = next(end for end in self._sentence_ends if end > position)
            # After a claim, `where a(0) = 1` is its continuation, and must not stand by itself.
            is_continuation = bool(claims) and bool(_CONTINUATION.match(self._line, position))
            found = None if is_continuation else self._find_claim(position, sentence_end)
            claim, start, end = found or (None, sentence_end, sentence_end)
            self._remarks += filter(None, [self._line[position:start].strip(" .,;:")])
            claims += [claim] if claim else []
            position = end
        return claims, self._remarks

    def _iterate_starts(self, position: int, sentence_end: int) -> Iterator[int]:
        """Yield `position`, and the end of each kind of introduction that starts there."""
        yield position
        sentence = self._line[position:sentence_end]
        ends = {m.end() for pattern in (_LEADING_WORDS, _TITLE) if (m := pattern.match(sentence))}
        ends |= {m.end() for end in ends if (m := _LEADING_WORDS.match(sentence, end))}
        if (gf := re.search(_GF, sentence)) and not _RELATION.search(sentence[: gf.start()]):
            ends = {end for end in ends if end <= gf.start()} | {gf.start()}
        for end in sorted(ends - {0}):
            if not _NEGATION.search(sentence[:end]):
                yield position + end

    def _find_claim(self, position: int, sentence_end: int) -> tuple[Claim, int, int] | None:
        """Return the first claim that starts in the sentence at `position`, and its span."""
        for start in self._iterate_starts(position, sentence_end):
            for end in reversed(self._clause_ends):
                text = self._line[start:end]
                if not (_RELATION.search(text) or _ASSERTION.search(text) or "eversion" in text):
                    break
                self._attempt_count += 1
                if self._attempt_count > _MAX_ATTEMPTS:
                    return None
                try:
                    claim = parse_sentence(normalize_text(text), self._aliases)
                except FormulaError:
                    continue
                if claim.is_explicit:
                    return claim, start, end
        return None
