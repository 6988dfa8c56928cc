import sympy

import conjecture


def test_displayed_results_are_typeset_and_can_still_be_consumed():
    results = conjecture.generate("0,1,3,6,10,15,21,28,36,45", proposers=["solvers"], lookup=False)
    assert r"$\displaystyle a(n) = " in results._repr_markdown_()
    [result] = results
    assert result.candidates[0].to_sympy()[0].rhs.subs(sympy.Symbol("n"), 100) == 5050


def test_statement_is_displayed_as_text_and_never_as_markup():
    markdown = conjecture.verify("for n being Nat holds n * n * n < 1")._repr_markdown_()
    assert markdown.startswith("**refuted** <code>for n being Nat holds")
    assert "n &#42; n" in markdown
    assert "< 1" not in markdown
