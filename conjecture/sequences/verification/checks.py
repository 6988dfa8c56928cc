"""A formula check, the unit of work of `verify`: the text of one formula, and one sequence."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from conjecture.sequences.entry import Entry
from conjecture.sequences.formulas.parser import Claim
from conjecture.sequences.formulas.sentences import Line, read_line

NO_FORMULA_REASON = "the entry has no name or formula available"
# A skip reason is part of the digest, so one that is reworded must keep its format 1 text here.
_FORMAT_1_SKIP_REASONS: dict[str | None, str] = {
    NO_FORMULA_REASON: "no name or formula of it is at hand"
}


@dataclass(frozen=True)
class FormulaCheck:
    """A request to check the formula `text` against the terms of `entry`."""

    text: str
    entry: Entry
    is_conjectural: bool = False  # the line, or its block, is labelled Conjecture or Empirical
    skip_reason: str | None = None  # why there is nothing to check
    is_entry_line: bool = False  # `text` comes from the entry, not from the user
    is_fragment: bool = False  # `text` is part of a formula that spans several lines
    full_text: str | None = None  # that whole formula
    heading: str | None = None  # the line that introduces `text`, such as `For n >= 1:`
    # Lines about the same sequence, from which `text` may be proved.
    related_checks: tuple[FormulaCheck, ...] = field(default=(), compare=False, repr=False)

    def serialize_for_digest(self) -> str:
        """Return the text that the `run` digest of `--out` hashes. Format 1 fixes every byte."""
        skip_reason = _FORMAT_1_SKIP_REASONS.get(self.skip_reason, self.skip_reason)
        return (
            f"_Check(text={self.text!r}, entry={self.entry!r}, "
            f"conjectural={self.is_conjectural}, impossible={skip_reason!r})"
        )


read_cached_line = lru_cache(maxsize=256)(read_line)


def read_check(check: FormulaCheck) -> Line:
    """Return the claims of `check.text`, in the context that its entry gives it."""
    line = read_cached_line(check.full_text or check.text)
    if check.heading and line.claims:
        restricted = read_cached_line(f"{check.heading} {check.full_text or check.text}")
        is_read = restricted.claims and not restricted.error and restricted.remarks == line.remarks
        return restricted if is_read else replace(line, remarks=(check.heading, *line.remarks))
    is_constant = (check.entry.name or "").startswith("Decimal expansion of")
    if check.is_entry_line and is_constant and not any(c.is_explicit for c in line.claims):
        constant = read_cached_line(f"Equals {check.full_text or check.text}")
        if constant.claims and not constant.error:
            guess = "the line as an expression for the constant of the entry"
            claims = (replace(c, guesses=(*c.guesses, guess)) for c in constant.claims)
            return replace(constant, claims=tuple(claims))
    return line


def try_parse_claim(text: str) -> Claim | str:
    """Return the only claim that `text` makes, or a message that says why there is none."""
    line = read_cached_line(text)
    if line.error or len(line.claims) != 1:
        return f"not read: {line.error or 'it makes several claims'}"
    return line.claims[0]
