"""The training task: select the shortlist items that turn a statement into another theorem."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from conjecture.cache import load_or_compute_arrays
from conjecture.errors import InputError
from conjecture.files import write_atomically
from conjecture.model.checkpoint import CHECKPOINT_FILE
from conjecture.model.config import TrainConfig
from conjecture.model.corpus import read_corpus_metadata
from conjecture.model.task import Example, Hypothesis, TokenIds
from conjecture.outputs import check_copyable
from conjecture.statements.conjecturing import features
from conjecture.statements.conjecturing.model_directory import CORPUS_ARTIFACTS
from conjecture.statements.conjecturing.tokenizer import Tokenizer
from conjecture.statements.conjecturing.training_examples import generate_training_examples
from conjecture.statements.edits import corpus
from conjecture.statements.edits.analogy_file import ANALOGIES_FILE, read_analogies
from conjecture.statements.loading import disable_garbage_collection

EXAMPLES_FORMAT = 1  # of the cached examples; it changes with the shortlist or the features
DEFAULT_WIDTH = 64
DEFAULT_LAYER_COUNT = 2
MAX_BATCH_SIZE = 128
EPOCH_COUNT = 4  # the model overfits with more
_VALIDATION_STRIDE = 20  # every 20th target is for validation


class StatementTask:
    """The examples of the corpus in `corpus_directory`. They are computed once, then cached."""

    def __init__(
        self, corpus_directory: Path, report: Callable[[str], None] = lambda _: None
    ) -> None:
        read_corpus_metadata(corpus_directory, corpus.FORMAT)
        corpus_digest = corpus.compute_corpus_digest(corpus_directory)
        self.corpus_directory = corpus_directory
        self.signature = features.SIGNATURE
        self.compute_token_mask = features.compute_token_mask
        self.settings: Mapping[str, Any] = {
            "corpus": corpus_digest,
            "examples_format": EXAMPLES_FORMAT,
        }
        arrays = load_or_compute_arrays(
            f"lessons/{corpus_digest}-{EXAMPLES_FORMAT}", lambda: self._encode_examples(report)
        )
        examples = [
            Example(source[source[:, 0] >= 0], selection[selection > 0].tolist())
            for source, selection in zip(arrays["sources"], arrays["chosen"], strict=True)
        ]
        targets = arrays["targets"]
        has_enough_targets = len(set(targets.tolist())) >= 5 * _VALIDATION_STRIDE
        is_validation = (targets % _VALIDATION_STRIDE == 0) & has_enough_targets
        self.training_examples = [examples[index] for index in np.flatnonzero(~is_validation)]
        self.validation_examples = [examples[index] for index in np.flatnonzero(is_validation)]
        weights = 1 / np.bincount(targets)[targets[~is_validation]] ** 0.5
        self._sampling_probabilities = weights / weights.sum()

    @disable_garbage_collection()
    def _encode_examples(self, report: Callable[[str], None]) -> dict[str, TokenIds]:
        """Return the sources padded with -1, the item numbers padded with 0, and target indices."""
        directory = self.corpus_directory
        analogies = read_analogies(directory / ANALOGIES_FILE)
        tokenizer = Tokenizer.load(directory, analogies.usage.theorem_counts)
        statements = corpus.read_statements(directory)
        training = [x for x in statements if x.split == corpus.TRAINING_SPLIT]
        translations = corpus.read_translations(directory, training)
        sources, selections, targets = [], [], []
        for example in generate_training_examples(training, translations, analogies.signature):
            form = training[example.source].form
            piece_ids = tokenizer.encode(form)
            source = features.encode_source(form, example.items, example.analogies, piece_ids)
            padding = ((0, self.signature.max_source_length - len(source)), (0, 0))
            sources.append(np.pad(source.astype(np.int16), padding, constant_values=-1))
            numbers = [index + 1 for index in example.selected_indices]
            selections.append(numbers + [0] * (features.MAX_SELECTED_ITEMS - len(numbers)))
            targets.append(example.target)
            report(f"{len(targets):,} examples made")
        if not targets:
            raise InputError(
                f"{directory}: no analogy occurs twice, so there are no training examples. "
                "Add theorems, or use `generate --proposers solvers`, which needs no training."
            )
        return {
            "sources": np.array(sources),
            "chosen": np.array(selections),
            "targets": np.array(targets),
        }

    def apply_defaults(self, config: TrainConfig) -> TrainConfig:
        """Fill the unset fields of `config` from the example count. Time is only an upper limit."""
        example_count = len(self.training_examples)
        return replace(
            config,
            examples=config.examples or EPOCH_COUNT * example_count,
            width=config.width or DEFAULT_WIDTH,
            layers=config.layers or DEFAULT_LAYER_COUNT,
            batch=config.batch or min(MAX_BATCH_SIZE, 16 + example_count // 100),
        )

    def check_output_directory(self, output_directory: Path) -> None:
        """Raise InputError if a corpus artifact would overwrite a file of no resumable run."""
        if not (output_directory / CHECKPOINT_FILE).exists():
            for name in CORPUS_ARTIFACTS:
                check_copyable(self.corpus_directory / name, output_directory / name)

    def copy_artifacts(self, output_directory: Path) -> None:
        """Copy the corpus files that `generate` needs into `output_directory`."""
        if output_directory.resolve() != self.corpus_directory.resolve():
            for name in CORPUS_ARTIFACTS:
                with write_atomically(output_directory / name) as temporary_path:
                    temporary_path.write_bytes((self.corpus_directory / name).read_bytes())

    def sample_examples(self, rng: np.random.Generator, count: int) -> list[Example]:
        indices = rng.choice(len(self.training_examples), count, p=self._sampling_probabilities)
        return [self.training_examples[index] for index in indices]

    def get_validation_examples(self) -> list[Example]:
        """Return the validation examples, or the training ones if the corpus is too small."""
        return self.validation_examples or self.training_examples

    def is_correct(self, example: Example, hypotheses: Sequence[Hypothesis]) -> bool:
        """Return whether any of `hypotheses` is the target, as `generate` uses the whole beam."""
        return tuple(example.target) in [hypothesis.tokens for hypothesis in hypotheses]
