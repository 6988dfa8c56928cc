"""How many theorems, as typed in the MML's abstracts, are read as Mizar compiled them.

    python -m benchmarks.mizar_abstracts shared/data/mizar/mml-4.181.tar.xz --count 1000 --seed 1

Each theorem is read with the reservations that precede it, and compared with the library's formula.
"""

import argparse
import random
import re
import tarfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lark import Tree

from conjecture.errors import InputError
from conjecture.statements.core import logic
from conjecture.statements.core.source import Source
from conjecture.statements.loading import load_library
from conjecture.statements.syntax.language import Language
from conjecture.statements.syntax.reservations import parse_reservations
from conjecture.statements.types.typecheck import IllTypedError
from conjecture.terms import Term

_THEOREM = re.compile(r"^\s*theorem\s*:: (\w+):(\d+)\s*\n(.*?);\s*$", re.M | re.S)
_RESERVATION = re.compile(r"\breserve\b([^;]*);")


def iter_theorems(archive: Path) -> Iterator[tuple[str, str, list[str]]]:
    """Yield the name and text of each theorem in `archive`, and the reservations before it."""
    with tarfile.open(archive) as members:
        for member in members:
            if member.name.endswith(".abs") and (file := members.extractfile(member)):
                text = file.read().decode("latin-1")
                text = re.sub(r"::(?! \w+:\d+\s*$).*", "", text, flags=re.M)
                reservations = list(_RESERVATION.finditer(text))
                for match in _THEOREM.finditer(text):
                    preceding = [each[1] for each in reservations if each.start() < match.start()]
                    yield f"t{match[2]}_{match[1].lower()}", match[3], preceding


def compute_fingerprint(formula: Term) -> tuple[object, ...]:
    """Return `formula` up to variable names and the order of its leading quantifiers."""
    binders, body = logic.split_binders(formula)
    names = list(logic.iter_free_variables(body))
    names = list(dict.fromkeys([*names, *(variable.head for variable, _ in binders)]))
    renaming = {head: logic.make_variable(number) for number, head in enumerate(names, 1)}
    types = {
        (renaming[variable.head], logic.renumber_variables(type_, renaming, len(names)))
        for variable, type_ in binders
    }
    return types, logic.renumber_variables(body, renaming, len(names))


def classify_reading(
    language: Language, name: str, text: str, reservations: list[str]
) -> tuple[str, str]:
    """Return the outcome of reading the theorem `name` from `text`, and a description of it."""
    types: dict[str, Tree] = {}
    for reservation in reservations:
        try:
            parsed = parse_reservations(Source(reservation), language.overloads, types)
            types |= {variable: tree for variable, _, tree in parsed}
        except InputError as error:
            return "refused", f"reservation: {error}"
    try:
        formula = language.read_mizar(Source(text), types)
    except InputError as error:
        return "refused", str(error)
    except IllTypedError as error:
        return "ill-typed", str(error)
    expected = language.library.get_fact(name).formula
    if compute_fingerprint(formula) == compute_fingerprint(expected):
        return "same", ""
    symbols, expected_symbols = map(logic.collect_symbols, (formula, expected))
    if symbols == expected_symbols:
        return "different", f"{language.show(formula)}\n  MML: {language.show(expected)}"
    return "different", f"{symbols - expected_symbols} for {expected_symbols - symbols}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="print each failure")
    options = parser.parse_args()
    language = Language(load_library(options.archive))
    fact_indices = language.library.tables.fact_indices
    theorems = sorted(each for each in iter_theorems(options.archive) if each[0] in fact_indices)
    counts = Counter[str]()
    for name, text, reservations in random.Random(options.seed).sample(theorems, options.count):
        outcome, description = classify_reading(language, name, text, reservations)
        counts[outcome] += 1
        if options.verbose and outcome != "same":
            print(f"{outcome} {name}: {' '.join(text.split())[:260]}\n  {description[:700]}")
    for outcome, count in counts.most_common():
        print(f"{outcome}: {count} ({count / options.count:.1%})")


if __name__ == "__main__":
    main()
