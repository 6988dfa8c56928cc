import pytest

from conjecture.errors import InputError
from conjecture.statements.core.source import Source
from conjecture.statements.loading import load_library
from conjecture.statements.syntax import tptp
from conjecture.statements.verification import verify_statements


def test_includes_are_followed_selectively_and_once(write_file):
    write_file("ax/base.ax", "fof(a, axiom, p). fof(b, axiom, q). fof(c, axiom, r).")
    write_file("ax/more.ax", "include('base.ax', [a, b]). cnf(d, axiom, ~ s(X) | t(X)).")
    top = write_file(
        "top.p", "include('ax/more.ax'). include('ax/base.ax', [a]). fof(g, conjecture, u)."
    )
    assert list(load_library(top).tables.fact_indices) == ["a", "b", "d"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("include('other.p').", r"other.p:1: column 9: `bad.p` includes itself"),
        ("include('absent.p').", "cannot find `absent.p`"),
        ("fof(a, axiom, p(X)).", "`X` is not bound"),
        ("fof(a, axiom, p(c)).\nfof(b, axiom, p(c, c)).", r"bad.p:2: column 15: `p` is a"),
        ("fof(a, axiom, p).\n\nfof(b, axiom, p & q | r).", r"bad.p:3: column 21: unexpected `\|`"),
        ("fof(a, axiom, p)", "lacks its `.`"),
        ("thf(a, axiom, p).", "`thf` is not supported"),
    ],
)
def test_tptp_errors_report_the_line_and_the_cause(write_file, text, message):
    write_file("other.p", "include('bad.p').")
    with pytest.raises(InputError, match=message):
        load_library(write_file("bad.p", text))


def test_sorted_binders_are_equivalent_to_guards():
    def parse(text):
        return tptp.parse_formula(Source(text))

    sorted_form = "! [A : ~ v1_x, B : (v2_x & m1_x(A))] : sort(B, v3_x)"
    assert parse(sorted_form) == parse(
        "![A]: (~ v1_x(A) => ![B]: ((v2_x(B) & m1_x(B, A)) => v3_x(B)))"
    )


def test_quoted_names_are_escaped_for_provers(write_file):
    problem = write_file(
        "odd.p",
        "fof('a) (exit', axiom, ![X]: ('it\\'s % (p'(X) => and(X))).\n"
        "fof(2, axiom, 'it\\'s % (p'(1)).\n"
        "fof(goal, conjecture, and(1)).",
    )
    (result,) = verify_statements(problem)
    assert (result.verdict, result.premises) == ("proved", ["a) (exit", "2"])


def test_a_tptp_theorem_with_64_guarded_variables_is_read():
    names = [f"X{n}" for n in range(64)]
    nested = "".join(f"![{x}]: (p({x}) => " for x in names) + "![X0]: q(X0, X9)" + ")" * 64
    guards = " & ".join(f"p({x})" for x in names)
    flat = f"![{', '.join(names)}]: (({guards}) => ![X0]: q(X0, X9))"
    assert tptp.parse_formula(Source(nested)) == tptp.parse_formula(Source(flat))


@pytest.mark.parametrize(
    "text",
    [
        "?[X,Y]: X != Y",
        "fof(g, conjecture, ?[X,Y]: X != Y).",
        "fof(g, conjecture, n1 != n2).",
        "![X]: r1_tarski(X, X)",
        "~ r2_hidden(k1_xboole_0, k1_xboole_0)",
    ],
)
def test_a_countersatisfiable_tptp_problem_is_not_proved(text):
    (result,) = verify_statements(text, timeout=0.3)
    assert result.verdict in ("open", "refuted")


@pytest.mark.parametrize(
    "text",
    [
        "fof(a, axiom, ![X]: X = c). fof(g, conjecture, ![X,Y]: X = Y).",
        "fof(a, axiom, sort(c, v1_a)). fof(g, conjecture, ?[X]: sort(c, X)).",
        "fof(g, conjecture, p1_a(c1_a) => p1_a(c1_a)).",
    ],
)
def test_a_tptp_theorem_is_proved(text):
    (result,) = verify_statements(text)
    assert result.verdict in ("proved", "trivial")


def test_a_named_library_interprets_tptp_symbols():
    (result,) = verify_statements("fof(g, conjecture, n1 != n2).", library="starter")
    assert result.verdict == "proved"
