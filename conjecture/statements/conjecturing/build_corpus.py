"""`conjecture build-pairs LIBRARY`: split the theorems, then pair and mine the training split."""

import heapq
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from conjecture.errors import InputError
from conjecture.model.corpus import METADATA_FILE, write_corpus_metadata
from conjecture.outputs import stage_directory
from conjecture.statements.conjecturing.config import TASK, PairingMethod, SplitConfig
from conjecture.statements.conjecturing.results import read_proved_conjectures
from conjecture.statements.conjecturing.splitting import split_facts
from conjecture.statements.conjecturing.tokenizer import TOKENIZER_FILE, train_tokenizer
from conjecture.statements.core.library import Library
from conjecture.statements.edits import corpus
from conjecture.statements.edits.analogies import Analogies, mine_analogies
from conjecture.statements.edits.analogy_file import ANALOGIES_FILE, write_analogies
from conjecture.statements.edits.formatting import describe_edit
from conjecture.statements.edits.mining import mine_translations
from conjecture.statements.edits.pairing import get_pair_level, pair_by_patterns
from conjecture.statements.edits.signature import build_signature
from conjecture.statements.embeddings.nearest_pairs import pair_by_closeness
from conjecture.statements.loading import disable_garbage_collection, load_library

_SUMMARY_ANALOGY_COUNT = 10


def mine_library(library: Library) -> Analogies:
    """Return the analogies of all theorems of `library`, without writing a corpus."""
    with disable_garbage_collection():
        statements = split_facts(library, list(library.theorems()), SplitConfig())
        forms = [statement.form for statement in statements]
        signature = build_signature(library)
        translations = mine_translations(forms, pair_by_patterns(forms, signature), signature)
        return mine_analogies(forms, translations, signature)


def build_corpus(
    source: str | Path,
    conjectures_path: Path | None,
    output_directory: Path,
    config: SplitConfig,
    report: Callable[[str], None],
) -> dict[str, Any]:
    """Write a corpus for the library `source`, and return the content of its `corpus.json`.

    The proved conjectures in `conjectures_path`, an output of `generate`, join the training split.
    """
    report("loading the library")
    library = load_library(source)
    conjectures = read_proved_conjectures(conjectures_path, library) if conjectures_path else []
    staging = stage_directory(output_directory, METADATA_FILE, (ANALOGIES_FILE, TOKENIZER_FILE))
    with disable_garbage_collection(), staging as directory:
        report("splitting")
        statements = split_facts(library, [*library.theorems(), *conjectures], config)
        training = [x for x in statements if x.split == corpus.TRAINING_SPLIT]
        if len(training) < 2:
            raise InputError(
                f"{library.tables.title}: pairing needs at least 2 training theorems, got "
                f"{len(training)}. Give a larger library, or lower --hold-out."
            )

        report(f"pairing {len(training):,} statements")
        forms = [statement.form for statement in training]
        signature = build_signature(library)
        if config.pairing == PairingMethod.CLOSENESS:
            pairing = pair_by_closeness(forms, signature, config.seed)
        else:
            pairing = pair_by_patterns(forms, signature)
        report(f"aligning the nearest of {2 * len(pairing.pairs):,} pairs")
        translations = mine_translations(forms, pairing, signature)
        report(f"mining {len(translations):,} edits")
        analogies = mine_analogies(forms, translations, signature)

        report("writing")
        write_analogies(directory / ANALOGIES_FILE, analogies)
        tokenizer_model = train_tokenizer(forms, analogies.usage.theorem_counts)
        (directory / TOKENIZER_FILE).write_bytes(tokenizer_model)
        corpus.write_statements(directory, statements)
        corpus.write_pairs(directory, training, pairing, translations)
        level_counts = Counter(map(get_pair_level, pairing.pairs.values()))
        summary = corpus.CorpusSummary(
            corpus_digest=corpus.compute_corpus_digest(directory),
            library_fingerprint=corpus.compute_library_fingerprint(library),
            statement_counts=Counter(statement.split for statement in statements),
            conjecture_count=sum(x.article == corpus.CONJECTURE_ARTICLE for x in training),
            paired_count=len({index for pair in pairing.pairs for index in pair}),
            pattern_counts=pairing.pattern_counts,
            pair_counts={level: 2 * count for level, count in level_counts.items()},
            edit_count=len(translations),
            frequent_analogies=_describe_frequent_analogies(analogies, library),
        )
        return write_corpus_metadata(directory, {"task": TASK, **summary.to_json()}, corpus.FORMAT)


def _describe_frequent_analogies(analogies: Analogies, library: Library) -> list[str]:
    """Overloads can give several edits one description; only the most frequent one is listed."""
    all_analogies = (analogy for ranked in analogies.by_pattern.values() for analogy in ranked)
    frequent = heapq.nlargest(
        5 * _SUMMARY_ANALOGY_COUNT, all_analogies, key=lambda analogy: analogy.target_count
    )
    counts: dict[str, int] = {}
    for analogy in frequent:
        counts.setdefault(describe_edit(analogy.edit, library), analogy.target_count)
    return [f"{count} times {text}" for text, count in counts.items()][:_SUMMARY_ANALOGY_COUNT]
