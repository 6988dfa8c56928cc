"""BLEU and self-BLEU of proposals against held-out theorems, on space-separated prefix tokens."""

from collections.abc import Sequence
from random import Random
from statistics import fmean

from sacrebleu.metrics import BLEU

from conjecture.statements.edits.corpus import RANDOM_SPLIT, TRAINING_SPLIT, Statement

PROPOSALS_PER_PROMPT = 10


def sample_test_pairs(
    statements: Sequence[Statement], max_count: int
) -> list[tuple[Statement, Statement]]:
    """Return (prompt, reference) pairs for a fixed sample of the randomly held-out `statements`.

    The prompt is the training statement whose symbols are most similar to the reference's.
    """
    training = [x for x in statements if x.split == TRAINING_SPLIT]
    held_out = [x for x in statements if x.split == RANDOM_SPLIT]
    references = Random(0).sample(held_out, min(max_count, len(held_out)))
    return [(_find_nearest(reference, training), reference) for reference in references]


def _find_nearest(reference: Statement, training: Sequence[Statement]) -> Statement:
    symbols = reference.form.symbols

    def compute_jaccard_index(statement: Statement) -> float:
        shared_count = len(symbols & statement.form.symbols)
        return shared_count / (len(symbols) + len(statement.form.symbols) - shared_count)

    overlapping = (x for x in training if not symbols.isdisjoint(x.form.symbols))
    return max(overlapping, key=compute_jaccard_index, default=training[0])


def _create_metric() -> BLEU:
    return BLEU(tokenize="none", effective_order=True, force=True)


def compute_bleu(
    proposal_lists: Sequence[Sequence[str]], references: Sequence[str]
) -> float | None:
    """Return the corpus BLEU, 0 to 100, of each list's first proposal. None without references."""
    if not references:
        return None
    hypotheses = [proposals[0] if proposals else "" for proposals in proposal_lists]
    return _create_metric().corpus_score(hypotheses, [references]).score


def compute_self_bleu(proposal_lists: Sequence[Sequence[str]]) -> float | None:
    """Return the mean BLEU of each proposal against the rest of its list: lower is more diverse.

    The result is None if no list has two proposals.
    """
    metric = _create_metric()
    scores = [
        metric.sentence_score(proposal, [*proposals[:index], *proposals[index + 1 :]]).score
        for proposals in proposal_lists
        if len(proposals) > 1
        for index, proposal in enumerate(proposals)
    ]
    return fmean(scores) if scores else None
