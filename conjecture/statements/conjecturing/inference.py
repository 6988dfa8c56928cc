"""The `model` proposer: beam search over the items of each statement's shortlist."""

from collections.abc import Sequence
from pathlib import Path

from conjecture.errors import InputError
from conjecture.model.beam import beam_search
from conjecture.model.checkpoint import load_model
from conjecture.model.threads import use_thread_count
from conjecture.statements.conjecturing import features
from conjecture.statements.conjecturing.shortlist import ShortlistItem
from conjecture.statements.conjecturing.tokenizer import Tokenizer
from conjecture.statements.edits.analogies import Analogies
from conjecture.statements.edits.edit import Edit, combine_edits
from conjecture.statements.edits.prefix_form import PrefixForm


class ModelProposer:
    def __init__(self, model_directory: Path, analogies: Analogies) -> None:
        self.model = load_model(model_directory)
        if self.model.signature != features.SIGNATURE:
            raise InputError(
                f"{model_directory}: the model's input and output formats differ from this "
                "release's. Train it again."
            )
        self.analogies = analogies
        self.tokenizer = Tokenizer.load(model_directory, analogies.usage.theorem_counts)

    def propose_edits(
        self, forms: Sequence[PrefixForm], shortlists: Sequence[list[ShortlistItem]], beam: int
    ) -> list[dict[Edit, float]]:
        """Return up to `beam` edits of each of `forms`, by descending log-probability, with it."""
        sources = [
            features.encode_source(form, items, self.analogies, self.tokenizer.encode(form))
            for form, items in zip(forms, shortlists, strict=True)
        ]
        with use_thread_count(1):  # the model is too small to gain from more
            beams = beam_search(self.model, sources, features.compute_token_mask, beam)
        results: list[dict[Edit, float]] = [{} for _ in forms]
        for items, hypotheses, result in zip(shortlists, beams, results, strict=True):
            for hypothesis in hypotheses:
                if edit := combine_edits(items[x - 1].candidate.edit for x in hypothesis.tokens):
                    result.setdefault(edit, hypothesis.score)
        return results
