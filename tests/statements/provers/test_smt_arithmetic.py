import pytest

from conjecture.statements.provers.runner import (
    make_cvc5,
    run_prover_on_text,
)
from conjecture.statements.provers.smt_arithmetic import build_arithmetic_problem


@pytest.mark.parametrize("i", [-7, 7])
@pytest.mark.parametrize("j", [-2, 0, 2])
def test_the_arithmetic_prover_agrees_with_evaluation(starter, i, j):
    quotient, remainder = divmod(i, j) if j else (0, 0)
    hypotheses = f"for i, j being Integer st i = {i} & j = {j} holds"
    claim = f"i div j = {quotient} & i mod j = {remainder} & (i / j) * j = {i if j else 0}"
    for text, status in ((claim, "proved"), (f"not ({claim})", "countermodel")):
        problem = build_arithmetic_problem(
            starter.typer, starter.language.parse(f"{hypotheses} {text}")
        )
        assert run_prover_on_text(make_cvc5(), problem, 5, 2048).status == status


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("x > 0 & y > 0 implies 2 / (1 / x + 1 / y) <= sqrt (x * y)", "proved"),
        ("y < 0 & x / y <= 1 implies y <= x", "proved"),
        ("y <> 0 & x / y <= 1 implies x <= y", "countermodel"),
        ("x / x = 1", "countermodel"),
        ("(sqrt x)^2 = x", "countermodel"),
        ("x |^ (n + 2) = x |^ n * x * x", "proved"),
        ("x |^ n > 0", "countermodel"),
    ],
)
def test_quotients_roots_and_powers_need_their_side_conditions(starter, claim, status):
    formula = starter.language.parse(f"for x, y being Real, n being Nat holds {claim}")
    problem = build_arithmetic_problem(starter.typer, formula, clear_denominators=True)
    assert run_prover_on_text(make_cvc5("nl-cov=true"), problem, 5, 2048).status == status
