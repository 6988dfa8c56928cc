import re
from pathlib import Path

import pytest

from conjecture.errors import InputError
from conjecture.statements.checker import Checker
from conjecture.statements.config import Effort
from conjecture.statements.loading import load_library

DOCUMENT = (Path(__file__).parents[4] / "docs" / "induction.md").read_text(encoding="utf-8")
LISTS = re.search(r"```mizar\n(.*?)```", DOCUMENT, re.S)[1]
EXTENSIONS = """
reserve y for Item;
pred x within p;
not x within nil;
x within cons(y, p) iff x = y or x within p;
func qrev(p, q) -> List;
qrev(nil, q) = q;
qrev(cons(x, p), q) = qrev(p, cons(x, q));
func remove(x, p) -> List;
remove(x, nil) = nil;
x = y implies remove(x, cons(y, p)) = remove(x, p);
x <> y implies remove(x, cons(y, p)) = cons(y, remove(x, p));
"""
PEANO = """
mode Num; reserve a, b, c for Num; func zero -> Num; func succ a -> Num priority 128;
inductive Num = zero | succ a;
func a + b -> Num priority 32; zero + b = b; succ a + b = succ (a + b);
func a * b -> Num; zero * b = zero; succ a * b = b + a * b;
"""
TREES = """
include starter;
mode Tree; reserve s, t for Tree; func leaf -> Tree; func node(s, t) -> Tree;
inductive Tree = leaf | node;
func size t -> Nat priority 128; size leaf = 1; size node(s, t) = size s + size t;
func mirror t -> Tree priority 128;
mirror leaf = leaf; mirror node(s, t) = node(mirror t, mirror s);
"""


@pytest.fixture
def check_in_theory(write_file, check_text):
    def check(theory, text, timeout=10):
        library = load_library(write_file("theory.miz", theory))
        return check_text(Checker(library, Effort(timeout=timeout)), text)

    return check


@pytest.mark.parametrize(
    ("theory", "text"),
    [
        (LISTS, "rev rev p = p"),
        (LISTS, "rev (p ++ q) = rev q ++ rev p"),
        (LISTS, "cons(x, p) <> p"),
        (LISTS + EXTENSIONS, "qrev(p, q) = rev p ++ q"),
        (LISTS + EXTENSIONS, "x within p ++ q iff x within p or x within q"),
        (LISTS + EXTENSIONS, "not x within remove(x, p)"),
        (PEANO, "a * b = b * a"),
        (TREES, "size mirror t = size t"),
    ],
    ids=lambda text: text[-30:],
)
def test_true_laws_are_proved_by_structural_induction(check_in_theory, theory, text):
    judgement = check_in_theory(theory, text)
    assert judgement.verdict == "proved"
    assert "induction on" in judgement.evidence


@pytest.mark.parametrize(
    ("theory", "text", "counterexample"),
    [
        (LISTS, "rev p = p", {"p": "cons(item_1, cons(item_2, nil))"}),
        (LISTS + "p ++ nil = p;", "rev p = p", {"p": "cons(item_1, cons(item_2, nil))"}),
        (PEANO, "a * a = a", {"a": "succ (succ zero)"}),
        (TREES, "size t < 2", {"t": "node(leaf, leaf)"}),
    ],
    ids=lambda text: str(text)[-30:],
)
def test_false_laws_are_refuted_on_the_smallest_terms(
    check_in_theory, theory, text, counterexample
):
    judgement = check_in_theory(theory, text, timeout=0)
    assert (judgement.verdict, judgement.counterexample) == ("refuted", counterexample)


@pytest.mark.parametrize(
    "axiom", ["for x, y being Item holds x = y;", "cons(x, p) = p ++ cons(x, nil);"]
)
def test_elements_are_not_assumed_distinct_if_an_axiom_forbids_it(check_in_theory, axiom):
    assert check_in_theory(LISTS + axiom, "rev p = p", timeout=0).verdict == "open"


def test_a_type_that_is_not_declared_inductive_has_no_induction(check_in_theory):
    theory = LISTS.replace("inductive List = nil | cons;", "")
    judgement = check_in_theory(theory, "p ++ nil = p")
    assert judgement.verdict == "refuted" and judgement.model


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("inductive List", "expected `=`"),
        ("inductive List = nil | snoc", "`snoc` must name one functor"),
        ("inductive List = nil | nil", "once"),
        ("inductive Item = nil", "whose result has this type"),
        ("inductive List = cons", "every constructor is recursive"),
        ("inductive set = nil", "expected a mode"),
    ],
)
def test_an_invalid_declaration_is_rejected(write_file, declaration, message):
    path = write_file("theory.miz", LISTS.replace("inductive List = nil | cons", declaration))
    with pytest.raises(InputError, match=rf"theory.miz:6: .*{message}"):
        load_library(path)


@pytest.mark.parametrize(
    "text",
    [
        "for n being Nat st n >= 4 holds 2 |^ n < n!",
        "for x being Real, n being Nat st x >= -1 holds (1 + x) |^ n >= 1 + n * x",
    ],
)
def test_induction_on_natural_numbers(starter, check_text, text):
    judgement = check_text(starter, text)
    assert (judgement.verdict, judgement.evidence) == (
        "proved",
        "by induction on n, from arithmetic",
    )


@pytest.mark.parametrize("text", ["n >= 3 implies 2 |^ n < n!", "2 |^ n < 100000"])
def test_induction_needs_both_the_base_case_and_the_step(starter, text):
    checker = Checker(starter.library, Effort(timeout=0.6))
    assert checker.run_provers(starter.language.parse(text)).verdict != "proved"


def test_a_recurrence_of_the_library_is_unfolded(check_in_theory):
    theory = """
    include starter; reserve n for Nat; func tri n -> Nat priority 128;
    TriZero: tri 0 = 0; TriStep: tri (n + 1) = tri n + n + 1;
    """
    judgement = check_in_theory(theory, "for n being Nat holds 2 * tri n = n * (n + 1)")
    assert (judgement.verdict, judgement.premises) == ("proved", ["TriZero", "TriStep"])


@pytest.mark.parametrize(
    ("axiom", "statement"),
    [
        (
            "theorem for a, b being set holds a = b or b = a & a <> a;",
            "cons(x, nil) = cons(y, nil)",
        ),
        ("mode Point; theorem for a being Point holds a <> a;", "cons(x, nil) = nil"),
    ],
)
def test_axiom_without_inductive_symbols_prevents_term_model(tmp_path, axiom, statement):
    path = tmp_path / "lists.miz"
    path.write_text(
        "mode Item; mode List; reserve x, y for Item, p for List; func nil -> List;"
        f"func cons(x, p) -> List; inductive List = nil | cons; {axiom}"
    )
    checker = Checker(load_library(path))
    judgement = checker.refute_on_terms(checker.language.parse(statement))
    assert judgement is None or judgement.szs_status != "CounterSatisfiable"
