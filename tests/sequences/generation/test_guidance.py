import math

import pytest

import conjecture
from conjecture.sequences.config import GenerateConfig
from conjecture.sequences.fitting.confidence import Feature
from conjecture.sequences.fitting.deadline import Deadline
from conjecture.sequences.fitting.template_fitter import TemplateFitter
from conjecture.sequences.generation.guidance import Guide
from conjecture.sequences.generation.inference import predict_templates
from conjecture.sequences.generation.schedule import Tier, schedule_attempts
from conjecture.sequences.guessing.catalog import SolverInput
from conjecture.sequences.programs.program import Program
from conjecture.sequences.programs.solver_holes import SolverHole


def create_guide(terms):
    (beam,) = predict_templates([terms], GenerateConfig())
    return Guide(terms, [template for template, _ in beam], GenerateConfig())


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ([int(digit) for digit in str(math.isqrt(73 * 10**48))], SolverHole.CONSTANT_DIGITS),
        ([(k + 2) * math.comb(n + 1, k) for n in range(6) for k in range(n + 1)], SolverHole.TABLE),
    ],
)
def test_solver_that_suits_the_terms_is_the_most_probable(terms, expected):
    probabilities = create_guide(terms).solver_probabilities
    assert max(probabilities, key=probabilities.get) is expected


def test_beam_names_solvers_only_if_they_are_not_a_proposer():
    digits = [int(digit) for digit in str(math.isqrt(73 * 10**48))]
    for options, expected in [
        ({"proposers": ("model",)}, True),
        ({"proposers": ("model",), "fill": False}, False),
        ({}, False),
    ]:
        (beam,) = predict_templates([digits], GenerateConfig(**options))
        assert any(template.solver_hole for template, _ in beam) is expected


def test_model_alone_continues_terms_with_the_solver_that_it_names():
    digits = [int(digit) for digit in str(math.isqrt(73 * 10**68))]
    (result,) = conjecture.generate(digits[:25], proposers=["model"], lookup=False)
    assert (result.candidates[0].source, list(result.candidates[0].next)) == ("model", digits[25:])


def test_implausible_continuation_and_template_score_worse():
    guide = create_guide([n * n for n in range(15)])
    squares = tuple(n * n for n in range(15, 25))
    plausible = guide.compute_features(squares, [Program.parse("terms0 square n")])
    implausible = guide.compute_features(squares[::-1], [Program.parse("terms0 sigma rad n")])
    key = Feature.MODEL_SURPRISAL_INCREASE
    assert implausible[key] > plausible[key] + 1
    assert implausible[Feature.TEMPLATE_PRIOR] < plausible[Feature.TEMPLATE_PRIOR] - 0.5


@pytest.mark.parametrize(("beam_size", "expected_count"), [(10, 90), (450, 0)])
def test_wide_beam_adds_only_new_templates(beam_size, expected_count):
    terms, config = [n**3 % 47 for n in range(25)], GenerateConfig(beam=beam_size)
    (beam,) = predict_templates([terms], config)
    guide = Guide(terms, [template for template, _ in beam], config)
    further_templates = list(guide.generate_further_templates())
    assert len(further_templates) == pytest.approx(expected_count, rel=0.15)
    assert set(further_templates).isdisjoint(guide.templates)


@pytest.mark.parametrize(("term_count", "expected"), [(8, False), (11, False), (12, True)])
def test_wide_beam_and_scans_need_twelve_terms(term_count, expected):
    terms = [n**3 % 47 for n in range(term_count)]
    given = SolverInput(TemplateFitter(terms), Deadline(60))
    attempts = list(schedule_attempts(given, GenerateConfig(), create_guide(terms)))
    assert any(attempt.proposer == "model" for attempt in attempts) is expected
    assert any(attempt.tier is Tier.EXHAUSTIVE for attempt in attempts) is expected


def test_parent_templates_are_distinct_and_more_than_one_beam():
    templates = list(create_guide([n**3 % 47 for n in range(25)]).generate_parent_templates())
    assert 450 < len(templates) == len(set(templates)) <= 600


def test_edit_of_a_template_continues_terms_that_the_model_alone_does_not():
    terms = [
        sum(math.isqrt(k) for k in range(1, n + 1) if math.gcd(k, n) == 1) for n in range(1, 36)
    ]
    (alone,) = conjecture.generate(terms[:25], proposers=["model"], lookup=False)
    assert not alone.candidates
    (edited,) = conjecture.generate(terms[:25], proposers=["model", "search"], lookup=False)
    assert list(edited.candidates[0].next) == terms[25:]
