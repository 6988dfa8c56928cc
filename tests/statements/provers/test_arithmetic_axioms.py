from dataclasses import replace

import pytest

from conjecture.statements.provers.runner import make_cvc5, run_prover
from conjecture.statements.syntax.export import make_problem


@pytest.mark.parametrize(
    ("claim", "is_true"),
    [
        ("{1 + n} = {n + 1}", True),
        ("n < m implies n + 1 <= m", True),
        ("n < x implies n + 1 <= x", False),
        ("{n - m} = {m - n}", False),
    ],
)
def test_the_solver_combines_arithmetic_with_other_symbols(starter, claim, is_true):
    formula = starter.language.parse(f"for n, m being Nat, x being Real holds {claim}")
    solver = replace(make_cvc5("cbqi=false"), uses_arithmetic=True)
    result = run_prover(solver, make_problem(starter.library, [], formula), 0.5, 2048)
    assert result.has_proof == is_true
