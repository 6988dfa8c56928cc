"""The Maple form of a symbol: `Esymb[2] := 16*SB(a,a,a,e) + 8*SB(b,d,d,d):`

`Esymbquad[L] := [s0, ..., s7]` and `Esymboct[L] := [s0, ..., s92]` have a sum of stems for each
ending. Lines join with nothing between them, and a final backslash is dropped.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from conjecture.arithmetic.amplitudes.words import QUAD_ENDINGS
from conjecture.errors import InputError

SymbolTerm = tuple[str, str, str, int]  # location, compression, word, coefficient

BLOCK_PREFIX = "Esymb"
OCTUPLE_COUNT = 93
_COMPRESSION_BY_SUFFIX = {"": "none", "quad": "quad", "oct": "octuple"}
_HEADER_PATTERN = re.compile(rf"{BLOCK_PREFIX}(quad|oct|)\[([0-9]{{1,2}})\]:=(\[?)(?=[^\[])")
# The lookahead defers a term that may continue on the next line.
_TERM_PATTERN = re.compile(
    r"([-+]?)(?:(?:([0-9]{1,30})\*)?SB\(((?:[a-f](?:,[a-f])*)?)\)|([0-9]{1,30}))(?=[-+,\]:;])"
)
_END_PATTERN = re.compile(r"(\]?)[:;]")
_MAX_TERM_LENGTH = 200  # characters in a term


@dataclass
class _Block:
    """The state of parsing one `Esymb[L] := ...` assignment."""

    loop: int
    compression: str
    endings: Sequence[str]
    ending_index: int = 0  # of the sum being parsed

    def parse_term(self, match: re.Match[str], location: str) -> Iterator[SymbolTerm]:
        sign, factor, stem, constant = match.groups()
        if coefficient := int(sign + (factor or constant or "1")):
            word = (stem or "").replace(",", "") + self.endings[self.ending_index]
            if len(word) != 2 * self.loop:
                raise InputError(
                    f"{location}: `{match[0]}` makes {len(word)} letters, and loop {self.loop} has "
                    f"{2 * self.loop}. Correct the term."
                )
            yield location, self.compression, word, coefficient

    def make_count_error(self, location: str) -> InputError:
        return InputError(
            f"{location}: the block of loop {self.loop} must hold exactly {len(self.endings)} sums "
            "between commas. Correct it."
        )


def _open_block(header: re.Match[str], octuples: Sequence[str] | None, location: str) -> _Block:
    compression = _COMPRESSION_BY_SUFFIX[header[1]]
    endings = {"none": [""], "quad": QUAD_ENDINGS, "octuple": octuples}[compression]
    if not endings:
        raise InputError(f"{location}: octuples are listed by ending. Name those with --endings.")
    return _Block(int(header[2]), compression, endings)


def parse_terms(
    name: str, lines: Iterable[tuple[int, str]], octuples: Sequence[str] | None
) -> Iterator[SymbolTerm]:
    """Yield the nonzero terms in the numbered `lines` of the file `name`.

    `octuples` lists the endings of an `Esymboct` block, in order.
    """
    block = None
    text = ""
    location = name
    for line_number, line in lines:
        location = f"{name}:{line_number}"
        position = 0
        text += "".join(line.partition("#")[0].split()).removesuffix("\\")
        while position < len(text):
            if not block:
                if not (match := _HEADER_PATTERN.match(text, position)):
                    break
                block = _open_block(match, octuples, location)
            elif match := _TERM_PATTERN.match(text, position):
                yield from block.parse_term(match, location)
            elif match := _END_PATTERN.match(text, position):
                if block.ending_index != len(block.endings) - 1:
                    raise block.make_count_error(location)
                block = None
            elif text[position] == ",":
                block.ending_index += 1
                if block.ending_index == len(block.endings):
                    raise block.make_count_error(location)
            else:
                break
            position = match.end() if match else position + 1
        text = text[position:]
        if len(text) > _MAX_TERM_LENGTH or not (
            block or text.startswith(BLOCK_PREFIX[: len(text)])
        ):
            raise _make_syntax_error(location, text)
    if text and (text[-1] in ":;" or not block):
        raise _make_syntax_error(location, text)
    if block:
        raise InputError(f"{location}: the file ends inside loop {block.loop}. Get a whole copy.")


def _make_syntax_error(location: str, text: str) -> InputError:
    return InputError(
        f"{location}: cannot read `{text[:40]}`, on this line or just above. Write blocks such as "
        "Esymb[1] := -2*SB(a,e) - 2*SB(a,f): with integer coefficients."
    )
