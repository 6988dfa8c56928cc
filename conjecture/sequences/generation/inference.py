"""Inference with the three sequence models. No other module of `generation` imports torch."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from conjecture.errors import InputError
from conjecture.model.beam import beam_search
from conjecture.model.checkpoint import WEIGHTS_FILE, load_model
from conjecture.model.collation import pad_sources, pad_targets
from conjecture.model.task import Hypothesis, TokenIds, TokenMask
from conjecture.model.threads import use_thread_count
from conjecture.model.transformer import EncoderMemory, Transformer
from conjecture.sequences.config import (
    DEFAULT_MODEL_DIRECTORY,
    NUMERIC,
    REALS,
    RECURRENCES,
    GenerateConfig,
    Proposer,
)
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.programs.program import Program
from conjecture.sequences.programs.solver_holes import SOLVER_HEAD, SolverHole
from conjecture.sequences.tasks import features, numeric, real_features, reals
from conjecture.sequences.tasks.vocabulary import Vocabulary
from conjecture.terms import Term

Sequences = Sequence[Sequence[Exact]]

_NUMERIC_BEAM_SIZE = 2
# In nats. Only a sample of the sequences has a solver as a target, so a solver succeeds more often
# than a template of the same probability.
_SOLVER_BONUS = 2.0

_load_vocabulary = lru_cache(maxsize=6)(Vocabulary)


@lru_cache(maxsize=6)
def _load_cached_model(directory: Path, modification_time: int, device: str) -> Transformer:
    """`modification_time` is part of the cache key, so that retrained weights are reloaded."""
    model = load_model(directory).to(device)
    signature = model.signature
    # A `recurrences` model may have an older vocabulary, so only its features must match.
    if signature.task == RECURRENCES and signature.feature_count == features.count_features():
        return model
    if signature in (
        reals.RealsTask().signature,
        numeric.NumericTask.from_signature(signature).signature,
    ):
        return model
    raise InputError(
        f"{directory}: this model (task `{signature.task}`) is not for sequences. "
        "Train one on `recurrences`."
    )


def load_sequence_model(directory: Path, device: str = "cpu") -> Transformer:
    """Return the model in `directory`, cached. Raise InputError unless it is for sequences."""
    path = directory / WEIGHTS_FILE
    return _load_cached_model(directory, path.stat().st_mtime_ns if path.is_file() else 0, device)


def check_recurrences_model(directory: Path) -> None:
    """Raise InputError unless `directory` holds a model of the task `recurrences`."""
    if (task := load_sequence_model(directory).signature.task) != RECURRENCES:
        raise InputError(f"{directory}: this model's task is `{task}`. Give one of `recurrences`.")


def _select_model(task: str, config: GenerateConfig, device: str = "cpu") -> Transformer:
    """Return `config.model` if it was trained on `task`, and otherwise the shipped model."""
    model = load_sequence_model(config.model, device)
    if model.signature.task == task:
        return model
    return load_sequence_model(DEFAULT_MODEL_DIRECTORY.with_name(task), device)


def _run_beam_search(
    model: Transformer, token_mask: TokenMask, beam_size: int, sources: list[TokenIds]
) -> list[list[Hypothesis]]:
    # A second thread gains little on so small a model, and stalls on a loaded machine.
    with use_thread_count(1):
        return beam_search(model, sources, token_mask, beam_size)


def predict_templates(
    sequences: Sequences, config: GenerateConfig, device: str = "cpu"
) -> list[list[tuple[Program, float]]]:
    """Return a beam of templates, with their log-probabilities, for each exact sequence.

    If the solvers are a proposer, all of them run, so the beam does not name any.
    """
    model = _select_model(RECURRENCES, config, device)
    vocabulary = _load_vocabulary(model.signature.vocabulary, config.fill, allows_solvers=False)
    sources = features.encode_sequences(sequences)
    beams = [
        [(vocabulary.decode(each.tokens), each.score) for each in beam]
        for beam in _run_beam_search(model, vocabulary.compute_token_mask, config.beam, sources)
    ]
    if config.fill and Proposer.SOLVERS not in config.proposers:
        solver_scores = _score_solver_holes(model, _encode_sources(model, sources))
        for beam, scores in zip(beams, solver_scores, strict=True):
            beam += [(Program.from_solver_hole(hole), score) for hole, score in scores.items()]
            beam.sort(key=lambda each: -each[1] - _SOLVER_BONUS * bool(each[0].solver_hole))
            del beam[config.beam :]
    return beams


def predict_real_recurrences(sequences: Sequences, config: GenerateConfig) -> list[list[Term]]:
    """Return a beam of bodies for each sequence of decimals."""
    model = _select_model(REALS, config)
    sources = real_features.encode_sequences([s[: reals.MAX_INPUT_TERMS] for s in sequences])
    beams = _run_beam_search(model, reals.RealsTask().compute_token_mask, config.beam, sources)
    return [[reals.decode_tokens(each.tokens) for each in beam] for beam in beams]


def predict_next_terms(sequences: Sequences, config: GenerateConfig) -> list[list[Exact]]:
    """Return the numeric model's prediction of up to `config.next` terms for each sequence."""
    model = _select_model(NUMERIC, config)
    task = numeric.NumericTask.from_signature(model.signature)
    search = partial(_run_beam_search, model, task.compute_token_mask, _NUMERIC_BEAM_SIZE)
    count = min(config.next, numeric.MAX_PREDICTED_TERMS)
    return task.predict_continuations(sequences, count, search)


