"""Corpora from a symbol: a coefficient from its word or its parents, or whether it is zero."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from conjecture.arithmetic.amplitudes import reader, words
from conjecture.arithmetic.amplitudes.symbol import Symbol, lookup_parent_coefficients, slice_chunks
from conjecture.arithmetic.amplitudes.words import Int64Array
from conjecture.arithmetic.config import AMPLITUDES, SymbolConfig, TaskConfig
from conjecture.arithmetic.data import sampling
from conjecture.arithmetic.data.codecs import (
    MAX_VOCABULARY,
    Codec,
    Encoding,
    ExampleBatch,
    Int2IntEncoding,
    LabelEncoding,
    OpaqueEncoding,
    SignLastEncoding,
    StepEncoding,
    TableEncoding,
)
from conjecture.arithmetic.data.corpus import Corpus, write_corpus
from conjecture.arithmetic.data.sampling import TEST, TRAIN, VALID
from conjecture.arithmetic.data.steps import encode_steps
from conjecture.arithmetic.data.token_cache import ProgressCallback
from conjecture.errors import InputError
from conjecture.model.task import TokenIds

_COEFFICIENT_ENCODINGS = {"first": Int2IntEncoding(1000), "last": SignLastEncoding(1000)}
_MAX_VALIDATION_SIZE = 2000  # examples, or a quarter of the test if that is fewer
_COMMON_OPTIONS = ("experiment", "loop", "test_share")
_WORD_OPTIONS = (*_COMMON_OPTIONS, "split", "compression", "endings", "encoding")
_PARENT_TRANSFORMS: dict[str, Callable[[Int64Array], Int64Array]] = {
    "plain": lambda coefficients: coefficients,
    "shuffled": np.sort,  # a shuffled list carries the same information as a sorted one
    "sorted": np.sort,
    "signs": np.sign,
    "magnitudes": np.abs,
}


@dataclass(frozen=True)
class _Examples:
    """One example per word. Examples with the same entry in `groups` share a split."""

    words: Int64Array
    outputs: Int64Array
    groups: np.ndarray
    codec: Codec
    encode_sources: Callable[[Int64Array], TokenIds]
    metadata: dict[str, Any] = field(default_factory=dict)


def _build_coefficient_encoding(symbol: Symbol, config: SymbolConfig) -> Encoding:
    if config.sign == "joined":
        return TableEncoding(tuple(np.unique(symbol.coefficients).tolist()))
    return _COEFFICIENT_ENCODINGS[config.sign]


def _select_endings(
    symbol: Symbol, config: SymbolConfig, octuples: Sequence[str] | None
) -> Sequence[str]:
    """Return the endings that the experiment keeps, or none if it keeps every word."""
    compression = symbol.compression if config.compression == "none" else config.compression
    if symbol.compression not in ("none", compression):
        raise InputError(
            f"the file has only {symbol.compression} endings. Leave out --compression."
        )
    if (compression == "octuple") != bool(octuples):
        raise InputError("--compression octuple and --endings go together. Give both or neither.")
    endings = {"none": (), "quad": words.QUAD_ENDINGS, "octuple": octuples or ()}[compression]
    if endings and len(endings[0]) > symbol.word_length:
        raise InputError(
            f"loop {symbol.loop} is too short for {compression} endings. Use a higher one."
        )
    return endings


def _build_word_examples(
    symbol: Symbol, config: SymbolConfig, endings: Sequence[str], rng: np.random.Generator
) -> _Examples:
    """Build examples whose source is the word.

    As in the published files, a compressed word is the token of its ending followed by its stem.
    """
    selection = words.find_ending_indices(symbol.words, endings) >= 0 if endings else slice(None)
    codes = symbol.words[selection]
    outputs = symbol.coefficients[selection]
    stem_length = symbol.word_length - (len(endings[0]) if endings else 0)
    ending_tokens = "abcdefgh" if len(endings) == 8 else [f"v{n:02}" for n in range(len(endings))]
    alphabet = OpaqueEncoding(tuple(dict.fromkeys([*words.LETTERS, *ending_tokens])))
    codec = Codec(alphabet, _build_coefficient_encoding(symbol, config))
    metadata = dict[str, Any]()
    if config.experiment == "zeros":
        codes = rng.permutation(codes[outputs != 0])
        word_set = words.WordSet(
            symbol.word_length, endings or words.LETTERS, config.negatives == "hard"
        )
        zeros = _sample_zero_words(symbol, word_set, len(codes), rng)
        codes = np.concatenate([codes[: len(zeros)], zeros])
        outputs = np.repeat([1, 0], len(zeros))
        codec = Codec(alphabet, LabelEncoding(0, 2))
        metadata = {"negatives": config.negatives}

    def encode_sources(selected: Int64Array) -> TokenIds:
        ids = words.split_letters(selected, symbol.word_length)[:, :stem_length] + 1
        if not endings:
            return ids
        ending_ids = np.array([alphabet.token_ids[name] for name in ending_tokens])
        return np.column_stack([ending_ids[words.find_ending_indices(selected, endings)], ids])

    groups = (
        words.compute_orbit_representatives(codes, symbol.word_length)
        if config.split == "orbit"
        else codes
    )
    metadata |= {"held_out": f"by {config.split}", "endings": len(endings) or "all"}
    return _Examples(codes, outputs, groups, codec, encode_sources, metadata)


def _convert_to_steps(examples: _Examples, word_length: int) -> _Examples:
    """Return one of `examples` per orbit, with its word in step tokens."""
    is_representative = examples.words == examples.groups
    representatives = examples.words[is_representative]
    return _Examples(
        representatives,
        examples.outputs[is_representative],
        representatives,
        replace(examples.codec, source=StepEncoding(word_length=word_length)),
        lambda selected: encode_steps(words.split_letters(selected, word_length)),
        examples.metadata | {"encoding": "steps"},
    )


def _sample_zero_words(
    symbol: Symbol, word_set: words.WordSet, count: int, rng: np.random.Generator
) -> Int64Array:
    """Sample at most `count` distinct words of `word_set` whose coefficient is 0."""
    ranks = rng.choice(len(word_set), min(len(word_set), count + len(symbol)), replace=False)
    candidates = (word_set.unrank_words(ranks[chunk]) for chunk in slice_chunks(len(ranks)))
    return np.concatenate([ranks[:0], *(chunk[symbol[chunk] == 0] for chunk in candidates)])[:count]


def _build_parent_examples(
    symbol: Symbol, lower: Symbol, config: SymbolConfig, rng: np.random.Generator
) -> _Examples:
    """Build one example per distinct list of parents and coefficient. A parent is one token."""
    transform = _PARENT_TRANSFORMS[config.parents]
    values = np.unique(transform(np.append(lower.coefficients, 0)))
    if len(values) > MAX_VOCABULARY:
        raise InputError(f"loop {lower.loop} has over {MAX_VOCABULARY:,} values. Use a lower loop.")

    def get_parents(selected: Int64Array) -> Int64Array:
        return transform(lookup_parent_coefficients(selected, lower, config.distance))

    def encode_sources(selected: Int64Array) -> TokenIds:
        ids = np.searchsorted(values, get_parents(selected)) + 1
        return rng.permuted(ids, axis=1) if config.parents == "shuffled" else ids

    parent_hashes = np.concatenate(
        [
            sampling.hash_rows(get_parents(symbol.words[chunk]))
            for chunk in slice_chunks(len(symbol))
        ]
    )
    example_hashes = parent_hashes + symbol.coefficients.astype(np.uint64)
    _, distinct = np.unique(example_hashes, return_index=True)
    parent_hashes = parent_hashes[distinct]
    codec = Codec(
        OpaqueEncoding(tuple(map(str, values))), _build_coefficient_encoding(symbol, config)
    )
    metadata: dict[str, Any] = {"held_out": "by list of parents", "parents": config.parents}
    metadata |= {
        "distance": config.distance or "any",
        "ceiling": len(np.unique(parent_hashes)) / len(parent_hashes),
    }
    return _Examples(
        symbol.words[distinct],
        symbol.coefficients[distinct],
        parent_hashes,
        codec,
        encode_sources,
        metadata,
    )


def _split_groups(
    groups: np.ndarray, test_fraction: float, rng: np.random.Generator
) -> dict[str, Int64Array]:
    """Return the shuffled row indices of each split, keeping each of `groups` in one split."""
    distinct, group_indices = np.unique(groups, return_inverse=True)
    test_count = max(1, round(test_fraction * len(distinct)))
    valid_count = max(
        1, min(test_count // 4, _MAX_VALIDATION_SIZE * len(distinct) // max(len(groups), 1))
    )
    if test_count + valid_count >= len(distinct):
        raise InputError(
            f"there are only {len(distinct)} groups of examples, too few to hold some out. Use a "
            "higher loop, or a lower --test-share."
        )
    rows = rng.permutation(len(groups))
    split_indices = np.digitize(
        rng.permutation(len(distinct))[group_indices[rows]], [test_count, test_count + valid_count]
    )
    return {name: rows[split_indices == n] for n, name in ((2, TRAIN), (1, VALID), (0, TEST))}


def _build_examples(path: Path, config: SymbolConfig, rng: np.random.Generator) -> _Examples:
    description = f"--experiment {config.experiment}"
    names: tuple[str, ...]
    if config.experiment == "parents":
        names = (*_COMMON_OPTIONS, "lower", "distance", "parents", "sign")
    else:
        names = (*_WORD_OPTIONS, "negatives" if config.experiment == "zeros" else "sign")
    config.check_applicable(names, description)
    octuples = reader.read_endings(Path(config.endings)) if config.endings else None
    symbols = reader.read_symbols(path, octuples)
    symbol = reader.select_loop(symbols, config.loop, path)
    if config.experiment != "parents":
        endings = _select_endings(symbol, config, octuples)
        if endings and config.encoding == "steps":
            raise InputError("--encoding steps needs an uncompressed symbol. Use letters.")
        examples = _build_word_examples(symbol, config, endings, rng)
        if config.encoding == "steps":
            examples = _convert_to_steps(examples, symbol.word_length)
    else:
        lower_path = Path(config.lower or path)
        lower_symbols = reader.read_symbols(lower_path) if config.lower else symbols
        if symbol.loop - 1 not in lower_symbols:
            raise InputError(
                f"{lower_path}: there is no loop {symbol.loop - 1}. Name its file as --lower."
            )
        examples = _build_parent_examples(
            symbol,
            reader.require_uncompressed(lower_symbols[symbol.loop - 1], lower_path),
            config,
            rng,
        )
    return replace(
        examples,
        metadata={"experiment": config.experiment, "loop": symbol.loop} | examples.metadata,
    )


def build_experiment(
    path: Path,
    config: SymbolConfig,
    count: int | None,
    seed: int,
    output_directory: Path,
    report: ProgressCallback,
) -> dict[str, Any]:
    """Write a corpus from the symbol in `path`, with at most `count` training examples."""
    report(f"reading {path}")
    rng = np.random.default_rng(seed)
    examples = _build_examples(path, config, rng)
    rows = _split_groups(examples.groups, config.test_share, rng)
    rows[TRAIN] = rows[TRAIN][:count]

    def encode_batches(selected: Int64Array) -> Iterator[ExampleBatch]:
        for chunk in (selected[chunk] for chunk in slice_chunks(len(selected))):
            targets = examples.codec.target.encode(examples.outputs[chunk, None])
            yield ExampleBatch(examples.encode_sources(examples.words[chunk]), targets)

    corpus = Corpus(AMPLITUDES, TaskConfig(), examples.codec, examples.metadata)
    return write_corpus(
        output_directory,
        corpus,
        {name: encode_batches(selected) for name, selected in rows.items()},
        report,
    )
