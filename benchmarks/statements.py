"""Measure reading, typing, printing and testing on the MML. Times are CPU seconds.

python benchmarks/statements.py load|types|printing|tester MML [--sample N]
python benchmarks/statements.py decoder MML --export mizar40.p.xz
"""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from statements_data import sample_theorems

from conjecture.statements.checker import Checker
from conjecture.statements.config import Effort
from conjecture.statements.core import logic
from conjecture.statements.loaders.mml import read_mml
from conjecture.statements.loaders.mml_files import read_mml_files
from conjecture.statements.loading import load_library
from conjecture.statements.syntax import tptp
from conjecture.statements.syntax.export import FirstOrderTranslator
from conjecture.statements.syntax.language import Language
from conjecture.statements.types.inference import Typer
from conjecture.terms import Term

# Groups of symbols that a mutant may substitute for one another.
_INTERCHANGEABLE_SYMBOLS = [
    ("k2_xboole_0", "k3_xboole_0", "k4_xboole_0"),
    ("k2_xcmplx_0", "k3_xcmplx_0", "k6_xcmplx_0", "k7_xcmplx_0"),
    ("k9_xtuple_0", "k10_xtuple_0"),
    ("k3_xxreal_0", "k4_xxreal_0"),
    ("k5_int_1", "k6_int_1", "k2_int_2", "k3_int_2"),
    ("r1_tarski", "r1_xboole_0", "r2_hidden"),
    ("k1_lattices", "k2_lattices"),
]


def measure_loading(arguments: argparse.Namespace) -> None:
    with tempfile.TemporaryDirectory() as os.environ["CONJECTURE_CACHE"]:
        seconds = []
        for label in ("first", "cached"):
            cpu = time.process_time()
            wall = time.perf_counter()
            fact_count = len(load_library(arguments.mml).facts)
            seconds.append(time.process_time() - cpu)
            wall = time.perf_counter() - wall
            print(f"{label}: {fact_count} facts, {seconds[-1]:.2f} s, {wall:.2f} s wall")
    print(f"the cache is {seconds[0] / seconds[1]:.0f} times as fast")


def normalize_formula(term: Term) -> object:
    """Return a normal form of `term` in `not`, `and` and `for`, with conjunctions as sets."""
    if term.head == "iff":
        return normalize_formula(
            Term(
                "and",
                (logic.make_implication(*term.args), logic.make_implication(*term.args[::-1])),
            )
        )
    parts = list(map(normalize_formula, term.args))
    if term.head != "and":
        return term.head, *parts
    flat = frozenset(x for part in parts for x in (part if isinstance(part, frozenset) else [part]))
    return flat if len(flat) > 1 else next(iter(flat))


def measure_decoder(arguments: argparse.Namespace) -> None:
    library = read_mml(read_mml_files(arguments.mml), "MML", reduce=False)
    translate = FirstOrderTranslator(library)
    counts = Counter[str]()
    theorems = {fact.name: fact.formula for fact in library.theorems()}
    # The TPTP reader merges the quantifiers of a formula that is nested too deeply.
    transforms = (lambda formula: formula), tptp.merge_quantifiers
    for entry in tptp.EntryReader().read_file(arguments.export):
        decoded = theorems.get(entry.name)
        if decoded and not any(part.head in ("setof", "the") for part in decoded.iter_subterms()):
            formulas = translate(decoded), logic.renumber_variables(entry.formula)
            is_equal = any(
                len({normalize_formula(transform(x)) for x in formulas}) == 1
                for transform in transforms
            )
            counts["agree" if is_equal else f"differs: {entry.name}"] += 1
    print(f"{len(theorems)} theorems; of those comparable, {dict(counts)}")


def measure_type_checking(arguments: argparse.Namespace) -> None:
    library = load_library(arguments.mml)
    facts = [library.facts[index] for index in sample_theorems(library, arguments.sample)]
    language = Language(library)
    start = time.process_time()
    failed = [fact.name for fact in facts if not language.is_well_typed(fact.formula)]
    warm_rate = len(facts) / (time.process_time() - start)
    start = time.process_time()
    for fact in facts[:100]:
        Language(library, Typer(library)).is_well_typed(fact.formula)
    cold_rate = len(facts[:100]) / (time.process_time() - start)
    print(f"{len(facts) - len(failed)} of {len(facts)} pass {failed[:20]}")
    print(f"{warm_rate:.0f} a second, {warm_rate / cold_rate:.0f} times the uncached rate")


