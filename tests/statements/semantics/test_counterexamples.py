from random import Random

import pytest


def test_every_starter_fact_is_evaluated_and_not_refuted(starter):
    assert len(list(starter.library.theorems())) > 400
    for fact in starter.library.facts:
        result = starter.search_counterexample(fact.formula)
        assert result.truth_value is not False, starter.language.show(fact.formula)
        if fact.kind == "theorem":
            assert result.truth_value or result.passed_case_count, starter.language.show(
                fact.formula
            )


def test_no_sampled_theorem_of_the_mml_is_refuted(mml):
    articles = {
        "xboole_1",
        "zfmisc_1",
        "relat_1",
        "funct_1",
        "xreal_1",
        "int_1",
        "nat_d",
        "lattices",
    }
    names = [
        n
        for n in mml.library.tables.fact_indices
        if n[0] == "t" and n.partition("_")[2] in articles
    ]
    results = [
        mml.search_counterexample(mml.library.get_fact(n).formula)
        for n in Random(0).sample(names, 100)
    ]
    assert not any(result.truth_value is False for result in results)
    assert sum(bool(result.truth_value or result.passed_case_count) for result in results) > 80


@pytest.mark.parametrize(
    ("text", "counterexample"),
    [
        ("for n being Nat holds n * n + n + 41 is prime", {"n": "40"}),
        ("for n being Nat holds n < 100", {"n": "100"}),
        ("for x being real number holds x / x = 1", {"x": "0"}),
        ("for x being real number holds x <= x * x", {"x": "1/2"}),
        (r"X \/ Y c= X", {"X": "{}", "Y": "{0}"}),
        ("for R being Relation holds R = {}", {"R": "{[0, 0]}"}),
    ],
)
def test_counterexamples_are_shrunk(any_checker, check_text, text, counterexample):
    assert check_text(any_checker, text).counterexample == counterexample


@pytest.mark.parametrize(
    "text",
    [
        "n gcd m = n div m",
        "n divides m * k implies n divides m or n divides k",
        r"bool (X \/ Y) = bool X \/ bool Y",
        "P * R = R * P",
        r"f .: (X /\ Y) = f .: X /\ f .: Y",
    ],
)
def test_a_formatted_counterexample_parses_and_refutes_the_statement(starter, check_text, text):
    counterexample = check_text(starter, text).counterexample
    hypotheses = " & ".join(f"{name} = {value}" for name, value in counterexample.items())
    assert check_text(starter, f"{hypotheses} implies ({text})").verdict == "refuted"


def test_a_false_theorem_of_the_mml_is_known_with_a_warning(mml):
    judgement = mml.check(mml.library.get_fact("t52_tdlat_3").formula)
    assert judgement.verdict == "known"
    assert "beware: t52_tdlat_3 is false for" in judgement.evidence


@pytest.mark.parametrize(
    ("text", "counterexample"),
    [
        ("for n being Nat st n > 1 & n divides 3 |^ n - 3 & n > 70 holds n is prime", {"n": "91"}),
        ("for n, m being Nat st n > 0 holds m^2 <> 29 * n^2 - 1", {"n": "13", "m": "70"}),
        ("for x being real number holds x * x <> x + 1", {"x": "1/2 + 1/2 * sqrt 5"}),
        ("for x being real number holds exp x <= 1 + x", {"x": "1"}),
    ],
)
def test_large_and_irrational_counterexamples_are_found(starter, check_text, text, counterexample):
    assert check_text(starter, text).counterexample == counterexample


def test_agreement_within_a_ball_counts_as_a_case_but_decides_nothing(starter):
    formula = starter.language.parse("0 < x implies sin (2 * x) = 2 * sin x * cos x")
    result = starter.search_counterexample(formula)
    assert result.truth_value is None
    assert result.passed_case_count == result.inexact_case_count > 10


@pytest.mark.parametrize(
    "text",
    [
        "for G being Group, H being Subgroup of G, a being Element of G holds a * H = H * a",
        "for R being Ring holds R is commutative",
        "for F being Field, V being VectSp of F, v being Element of V holds v + v = 0.V",
        "for V being RealLinearSpace, u, v being VECTOR of V holds u - v = v - u",
        "for M being non empty MetrSpace, a, b being Point of M holds dist(a, b) <= 1",
        "for K being Field, A, B being Matrix of 2, K holds A * B = B * A",
        "for L being Field, p being Polynomial of L holds p *' p = p",
        "for s being Real_Sequence st s is bounded holds s is convergent",
        "for z being complex number holds z * z <> -4",
        "for O being non empty set, S being SigmaField of O, P being Probability of S, "
        r"A, B being Event of S holds P.(A \/ B) = P.A + P.B",
    ],
)
def test_false_laws_of_the_mml_have_counterexamples(mml, text):
    assert mml.search_counterexample(mml.language.parse(text)).truth_value is False
