"""`analogies.json.xz`: the stored form of `Analogies`, as one xz-compressed JSON object.

format        the version, 1
signature     by symbol: kind, notation, article, visible indices, argument types, commutativity
edits         by pattern, a list of: edit, target count, step target count, applicable count
symbols       a list of: symbol, theorem count, indices in this list of co-occurring symbols
links         `UsageStatistics.symbol_edges`
vocabularies  `UsageStatistics.symbol_set_hashes`
customary     `Analogies.default_types`
"""

import json
import lzma
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from conjecture.errors import InputError
from conjecture.files import check_format_version, write_atomically
from conjecture.statements.edits.analogies import Analogies, Analogy, UsageStatistics
from conjecture.statements.edits.edit import format_edit, parse_edit
from conjecture.statements.edits.signature import SymbolDeclaration

FORMAT = 1
ANALOGIES_FILE = "analogies.json.xz"
MAX_BYTES = 1 << 29  # decompressed; six times what the MML needs
_KEYS = {"format", "signature", "edits", "symbols", "links", "vocabularies", "customary"}
_DECODING_ERRORS = (
    *(OSError, EOFError, lzma.LZMAError, RecursionError),
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError),
)


def _serialize_declaration(declaration: SymbolDeclaration) -> list[Any]:
    return [
        declaration.kind,
        declaration.notation,
        declaration.article,
        declaration.visible_indices,
        declaration.argument_types,
        declaration.is_commutative,
    ]


def _deserialize_declaration(row: list[Any]) -> SymbolDeclaration:
    kind, notation, article, visible_indices, argument_types, is_commutative = row
    return SymbolDeclaration(
        kind, notation, article, tuple(visible_indices), tuple(argument_types), is_commutative
    )


def write_analogies(path: Path, analogies: Analogies) -> None:
    usage = analogies.usage
    indices = {symbol: index for index, symbol in enumerate(sorted(usage.theorem_counts))}
    record = {
        "format": FORMAT,
        "signature": {
            symbol: _serialize_declaration(declaration)
            for symbol, declaration in analogies.signature.items()
        },
        "edits": {
            pattern: [(format_edit(analogy.edit), *analogy.counts) for analogy in ranked]
            for pattern, ranked in analogies.by_pattern.items()
        },
        "symbols": [
            (x, usage.theorem_counts[x], sorted(indices[other] for other in usage.cooccurrences[x]))
            for x in indices
        ],
        "links": sorted(usage.symbol_edges),
        "vocabularies": sorted(usage.symbol_set_hashes),
        "customary": analogies.default_types,
    }
    with write_atomically(path) as temporary_path:
        temporary_path.write_bytes(lzma.compress(json.dumps(record, indent=0).encode(), preset=2))


@contextmanager
def _convert_decoding_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DECODING_ERRORS:
        raise InputError(
            f"{path}: the file is missing or damaged. Run `build-pairs` again."
        ) from None


class _LazyAnalogies(Mapping[str, list[Analogy]]):
    """Parses a pattern's edits on first access, because one prompt needs few of the patterns."""

    def __init__(self, path: Path, rows_by_pattern: dict[str, list[Any]]) -> None:
        self._path = path
        self._rows_by_pattern = rows_by_pattern
        self._parsed: dict[str, list[Analogy]] = {}

    def __getitem__(self, pattern: str) -> list[Analogy]:
        if pattern not in self._parsed:
            rows = self._rows_by_pattern[pattern]
            with _convert_decoding_errors(self._path):
                self._parsed[pattern] = [
                    Analogy.from_counts(parse_edit(text), *counts) for text, *counts in rows
                ]
        return self._parsed[pattern]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows_by_pattern)

    def __len__(self) -> int:
        return len(self._rows_by_pattern)


def read_analogies(path: Path) -> Analogies:
    """Invert `write_analogies`. Raise InputError if `path` is damaged or has another format."""
    with _convert_decoding_errors(path):
        with lzma.open(path) as stream:
            content = stream.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise InputError(
                f"{path}: the decompressed size exceeds {MAX_BYTES >> 20} MiB. "
                "Run `build-pairs` on a smaller library."
            )
        record = json.loads(content)
        check_format_version(path, record, FORMAT)
        if unknown_keys := record.keys() - _KEYS:
            raise InputError(f"{path}: unknown key {min(unknown_keys)!r}. Run `build-pairs` again.")
        rows = record["symbols"]
        symbols = [symbol for symbol, _, _ in rows]
        usage = UsageStatistics(
            theorem_counts={symbol: count for symbol, count, _ in rows},
            cooccurrences={symbol: {symbols[i] for i in indices} for symbol, _, indices in rows},
            symbol_edges=set(map(tuple, record["links"])),
            symbol_set_hashes=set(record["vocabularies"]),
        )
        return Analogies(
            signature={x: _deserialize_declaration(row) for x, row in record["signature"].items()},
            by_pattern=_LazyAnalogies(path, dict(record["edits"])),
            usage=usage,
            default_types=record["customary"],
        )
