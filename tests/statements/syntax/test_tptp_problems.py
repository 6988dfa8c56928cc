"""Whole TPTP problems and their SZS statuses."""

import pytest

from conjecture.errors import InputError
from conjecture.statements.verification import verify_statements

SORTS = """
tff(s, type, human: $tType). tff(t, type, cat: $tType).
tff(o, type, (owner: cat > human)). tff(l, type, loves: (human * cat) > $o).
"""
MANY_OBJECTS = " & ".join(f'p("{index}")' for index in range(50))


@pytest.mark.parametrize(
    ("text", "verdict", "status"),
    [
        (
            "fof(a,axiom,p,inference(r,[],[c:[$cnf(~ p | q)]]),[w(0.9),')']). fof(g,conjecture,p).",
            "known",
            "Theorem",
        ),
        ("fof(a,axiom,p(a)). fof(g,conjecture,p(b)).", "refuted", "CounterSatisfiable"),
        ("fof(a,axiom,p). fof(b,axiom,~p). fof(g,conjecture,q).", "open", "ContradictoryAxioms"),
        (
            "cnf(a,axiom,p(a)|q). cnf(b,negated_conjecture,~p(X)). cnf(c,negated_conjecture,~q).",
            "proved",
            "Unsatisfiable",
        ),
        ("cnf(a,axiom,p(a)). cnf(b,negated_conjecture,~p(b)).", "refuted", "Satisfiable"),
        ('fof(g,conjecture,"a" != "b" & 1 != -1 & 1/2 = 2/4 & 2.50 = 25e-1).', "proved", "Theorem"),
        (f'fof(a,axiom,{MANY_OBJECTS}). fof(g,conjecture,"3" != "33").', "proved", "Theorem"),
        ('fof(g,conjecture,a != "a").', "refuted", "CounterSatisfiable"),
        (
            "fof(a,axiom,$distinct(a,b,c)). fof(g,conjecture,?[X]: (X != a & X != b)).",
            "proved",
            "Theorem",
        ),
        (
            SORTS
            + "tff(a,axiom,![C:cat]: loves(owner(C),C))."
            + "tff(g,conjecture,?[H:human,C:cat]: loves(H,C)).",
            "proved",
            "Theorem",
        ),
        (
            SORTS + "tff(a,axiom,![X,Y]: X = Y). tff(g,conjecture,![X:cat,Y:cat]: X = Y).",
            "refuted",
            "CounterSatisfiable",
        ),
        (
            "tff(f,type,f:$int>$int). tff(a,axiom,![X:$int]: $less(X,f(X)))."
            "tff(g,conjecture,$greater(f(f(0)),1)).",
            "proved",
            "Theorem",
        ),
        ("tff(g,conjecture,?[X:$int]: $sum(X,X) = 1).", "refuted", "CounterSatisfiable"),
        ("tff(g,conjecture,?[X:$rat]: $sum(X,X) = 1/1).", "proved", "Theorem"),
        ("tff(g,conjecture,?[X:$rat]: $product(X,X) = 2/1).", "open", "GaveUp"),
        ("tff(g,conjecture,$floor(-2.5) = -3.0 & $truncate(-2.5) = -2.0).", "proved", "Theorem"),
    ],
    ids=lambda text: text[-40:],
)
def test_a_problem_gets_its_status(text, verdict, status):
    (result,) = verify_statements(text)
    assert (result.verdict, result.to_json()["szs_status"]) == (verdict, status)


def test_integer_divisions_round_as_the_standard_defines():
    equations = []
    for a, b in [(7, 2), (-7, 2), (7, -2), (-7, -2)]:
        for kind, quotient in {"e": (a - a % abs(b)) // b, "t": int(a / b), "f": a // b}.items():
            equations.append(f"$quotient_{kind}({a}, {b}) = {quotient}")
            equations.append(f"$remainder_{kind}({a}, {b}) = {a - b * quotient}")
    (result,) = verify_statements(f"tff(g, conjecture, {' & '.join(equations)}).")
    assert result.verdict == "proved"


@pytest.mark.parametrize(
    ("clause", "status"), [("~p(X)", "Unsatisfiable"), ("~p(b)", "Satisfiable")]
)
def test_a_file_without_a_conjecture_gets_its_satisfiability(clause, status):
    results = list(verify_statements(f"cnf(a, axiom, p(a)). cnf(b, hypothesis, {clause})."))
    assert [(result.id, result.szs_status) for result in results] == [("a", status), ("b", status)]
    satisfiability = results[0].to_json()["satisfiability"]
    assert bool(satisfiability["model"]) == (status == "Satisfiable")
    assert satisfiability["premises"] == ([] if status == "Satisfiable" else ["a", "b"])


def test_a_printed_arithmetic_statement_is_accepted():
    (first,) = verify_statements("tff(c, conjecture, ![X:$int]: ?[Y:$int]: $less(X, Y)).")
    (second,) = verify_statements(first.statement)
    assert (second.statement, second.verdict) == (first.statement, "proved")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            SORTS + "tff(g,conjecture,![C:cat]: loves(C,C)).",
            r"\(human, cat\), but has \(cat, cat\)",
        ),
        ("tff(g,conjecture,$less(1,2.0)).", r"`\$less` takes arguments"),
        ("tff(g,conjecture,![X:dog]: X = X).", "`dog` is not a declared sort"),
        ("tff(f,type,f:dog>$o).", "`dog` is not a sort"),
        ("tff(f,type,f:$i>$o). tff(g,type,f:$i).", "two types"),
        ("tff(f,type,f:($i>$i)>$o).", "no first-order type"),
        ("fof(g,conjecture,$distinct).", "needs arguments"),
        (f"fof(g,conjecture,$distinct({'a,' * 300}a)).", "over 300 arguments"),
        ("tff(a,type,a:$i). tff(g,conjecture,$distinct(a,1)).", "terms of one sort"),
        ('fof(g,conjecture,"a").', "is a term"),
        ("tff(g,conjecture,$round(1.5) = 2.0).", r"`\$round` is not supported"),
    ],
)
def test_an_ill_sorted_problem_is_rejected(text, message):
    with pytest.raises(InputError, match=message):
        verify_statements(text)


def test_the_shared_cases_get_their_statuses(data):
    for path in sorted((data / "cases" / "tptp").glob("*.p")):
        expected = path.read_text().splitlines()[0].removeprefix("% Status: ")
        assert {result.szs_status for result in verify_statements(path)} == {expected}, path
