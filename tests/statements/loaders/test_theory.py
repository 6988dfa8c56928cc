import pytest

from conjecture.errors import InputError
from conjecture.statements.loading import load_library
from conjecture.statements.verification import verify_statements

GROUPS = """
mode Member;
reserve a, b, c for Member;
func a * b -> Member;
func e -> Member;
func a" -> Member priority 128;
attr a is central means for b holds a * b = b * a;
theorem Associative: (a * b) * c = a * (b * c);
theorem Unit: e * a = a;
theorem Inverse: (a") * a = e;
"""


def get_verdicts(text, library):
    return [result.verdict for result in verify_statements(text, library=library, timeout=4)]


def test_a_theory_declares_its_own_signature(write_file):
    library = write_file("groups.miz", GROUPS)
    claims = 'e * b = b; (a") * (a * b) = b; for X being set holds X * e = e;'
    assert get_verdicts(claims, library) == ["known", "proved", "ill-typed"]


def test_definitions_over_the_starter_library_are_executable(write_file):
    library = write_file(
        "squares.miz",
        "include starter; reserve n, m for Nat;\n"
        "func twice n -> Nat equals n + n;\n"
        "attr n is square means ex m st m <= n & m * m = n;",
    )
    (result,) = verify_statements("n is square implies twice n is square", library=library)
    assert (result.verdict, result.counterexample) == ("refuted", {"n": "1"})


def test_an_ambiguous_variable_type_is_reported(write_file):
    library = write_file(
        "two.miz",
        "mode Point; mode Line;\n"
        "definition let a, b be Point; pred a near b; end;\n"
        "definition let a, b be Line; pred a near b; end;",
    )
    with pytest.raises(InputError, match=r"type of `x` is ambiguous: .*`Point` or `Line`"):
        get_verdicts("x near y", library)
    assert get_verdicts("for x being Line holds x near y or not x near y", library) == ["trivial"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mode Point;\nfunc f(a) -> Point;", r"theory.miz:2: .*`reserve` missing"),
        ("mode Point;\nreserve a for Piont;", r"theory.miz:2: column 15: .*Did you mean `Point`"),
        ("mode Point;\ncommutativity;", r"theory.miz:2: .*must follow"),
        ("reserve a for set;\nA: a = a;\nA: a = a;", r"theory.miz:3: .*`A` is taken"),
        ("reserve a, b for set;\npred p a means a = b;", r"theory.miz:2: .*`b` is not among"),
        ("include theory.miz;", "includes itself"),
        (":: nothing", "declares and states nothing"),
    ],
)
def test_theory_errors_report_the_line_and_the_cause(write_file, text, message):
    with pytest.raises(InputError, match=message):
        load_library(write_file("theory.miz", text))


@pytest.mark.parametrize("text", [GROUPS, "% pets\nfof(a, axiom,\n  cat(tom)).\n"])
def test_bom_and_crlf_do_not_change_the_library(write_file, text):
    clean = load_library(write_file("a/theory.txt", text))
    saved = load_library(write_file("b/theory.txt", "\ufeff\r\n" + text.replace("\n", " \r\n\r\n")))
    assert list(saved.facts) == list(clean.facts)
