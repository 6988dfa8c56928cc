"""The shipped model, end to end."""

import itertools
from fractions import Fraction

import pytest

from conjecture import InputError, evaluate, generate, verify
from conjecture.sequences.formulas.parser import parse_formula
from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.programs.execution import compute_exact_terms


def get_best_candidate(terms, **options):
    (result,) = generate(terms, **options)
    return result.candidates[0]


def test_the_lazy_caterer_sequence_is_continued():
    assert get_best_candidate("1,2,4,7,11,16", next=3).next == (22, 29, 37)


@pytest.mark.parametrize(
    "rule",
    [
        "Fibonacci(n)",
        "Catalan(n)",
        "prime(n+1)",
        "sigma(n+1)",
        "partitions(n)",
        "hammingweight(n)",
        "T(n,k) = binomial(n,k) for 0 <= k <= n",
    ],
)
def test_classical_sequences_are_continued(rule):
    terms = compute_exact_terms(parse_formula(rule), 0, 35)
    assert list(get_best_candidate(terms[:25], proposers=["model"]).next) == terms[25:]


def test_formulas_follow_the_offset():
    assert get_best_candidate("25,36,49,64,81,100,121", offset=5).formula == "a(n) = n^2"


def test_fractions_are_continued():
    assert (
        get_best_candidate([Fraction(n, n + 1) for n in range(12)]).to_json()["next"][0] == "12/13"
    )


def test_long_inputs_are_checked_to_their_end():
    terms = [n * n for n in range(3000)]
    assert get_best_candidate(terms).next[0] == 3000**2
    (result,) = generate([*terms, 0])
    assert not result.candidates and "3001 terms" in result.reason


@pytest.mark.parametrize("terms", ["0,1", "7", "3,141,59,2653,58"])
def test_too_few_terms_is_the_reported_reason(terms):
    (result,) = generate(terms)
    assert not result.candidates and "too few terms" in result.reason


def test_sequences_before_an_invalid_line_get_results(tmp_path):
    (tmp_path / "batch").write_text("A000001 ,1,2,3,4,5,\nA000002 ,2,4,6,8,10,\nA000003 ,x,\n")
    results = generate(tmp_path / "batch")
    assert [result.id for result in itertools.islice(results, 2)] == ["A000001", "A000002"]
    with pytest.raises(InputError, match=":3:"):
        next(results)


def test_scoring_needs_every_next_term_of_the_top_answer(tmp_path):
    rows = [list(range(35)), [*range(34), 0], [2**n for n in range(35)], [1, 2, 3]]
    (tmp_path / "data").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    score = evaluate("recurrences", tmp_path / "data")
    assert (score.sequences, score.too_short) == (3, 1)
    assert (score.accuracy, score.next_one, score.majority_baseline) == (2 / 3, 1, 1 / 3)


def test_every_printed_formula_verifies_on_real_sequences(data, tmp_path):
    entries = list(itertools.islice(read_entries(data / "oeis/stripped.gz"), 0, 15_000, 100))
    lines = [f"{e.id} ,{','.join(map(str, e.terms[:20]))},\n" for e in entries]
    (tmp_path / "batch").write_text("".join(lines))
    checked_count = 0
    for entry, result in zip(entries, generate(tmp_path / "batch"), strict=True):
        confidences = [candidate.confidence for candidate in result.candidates]
        assert confidences == sorted(confidences, reverse=True) and sum(confidences) <= 1 + 1e-9
        for candidate in result.candidates:
            for formula in (candidate.formula, *candidate.also):
                (verdict,) = verify(formula, entry.terms[:20] + candidate.next)
                assert verdict.verdict == "holds", formula
                checked_count += 1
    assert checked_count > 60


def test_concatenation_beats_a_recurrence_that_holds_while_the_blocks_have_one_length():
    terms = list(map(int, itertools.accumulate(str(k * k) for k in range(1, 36))))
    (result,) = generate(terms[:25], lookup=False)
    assert list(result.candidates[0].next) == terms[25:]


def test_rare_digits_are_not_read_as_a_long_fraction():
    terms = [1, 2, 0, 0, 0, 2, 4, *[0] * 18]
    (result,) = generate(terms, lookup=False)
    assert all(candidate.confidence < 0.9 for candidate in result.candidates)
    assert not any("21889" in candidate.formula for candidate in result.candidates)