def measure_printing(arguments: argparse.Namespace) -> None:
    library = load_library(arguments.mml)
    language = Language(library)
    counts = Counter[str]()
    for index in sample_theorems(library, arguments.sample):
        fact = library.facts[index]
        text, in_notation = language.format_statement(fact.formula)
        try:
            is_equal = language.parse(text) == fact.formula
        except Exception:
            is_equal = False
        style = "in notation" if in_notation else "with names"
        counts[style if is_equal else f"lost: {fact.name}"] += 1
    print({label: f"{count} ({count / counts.total():.1%})" for label, count in counts.items()})


def iter_mutants(term: Term) -> Iterator[Term]:
    """Yield `term` with one symbol replaced, two arguments swapped, or a conjunct changed."""
    head, args = term.head, term.args
    yield from (
        Term(other, args)
        for group in _INTERCHANGEABLE_SYMBOLS
        if head in group
        for other in group
        if other != head
    )
    if head not in logic.LOGICAL_HEADS and head != "=" and len(args) == 2 and args[0] != args[1]:
        yield Term(head, args[::-1])
    for index, arg in enumerate(args):
        before, after = args[:index], args[index + 1 :]
        if head == "and":
            yield logic.conjoin([*before, *after])
            yield logic.conjoin([*before, logic.negate(arg), *after])
        if arg.head != "type":
            yield from (
                logic.build_normalized(head, [*before, variant, *after])
                for variant in iter_mutants(arg)
            )


def measure_counterexample_search(arguments: argparse.Namespace) -> None:
    library = load_library(arguments.mml)
    checker = Checker(library, Effort(timeout=1))
    rng = Random(0)
    counts = Counter[str]()
    survivors = []
    start = time.process_time()
    for index in sample_theorems(library, arguments.sample):
        fact = library.facts[index]
        defined = logic.collect_symbols(fact.formula) - set(checker.evaluator.interpretations)
        if arguments.built_in and not {"functor", "predicate"}.isdisjoint(
            map(library.get_kind, defined)
        ):
            continue
        checker.typer.limit_cache_size()
        result = checker.search_counterexample(fact.formula)
        counts["theorems"] += 1
        if counts["theorems"] % 500 == 0:
            print(dict(counts), file=sys.stderr, flush=True)
        if result.truth_value is False:
            counts["refuted"] += 1
            print("refuted:", fact.name, checker.language.show(fact.formula), flush=True)
        if not result.truth_value and not result.passed_case_count:
            continue
        counts["evaluated"] += 1
        counts["exactly"] += bool(
            result.truth_value or result.passed_case_count > result.inexact_case_count
        )
        counts["in 5 or more cases"] += bool(result.truth_value or result.passed_case_count >= 5)
        variants = list(iter_mutants(fact.formula))
        rng.shuffle(variants)
        mutant = next(filter(checker.language.is_well_typed, variants[:5]), None)
        if mutant and counts["mutants"] < arguments.mutants:
            counts["mutants"] += 1
            if checker.search_counterexample(mutant).truth_value is False:
                counts["mutants refuted"] += 1
            else:
                survivors.append(mutant)
    print(dict(counts), f"{time.process_time() - start:.0f} s")
    # A mutant may be true, so the surviving mutants get the remaining checks.
    verdicts = Counter(
        str(checker.check(mutant).verdict) for mutant in survivors[: arguments.survivors]
    )
    print(f"verdicts on {verdicts.total()} of the {len(survivors)} other mutants: {dict(verdicts)}")


def main() -> None:
    measures = {
        "load": measure_loading,
        "decoder": measure_decoder,
        "types": measure_type_checking,
        "printing": measure_printing,
        "tester": measure_counterexample_search,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("mml", type=Path)
    parser.add_argument("--export", type=Path)
    parser.add_argument("--sample", type=int, default=0, help="theorems; 0 takes them all")
    parser.add_argument(
        "--built-in", action="store_true", help="test only what has built-in operations throughout"
    )
    parser.add_argument("--mutants", type=int, default=1000)
    parser.add_argument("--survivors", type=int, default=40)
    arguments = parser.parse_args()
    measures[arguments.measure](arguments)


if __name__ == "__main__":
    main()