@torch.inference_mode()
def _encode_sources(model: Transformer, sources: list[TokenIds]) -> EncoderMemory:
    with use_thread_count(1):
        return model.encode(pad_sources(sources).to(model.device))


@torch.inference_mode()
def _force_targets(
    model: Transformer, memory: EncoderMemory, targets: Sequence[Sequence[int]]
) -> tuple[Tensor, Tensor]:  # both are (targets, steps, ...)
    """Return the teacher-forced logits, and the labels with -1 as padding.

    `memory` has one source for each of `targets`, or one for all.
    """
    padded = pad_targets(targets).to(model.device)
    with use_thread_count(1):
        return model.decode(padded[:, :-1].clamp(min=0), memory)[0], padded[:, 1:]


def _score_solver_holes(model: Transformer, memory: EncoderMemory) -> list[dict[SolverHole, float]]:
    """Return, for each source, the log-probability of each solver's hole that `model` can write."""
    ids = {token: index for index, token in enumerate(model.signature.vocabulary)}
    holes = [hole for hole in SolverHole if hole in ids]
    head = ids[SOLVER_HEAD]
    logits, _ = _force_targets(model, memory, [[head]] * len(memory.mask))
    heads, bodies = logits.log_softmax(dim=-1).unbind(dim=1)
    scores = heads[:, head, None] + bodies[:, [ids[hole] for hole in holes]]
    return [dict(zip(holes, row, strict=True)) for row in scores.tolist()]


def _sum_losses(logits: Tensor, labels: Tensor) -> list[float]:
    return F.cross_entropy(logits.mT, labels, ignore_index=-1, reduction="none").sum(1).tolist()


def compute_term_surprisals(
    terms: Sequence[Exact], count: int, config: GenerateConfig
) -> list[float]:
    """Return the numeric model's surprisal, in nats, at each of the last `count` of `terms`."""
    model = _select_model(NUMERIC, config)
    task = numeric.NumericTask.from_signature(model.signature)
    terms = terms[-task.context_length :]
    examples = task.build_examples([terms], [range(len(terms) - count, len(terms))])
    memory = _encode_sources(model, [example.source for example in examples])
    return _sum_losses(*_force_targets(model, memory, [example.target for example in examples]))


class TemplateScorer:
    """The distribution over templates that the model of `config` gives for `terms`."""

    def __init__(self, terms: Sequence[Exact], config: GenerateConfig) -> None:
        self._model = _select_model(RECURRENCES, config)
        self._vocabulary = _load_vocabulary(self._model.signature.vocabulary, allows_holes=True)
        self._memory = _encode_sources(self._model, features.encode_sequences([terms]))

    def _encode_templates(self, templates: Sequence[Program]) -> list[list[int]]:
        return list(filter(None, map(self._vocabulary.encode_target, templates)))

    def compute_log_probabilities(self, templates: Sequence[Program]) -> list[float]:
        """Return the log-probability of each of `templates` that the model can write, or [-inf]."""
        if not (targets := self._encode_templates(templates)):
            return [-torch.inf]
        return [-loss for loss in _sum_losses(*_force_targets(self._model, self._memory, targets))]

    def compute_solver_probabilities(self) -> dict[SolverHole, float]:
        """Return the probability of each solver's hole that the model can write."""
        (scores,) = _score_solver_holes(self._model, self._memory)
        return {hole: math.exp(score) for hole, score in scores.items()}

    def compute_symbol_probabilities(self, templates: Sequence[Program]) -> dict[str, float]:
        """Return each symbol's probability, averaged over all the positions of `templates`."""
        if not (targets := self._encode_templates(templates)):
            return {}
        logits, labels = _force_targets(self._model, self._memory, targets)
        means = logits[labels > 0].softmax(dim=-1).mean(dim=0)
        probabilities: dict[str, float] = defaultdict(float)
        for token, mean in zip(self._vocabulary.tokens, means.tolist(), strict=True):
            for symbol in token.split():
                probabilities[symbol] += mean
        return dict(probabilities)
