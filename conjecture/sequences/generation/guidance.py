"""The models' view of one sequence, which steers the solvers and the search, and ranks their fits.

Everything is computed on first use, so a sequence that is solved at once costs little.
"""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from conjecture.sequences.config import GenerateConfig
from conjecture.sequences.fitting.confidence import Feature, Features
from conjecture.sequences.formulas.values import Exact
from conjecture.sequences.generation import inference
from conjecture.sequences.programs.program import Program
from conjecture.sequences.programs.solver_holes import SolverHole
from conjecture.sequences.programs.templates import abstract_constants

_BASELINE_TERM_COUNT = 8
_MAX_TERM_SURPRISAL = 12.0  # nats
_MIN_TEMPLATE_LOG_PROBABILITY = -50.0
_TYPICAL_TEMPLATE_LOG_PROBABILITY = -10.0
_MAX_SCORED_TEMPLATE_COUNT = 3
_WIDE_BEAM_SIZE = 450
_SHIFTED_BEAM_SIZE = 150
_FITTED_TEMPLATE_COUNT = 100  # of the wide beam; the others are only edited


class Guide:
    """The view of `terms` by the models of `config`. `templates` is the beam for them."""

    def __init__(
        self, terms: Sequence[Exact], templates: Sequence[Program], config: GenerateConfig
    ) -> None:
        self.terms = terms
        self.templates = templates
        self.config = config
        self._log_probabilities: dict[Program, float] = {}
        self._continuation_features: dict[tuple[Exact, ...], Features] = {}

    @cached_property
    def _scorer(self) -> inference.TemplateScorer:
        return inference.TemplateScorer(self.terms, self.config)

    @cached_property
    def symbol_probabilities(self) -> dict[str, float]:
        """The probability that a position in a program for `terms` holds each symbol or head."""
        return self._scorer.compute_symbol_probabilities(self.templates)

    @cached_property
    def solver_probabilities(self) -> dict[SolverHole, float]:
        """The probability that the model names each solver for `terms`."""
        return self._scorer.compute_solver_probabilities()

    def _predict_templates(self, beam_size: int, skipped_count: int = 0) -> list[Program]:
        """Return a beam of `beam_size`, without solvers, for the terms after `skipped_count`."""
        config = replace(self.config, beam=beam_size)
        (beam,) = inference.predict_templates([self.terms[skipped_count:]], config)
        return [template for template, _ in beam if not template.solver_hole]

    @cached_property
    def _wide_beam(self) -> list[Program]:
        return self._predict_templates(_WIDE_BEAM_SIZE)

    def generate_further_templates(self) -> Iterator[Program]:
        """Yield the most probable templates of a wide beam that are not among `templates`."""
        likeliest = self._wide_beam[:_FITTED_TEMPLATE_COUNT]
        yield from (template for template in likeliest if template not in self.templates)

    @cached_property
    def _parent_templates(self) -> list[Program]:
        # An irregular first term misleads the model, so a second beam omits it.
        shifted_beam = self._predict_templates(_SHIFTED_BEAM_SIZE, skipped_count=1)
        return list(dict.fromkeys([*self._wide_beam, *shifted_beam]))

    def generate_parent_templates(self) -> Iterator[Program]:
        """Yield several hundred templates for the search to edit, the most probable first."""
        yield from self._parent_templates

    def compute_features(
        self, next_terms: tuple[Exact, ...], templates: Sequence[Program]
    ) -> Features:
        """Return the features of a candidate with `next_terms`, whose fits have `templates`."""
        if next_terms not in self._continuation_features:
            self._continuation_features[next_terms] = self._score_continuation(next_terms)
        programs = [template for template in templates if not template.solver_hole]
        scores = list(map(self._score_template, programs[:_MAX_SCORED_TEMPLATE_COUNT]))
        excess = max(scores) - _TYPICAL_TEMPLATE_LOG_PROBABILITY if scores else 0
        return self._continuation_features[next_terms] | {Feature.TEMPLATE_PRIOR: excess / 10}

    def _score_template(self, template: Program) -> float:
        if template not in self._log_probabilities:
            variants = [template, abstract_constants(template)]
            self._log_probabilities[template] = max(
                _MIN_TEMPLATE_LOG_PROBABILITY, *self._scorer.compute_log_probabilities(variants)
            )
        return self._log_probabilities[template]

    def _score_continuation(self, next_terms: Sequence[Exact]) -> Features:
        """Compare the numeric model's surprisal at `next_terms` with that at the last terms."""
        baseline_count = min(_BASELINE_TERM_COUNT, len(self.terms) // 2)
        surprisals = inference.compute_term_surprisals(
            [*self.terms[-64:], *next_terms], baseline_count + len(next_terms), self.config
        )
        surprisals = [min(surprisal, _MAX_TERM_SURPRISAL) for surprisal in surprisals]
        before, after = surprisals[:baseline_count], surprisals[baseline_count:]
        change = statistics.fmean(after) - statistics.fmean(before)
        return {
            Feature.MODEL_SURPRISAL_INCREASE: max(change, 0),
            Feature.MODEL_PEAK_SURPRISAL: max(max(after) - max(before), 0) / 4,
        }
