"""`relations` and `complete`: checking and completing the symbol of a scattering amplitude."""

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from conjecture.api.options import Option
from conjecture.errors import InputError
from conjecture.files import write_atomically
from conjecture.outputs import check_replaceable

Model = Annotated[str | Path | None, Option("A model that predicts coefficients from words.")]
Loop = Annotated[int | None, Option("Loop order [default: the highest in the file].")]


def relations(file: str | Path, *, model: Model = None, loop: Loop = None) -> dict[str, list[int]]:
    """Return [instances that hold, all instances] for each family of relations in `file`.

    With a `model`, its predictions replace the coefficients, and only the instances that contain
    a held-out word are counted.
    """
    from conjecture.arithmetic.amplitudes import reader
    from conjecture.arithmetic.amplitudes.relations import check_relations

    symbol = reader.require_uncompressed(
        reader.select_loop(reader.read_symbols(Path(file)), loop, file), file
    )
    if not model:
        return check_relations(symbol.__getitem__, symbol.words, symbol.word_length)

    from conjecture.arithmetic.amplitudes.predictor import CoefficientPredictor

    return CoefficientPredictor.load(Path(model), symbol.loop).check_relations(symbol)


def _has_lines(path: Path, expected_lines: Iterable[str]) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        return all(
            actual == expected for actual, expected in itertools.zip_longest(file, expected_lines)
        )


def complete(
    file: str | Path,
    *,
    out: Annotated[str | Path, Option("The table to write.")],
    model: Model = None,
    loop: Loop = None,
) -> dict[str, Any]:
    """Write to `out` every coefficient that follows from those in `file`, and count their sources.

    An unlisted word is unknown, so both `file` and `out` list their zeros. A `model` predicts the
    remaining coefficients, and the key `rules` then counts the relations that they satisfy.
    """
    from conjecture.arithmetic.amplitudes import reader
    from conjecture.arithmetic.amplitudes.completion import complete_symbol
    from conjecture.arithmetic.amplitudes.relations import check_relations

    if Path(out).suffix.lower() in (".gz", ".xz") or Path(out).resolve() == Path(file).resolve():
        raise InputError(f"{out}: this is the input, or names an archive. Give a new .tsv file.")
    partial_symbol = reader.select_loop(reader.read_symbols(Path(file)), loop, file)
    predictor = None
    if model:
        from conjecture.arithmetic.amplitudes.predictor import CoefficientPredictor

        predictor = CoefficientPredictor.load(Path(model), partial_symbol.loop)
    symbol, predicted_words, counts = complete_symbol(partial_symbol, predictor, file)

    def is_completion(path: Path) -> bool:
        """Return whether `path` holds this completion, with or without the predictions."""
        if _has_lines(path, symbol.format_lines()):
            return True
        return bool(predictor) and _has_lines(
            path, complete_symbol(partial_symbol, None, file)[0].format_lines()
        )

    check_replaceable(Path(out), is_completion)
    with (
        write_atomically(Path(out)) as temporary_path,
        temporary_path.open("w", encoding="utf-8") as table,
    ):
        table.writelines(symbol.format_lines())
    rules = (
        {"rules": check_relations(symbol.__getitem__, predicted_words, symbol.word_length)}
        if len(predicted_words)
        else {}
    )
    return {"loop": symbol.loop, **counts, **rules}
