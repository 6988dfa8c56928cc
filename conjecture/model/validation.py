"""Metrics of a model on its task's validation examples."""

from typing import Any

from conjecture.model.beam import beam_search
from conjecture.model.greedy import decode_greedy, decode_teacher_forced
from conjecture.model.task import ArrayTask, Task, TokenIds
from conjecture.model.transformer import Transformer

VALIDATION_BEAM_SIZE = 10


def compute_accuracy(model: Transformer, task: Task) -> float:
    """Return the fraction of the validation examples of `task` that beam search solves."""
    examples = task.get_validation_examples()
    sources = [example.source for example in examples]
    beams = beam_search(model, sources, task.compute_token_mask, VALIDATION_BEAM_SIZE)
    return sum(map(task.is_correct, examples, beams, strict=True)) / len(examples)


def _compute_array_metrics(model: Transformer, task: ArrayTask) -> dict[str, Any]:
    """Return the metrics of `task`, and `validation_loss`, the cross-entropy per target token."""
    losses = {}

    def predict(sources: TokenIds, targets: TokenIds, is_greedy: bool = False) -> TokenIds:
        forced_ids, summed_loss = decode_teacher_forced(model, sources, targets)
        losses["validation_loss"] = summed_loss / (int((targets >= 0).sum()) + len(targets))
        return decode_greedy(model, sources, targets.shape[1] + 1) if is_greedy else forced_ids

    return task.compute_metrics(predict) | losses


def compute_validation_metrics(model: Transformer, task: Task | ArrayTask) -> dict[str, Any]:
    """Return `accuracy`, and any other metrics that `task` defines."""
    if isinstance(task, ArrayTask):
        return _compute_array_metrics(model, task)
    return {"accuracy": compute_accuracy(model, task)}
