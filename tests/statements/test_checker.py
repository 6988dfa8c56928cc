import pytest

from conjecture.statements.clauses import Canonicaliser
from conjecture.statements.provers.runner import (
    make_cvc5,
    run_prover,
)
from conjecture.statements.syntax.export import make_problem
from conjecture.statements.verification import verify_statements


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (r"(B \ C) \/ (A \ C) = (A \/ B) \ C", "known"),
        ("y is positive & x >= y implies x is positive", "known"),
        ("x = x", "trivial"),
        ("x in X or not x in X", "trivial"),
        ("for n being Nat holds n * n + 2 is integer", "trivial"),
        ("for x being empty non empty set holds x = 1", "trivial"),
        ("x + 1 < y & y + 1 < x implies x = 7", "trivial"),
        (r"{x} c= {x} \/ bool Y", "trivial"),
        (r"(X /\ Y) \ Z = (X \ Z) /\ (Y \ Z)", "proved"),
        ("x * x + 2 * y * y + 3 > 2 * x * y", "proved"),
        ("2 + 2 = 4", "proved"),
        ("for n, m being Nat holds n gcd m = n div m", "refuted"),
        ("for n, m being Nat holds 37 * n + 91 * m <> 100000", "refuted"),
        ("ex n being Nat st for m being Nat holds m <= n", "refuted"),
        ("for L being Lattice holds L is modular", "refuted"),
    ],
)
def test_verdicts(any_checker, check_text, text, verdict):
    assert check_text(any_checker, text).verdict == verdict


def test_the_named_premises_suffice(starter, check_text):
    text = r"X \ (Y \/ Z) c= X \ Y"
    judgement = check_text(starter, text)
    premises = [(name, starter.library.get_fact(name).formula) for name in judgement.premises]
    problem = make_problem(starter.library, premises, starter.language.parse(text))
    assert judgement.verdict == "proved"
    assert run_prover(make_cvc5("full-saturate-quant=true"), problem, 5, 2048).status == "proved"


def test_canonical_forms_ignore_renaming_and_symmetry_only(starter):
    canonicalise, parse = Canonicaliser(starter.library), starter.language.parse
    first = canonicalise(parse(r"X c= Z & Y c= W implies X \/ Y c= Z \/ W"))
    assert first == canonicalise(parse(r"for D, C, B, A st B c= D & A c= C holds B \/ A c= C \/ D"))
    assert first != canonicalise(parse(r"X c= Z & W c= Y implies X \/ Y c= Z \/ W"))
    assert starter.check(first).verdict == "known"


def test_a_countermodel_of_selected_premises_refutes_nothing(write_file):
    library = write_file(
        "chain.p", "fof(a, axiom, p(c)). fof(b, axiom, p(c) => q). fof(c, axiom, q => r(c))."
    )
    (result,) = verify_statements("r(c)", library=library, premises=1, timeout=2)
    assert result.verdict == "open"
    assert "countermodel" in result.evidence


def test_a_proved_negation_refutes_where_no_model_is_finite(write_file):
    library = write_file(
        "successor.p",
        "fof(a, axiom, ![X]: s(X) != z). fof(b, axiom, ![X, Y]: (s(X) = s(Y) => X = Y)).",
    )
    (result,) = verify_statements("? [X] : s(X) = z", library=library, timeout=2)
    assert (result.verdict, result.premises, result.model) == ("refuted", ["a"], None)


def test_contradictory_premises_leave_a_statement_open(write_file):
    problem = write_file(
        "problem.p",
        "fof(a, axiom, p(c)). fof(b, axiom, ![X]: (p(X) => q(X))). fof(c, axiom, ![X]: ~ p(X)).\n"
        "fof(g, conjecture, q(c)).",
    )
    (result,) = verify_statements(problem)
    assert (result.verdict, result.premises) == ("open", ["a", "c"])
    assert "contradict" in result.evidence


def test_a_false_library_theorem_is_reported(write_file):
    library = write_file("wrong.miz", "include starter; Wrong: for n being Nat holds n * n <> 9;")
    claims = write_file("claims.txt", "n * n <> 9\n(n + 1) * (n + 1) <> 9\n")
    known, instance = verify_statements(claims, library=library)
    assert known.verdict == "known"
    assert "Wrong is false for n = 3" in known.evidence
    assert (instance.verdict, instance.counterexample) == ("refuted", {"n": "2"})
