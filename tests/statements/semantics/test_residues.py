import pytest

from conjecture.statements.semantics.residues import prove_by_residues


@pytest.mark.parametrize(
    ("text", "modulus"),
    [
        ("for n being Integer holds 30 divides n |^ 5 - n", 30),
        ("for n being Nat holds 7 divides 3 |^ (2 * n + 1) + 2 |^ (n + 2)", 42),
        ("for p being Nat st p is prime & p > 3 holds p^2 mod 12 = 1", 12),
        ("for a, b being Integer holds a^2 <> 3 * b^2 + 2", 3),
        ("for n being Nat st n is odd holds 8 divides n^2 - 1", 8),
        # Each of these has a counterexample.
        ("for p being Nat st p is prime holds p^2 mod 12 = 1", None),
        ("for n being Nat holds 4 divides 2 |^ (n + 1)", None),
        ("for n being Nat holds 2 |^ n mod 7 <> 4", None),
        ("for a, b being Integer holds 2 divides a - b", None),
        ("for n being Integer st 3 divides n holds n >= 0", None),
        ("for n being Nat holds 2 divides n * (n + 1) & n <> 1000003", None),
        ("for x being real number holds x * (x + 1) / 2 is integer", None),
    ],
)
def test_a_case_split_proves_only_true_statements(starter, text, modulus):
    assert prove_by_residues(starter.evaluator, starter.language.parse(text)) == modulus


def test_the_evidence_names_the_modulus(starter, check_text):
    judgement = check_text(starter, "for n being Integer holds 5 divides n |^ 5 - n")
    assert (judgement.verdict, judgement.evidence) == (
        "proved",
        "by cases on the residues modulo 5",
    )


def test_hypotheses_that_no_residue_satisfies_are_vacuous(starter, check_text):
    assert check_text(starter, "for n being Nat st n^2 mod 4 = 3 holds n = 7").verdict == "trivial"
