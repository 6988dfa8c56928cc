"""The evaluation at the end of an epoch, with the metric keys and log lines of Int2Int."""

from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from conjecture.arithmetic.data.codecs import Codec, ExampleBatch
from conjecture.arithmetic.int2int.flags import FILE_OPERATION
from conjecture.arithmetic.int2int.log import RunLog
from conjecture.arithmetic.training.analysis import ScoredBatch, tabulate_accuracy
from conjecture.arithmetic.training.evaluation import is_correct_in_beam
from conjecture.arithmetic.training.predictor import check_lengths, decode_beams
from conjecture.files import write_text
from conjecture.model.greedy import decode_teacher_forced
from conjecture.model.task import TokenIds
from conjecture.model.transformer import Transformer

_CAPPED_CLASS_OPERATIONS = ("gcd", "modular_add", "modular_mul")
# Each maps the first output integer and --max_class to a class. Other operations have class 0.
_CLASSIFIERS: dict[str, Callable[[int, int], int]] = {
    **dict.fromkeys(_CAPPED_CLASS_OPERATIONS, min),
    **dict.fromkeys(("fraction_compare", "matrix_rank"), lambda value, _: value),
    **dict.fromkeys(
        (FILE_OPERATION, "moebius", "squarefree"), lambda value, max_class: value % max_class
    ),
}
_TOLERANCES = {"fraction_determinant": {"d1": 10**6, "d2": 10**4}}
_MIN_PAIR_COUNT = 10  # occurrences for a (target, prediction) pair to be logged


def _classify_examples(
    scored: ScoredBatch, operation: str, flags: Namespace
) -> list[tuple[int, int]]:
    """Return (length, class) per example. The length is 0 without `--class_by_length`.

    The length is the decimal exponent of the largest operand.
    """
    classify = _CLASSIFIERS.get(operation, lambda *_: 0)
    values = [classify(row[0], flags.max_class) if row else 0 for row in scored.targets]
    if not (flags.class_by_length and operation in _CAPPED_CLASS_OPERATIONS):
        return [(0, value) for value in values]
    lengths = (len(str(max(map(abs, row or (0,))))) - 1 for row in scored.inputs)
    return list(zip(lengths, values, strict=True))


def _format_predictions(
    scored: ScoredBatch, beams: list[TokenIds], lists_whole_beam: bool
) -> Iterator[str]:
    """Yield Int2Int's verbose record of each example.

    Unless `lists_whole_beam`, a correct top hypothesis is listed alone.
    """
    source = scored.codec.source
    target = scored.codec.target
    rows = (
        source.format_tokens(scored.batch.sources),
        target.format_tokens(scored.batch.targets),
    )
    for index, (source_text, expected, *predicted) in enumerate(
        zip(*rows, *map(target.format_tokens, beams), strict=True)
    ):
        listed = predicted if lists_whole_beam or predicted[0] != expected else predicted[:1]
        lines = "".join(f"{int(text == expected)} {text}\n" for text in listed)
        correct_count = sum(text == expected for text in listed)
        header = f"Equation {index} ({correct_count}/{len(listed)})"
        yield f"{header}\nsrc={source_text}\ntgt={expected}\n{lines}\n"


def evaluate_split(
    model: Transformer,
    codec: Codec,
    operation: str,
    split: str,
    batch: ExampleBatch,
    epoch: int,
    flags: Namespace,
    log: RunLog,
) -> dict[str, float]:
    """Score `model` on `batch`, log the results, and return them under Int2Int's keys.

    `acc` and `perfect` score the top hypothesis; `beam_acc` counts a match anywhere in the beam.
    """
    check_lengths(model, batch.sources, batch.targets)
    beam_size = flags.beam_size if flags.beam_eval else 1
    total = len(batch)
    max_length = min(flags.max_output_len, batch.targets.shape[1] + 2)
    forced_ids, loss = decode_teacher_forced(model, batch.sources, batch.targets)
    beams = [forced_ids[:, :max_length]]
    # Teacher forcing decides correctness. Decode only if the wrong predictions are needed too.
    if beam_size > 1 or flags.eval_verbose or flags.export_pred or operation in _TOLERANCES:
        beams = decode_beams(model, batch.sources, beam_size, max_length, flags.beam_length_penalty)
    scored = ScoredBatch(codec, batch, beams[0])
    correct_masks = {"acc": scored.is_correct}
    if flags.beam_eval:
        correct_masks["beam_acc"] = is_correct_in_beam(scored, beams)
    scores = {"xe_loss": loss / total}
    classes = _classify_examples(scored, operation, flags)
    for key, is_correct in correct_masks.items():
        correct_count = int(is_correct.sum())
        scores[key] = scores["correct"] = 100 * correct_count / total
        scores.setdefault("perfect", scores[key])
        for name in ("d1", "d2", "d3"):
            tolerance = _TOLERANCES.get(operation, {}).get(name, 0)
            is_near = (
                _is_within_tolerance(scored, tolerance) | is_correct if tolerance else is_correct
            )
            scores[f"{key}_{name}"] = 100 * int(is_near.sum()) / total
        claim = "were evaluated correctly" if key == "acc" else f"had the answer among {beam_size}"
        log(f"{correct_count}/{total} ({scores[key]}%) equations {claim}.")
        for (length, value), (class_correct_count, count) in sorted(
            tabulate_accuracy(classes, is_correct).items()
        ):
            name = f"{length}-{value}" if length else str(value)
            scores[f"{key}_{name}"] = 100 * class_correct_count / count
            if class_correct_count and key == "acc":
                log(
                    f"{name}: {class_correct_count} / {count} "
                    f"({100 * class_correct_count / count:.2f}%)"
                )
    if flags.export_pred:
        _log_confusion_counts(scored, split, log)
    if flags.eval_verbose:
        text = "".join(_format_predictions(scored, beams, flags.eval_verbose > 1))
        prefix = "eval.beam" if flags.beam_eval else "eval"
        write_text(path := Path(flags.dump_path) / f"{prefix}.{split}.arithmetic.{epoch}", text)
        log(text if flags.eval_verbose_print else f"Evaluation results written in {path}")
    return {f"{split}_arithmetic_{key}": value for key, value in scores.items()}


def _is_within_tolerance(scored: ScoredBatch, tolerance: int) -> np.ndarray:
    rows = zip(scored.predictions, scored.targets, strict=True)
    return np.array([bool(p and t and abs(p[0] - t[0]) < tolerance) for p, t in rows])


def _log_confusion_counts(scored: ScoredBatch, split: str, log: RunLog) -> None:
    pair_counts = Counter(zip(scored.targets, scored.predictions, strict=True))
    totals = Counter(scored.targets)
    log(f"{split} predicted pairs")
    for (expected, predicted), count in sorted(
        item for item in pair_counts.items() if all(item[0])
    ):
        if expected and predicted and count >= _MIN_PAIR_COUNT:
            log(f"{expected[0]}-{predicted[0]}: {count} ({100 * count / totals[expected]:.2f}%)")
