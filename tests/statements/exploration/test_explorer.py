import pytest

import conjecture
from conjecture.statements.checker import Checker
from conjecture.statements.exploration.explorer import Explorer
from conjecture.statements.loading import load_library

LISTS = """
mode Item; mode List;
reserve x for Item, p, q, r for List;
func nil -> List; func cons(x, p) -> List; {declaration}
func p ++ q -> List; func rev p -> List priority 128;
theorem NotNil: cons(x, p) <> nil;
theorem Injective: cons(x, p) = cons(x, q) implies p = q;
theorem nil ++ q = q;
theorem cons(x, p) ++ q = cons(x, p ++ q);
theorem rev nil = nil;
theorem RevCons: rev cons(x, p) = (rev p) ++ cons(x, nil);
"""
QUASIGROUPS = r"""
mode Member; reserve a, b for Member;
func a * b -> Member; func a \ b -> Member; func a / b -> Member;
theorem L1: a * (a \ b) = b;
theorem a \ (a * b) = b;
theorem (b / a) * a = b;
theorem (b * a) / a = b;
"""
INDUCTIVE = "inductive List = nil | cons;"


def write_theory(directory, text):
    path = directory / "theory.miz"
    path.write_text(text)
    return path


def find_laws(library):
    checker = Checker(library)
    laws = Explorer(checker).find_laws({constructor.name for constructor in library.constructors})
    return {checker.language.show(law.formula).partition(" holds ")[2] for law in laws}


@pytest.mark.parametrize("declaration", ["", INDUCTIVE])
def test_laws_of_lists_are_found_without_axioms_or_instances(tmp_path, declaration):
    library = load_library(write_theory(tmp_path, LISTS.format(declaration=declaration)))
    assert find_laws(library) == {
        "p ++ nil = p",
        "rev (rev p) = p",
        "p ++ q ++ r = p ++ (q ++ r)",
        "rev p ++ rev q = rev (q ++ p)",
    }


def test_library_with_built_in_symbols_is_not_explored():
    assert find_laws(load_library()) == set()


@pytest.mark.parametrize(
    ("theory", "prompt", "law"),
    [
        (QUASIGROUPS, "L1", r"a / (b \ a) = b"),
        (LISTS.format(declaration=INDUCTIVE), "RevCons", "rev (rev p) = p"),
    ],
    ids=["quasigroups", "lists"],
)
def test_generate_proves_an_explored_law(tmp_path, theory, prompt, law):
    library = write_theory(tmp_path, theory)
    [result] = conjecture.generate(prompt, library=library, proposers=["exploration"])
    [candidate] = (each for each in result.candidates if each.statement.endswith(law))
    assert (candidate.verdict, candidate.source) == ("proved", "exploration")
