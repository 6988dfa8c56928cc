import io
import json
import sys
from itertools import product
from random import Random

import numpy as np
import pytest
from rich.console import Console

from conjecture.cli.rendering.statements import show_verdict
from conjecture.statements.checker import Checker
from conjecture.statements.core import logic
from conjecture.statements.loading import load_library
from conjecture.statements.provers.models import model as model_module
from conjecture.statements.provers.models.model import FiniteModel
from conjecture.statements.provers.runner import Prover
from conjecture.statements.verification import verify_statements
from conjecture.terms import Term

SEMIGROUPS = """
mode Member; reserve a, b, c for Member; func a * b -> Member;
theorem Associative: (a * b) * c = a * (b * c);
"""


@pytest.fixture
def semigroup_path(write_file):
    return write_file("semigroups.miz", SEMIGROUPS)


def test_a_false_law_is_refuted_by_tables_that_satisfy_the_axioms(semigroup_path):
    (result,) = verify_statements("a * b = b * a", library=semigroup_path)
    record = json.loads(json.dumps(result.to_json()))
    tables = {
        table["symbol"]: {tuple(x["arguments"]): x["value"] for x in table["entries"]}
        for table in record["model"]["tables"]
    }
    members = [element for (element,), is_member in tables["Member"].items() if is_member]
    times = tables["*"]
    for a, b, c in product(members, repeat=3):
        assert times[times[a, b], c] == times[a, times[b, c]]
    a, b = (int(record["counterexample"][name]) for name in "ab")
    assert record["verdict"] == "refuted" and times[a, b] != times[b, a]
    console = Console(file=io.StringIO())
    show_verdict(console, result)
    assert f"0 | {times[0, 0]} {times[0, 1]}" in console.file.getvalue()


def test_sampled_models_are_varied_and_satisfy_the_theory(semigroup_path):
    checker = Checker(load_library(semigroup_path))
    models = list(checker.model_finder.iter_models(seconds=1))
    consequence = checker.language.parse("(a * b) * (a * b) = a * (b * a) * b")
    commutativity = checker.language.parse("a * b = b * a")
    assert len({model.size for model in models}) > 1
    assert all(model.satisfies(consequence) for model in models)
    assert not all(model.satisfies(commutativity) for model in models)


@pytest.mark.parametrize("table", ["1 0 0 0", "0 1", "0 0 1 7"])
def test_an_invalid_model_is_discarded(write_file, table):
    axiom = "fof(a, axiom, ![X, Y, Z]: f(f(X, Y), Z) = f(X, f(Y, Z)))."
    checker = Checker(load_library(write_file("a.p", axiom)))
    output = f"table(U, 2)\ntable(s0, {table})\nSZS status Satisfiable"
    solver = Prover("stub", lambda *_: [sys.executable, "-c", f"print({output!r})"])
    search = checker.model_finder.find_countermodel(logic.FALSE, 5, solver)
    assert (search.model, search.run.status) == (None, "failed")


def test_a_library_with_built_in_symbols_has_no_finite_models(starter):
    assert list(starter.model_finder.iter_models(seconds=1)) == []


def sample_formula(rng, variables, depth):
    choice = rng.randrange(5) if depth else 4
    if not variables or choice < 2:
        variable = logic.make_variable(rng.choice("xyz"))
        return Term(
            "for", (variable, logic.SET, sample_formula(rng, [*variables, variable], depth - 1))
        )
    if choice < 4:
        left, right = (sample_formula(rng, variables, depth - 1) for _ in range(2))
        return logic.negate(Term(rng.choice(["and", "iff"]), (left, right)))
    x, y, z = rng.choices(variables, k=3)
    return Term(rng.choice("=p"), (Term("f", (x, y)), z))


def evaluate_naively(model, term, assignment):
    if term.head == "for":
        assignments = ({**assignment, term.args[0].head: x} for x in range(model.size))
        return all(evaluate_naively(model, term.args[2], x) for x in assignments)
    args = tuple(evaluate_naively(model, arg, assignment) for arg in term.args)
    if term.head in model.tables:
        return model.tables[term.head][args]
    if term.head in ("=", "iff"):
        return args[0] == args[1]
    return {"and": all(args), "not": not all(args)}.get(term.head, assignment.get(term.head))


@pytest.mark.parametrize("max_array_size", [1, 9, 1 << 20])
def test_vectorised_evaluation_agrees_with_naive_evaluation(monkeypatch, max_array_size):
    monkeypatch.setattr(model_module, "MAX_ARRAY_SIZE", max_array_size)
    rng, generator = Random(0), np.random.default_rng(0)
    for _ in range(100):
        shape = (size := rng.randint(1, 3), size)
        tables = {"f": generator.integers(size, size=shape), "p": generator.random(shape) < 0.8}
        model, formula = FiniteModel(size, tables), sample_formula(rng, [], 4)
        assert model.satisfies(formula) == evaluate_naively(model, formula, {})
