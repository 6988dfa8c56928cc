import pytest

from conjecture.errors import InputError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"X \/ Y /\ Z = X", r"for X, Y, Z being set holds X \/ (Y /\ Z) = X"),
        (r"X \ Y \/ Z = X", r"for X, Y, Z being set holds (X \ Y) \/ Z = X"),
        ("- x * y + z = 1", "for x, y, z being real number holds (- (x * y)) + z = 1"),
        ("a+b+c=c", "for a, b, c being real number holds (a + b) + c = c"),
        ("|.x.|-|.y.|=1", "for x, y being real number holds (|. x .|) - (|. y .|) = 1"),
        ("x > y", "for x, y being real number holds not x <= y"),
        ("n divides m", "for n, m being Nat holds n divides m"),
        ("x in dom f", "for x being set, f being Function holds x in dom f"),
        ("X meets Y", "for X, Y being set holds not X misses Y"),
        ("x ∈ X ∩ Y", r"for x, X, Y being set holds x in X /\ Y"),
        ("for A being Subset of X holds A = A", "for X for A being Element of bool X holds A = A"),
        ("for x st x in X holds x = X", "for X, x being set holds x in X implies x = X"),
        ("ex x being set st x = x", "not for x being set holds x <> x"),
        ("f.x = 1 or x = 2 & x = 3", "for f being Function, x holds f.x = 1 or (x = 2 & x = 3)"),
        (
            "for f being Function of X, Y, x being set holds f.x = x",
            "for X, Y being set for f being Function of X, Y for x being set holds f.x = x",
        ),
        (
            "! [B1 : v1_xreal_0] : sort(B1, v2_xxreal_0)",
            "for x being real number holds x is positive",
        ),
    ],
)
def test_equivalent_spellings_parse_to_the_same_formula(any_checker, text, expected):
    assert any_checker.language.parse(text) == any_checker.language.parse(expected)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("for x being set holds x = = x", "column 27: unexpected `=`"),
        ("for x being set holds", "column 22: the statement ends too soon"),
        ("(x = x", "column 7: .*`\\)`"),
        ("n gdc m = 1", "column 3: unknown symbol `gdc`. Did you mean `gcd`"),
        ("for n being nat holds n = n", "column 13: unknown symbol `nat`. Did you mean .*`Nat`"),
        ("x = 0.5", "column 5: there are no decimals"),
        ("x y = 1", "column 3: two terms stand side by side"),
        ("! [X] : r2_hiden(X, X)", "column 9: unknown symbol `r2_hiden`. Did you mean `r2_hidden`"),
        ("! [X] : (X = X & )", "column 18: unexpected"),
    ],
)
def test_syntax_errors_report_the_column(any_checker, text, message):
    with pytest.raises(InputError, match=message):
        any_checker.language.parse(text)


@pytest.mark.parametrize(
    "text",
    [
        "not " * 5000 + "x = x",
        "(" * 3000 + "x" + ")" * 3000 + " = x",
        " + ".join(["1"] * 400) + " = 1",
        "x = " + "9" * 5000,
        "x = x & " * 20000 + "x = x",
        "! [X] : " + "k1_tarski(" * 3000 + "X" + ")" * 3000 + " = X",
    ],
    ids=range(6),
)
def test_input_over_a_size_limit_is_rejected(starter, text):
    with pytest.raises(InputError, match=r"deep|digits|characters"):
        starter.language.parse(text)
