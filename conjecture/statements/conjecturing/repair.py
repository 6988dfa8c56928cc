"""Repair: find one hypothesis that excludes every counterexample of a refuted statement.

The hypotheses to try are those that related theorems assume. One that holds on a known
counterexample is discarded at the cost of one evaluation, and each other one that fails adds its
counterexample to the known ones. So `X /\\ Y = X` becomes `X c= Y implies X /\\ Y = X`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, permutations

from conjecture.statements.checker import Checker
from conjecture.statements.conjecturing.variants import build_statement, filter_well_typed
from conjecture.statements.core import logic
from conjecture.statements.core.library import Library
from conjecture.statements.semantics.counterexamples import SearchResult
from conjecture.statements.semantics.domains import Environment
from conjecture.statements.semantics.evaluator import StepLimitError
from conjecture.statements.semantics.interpretations import EMPTY_SET
from conjecture.terms import Term

MAX_TEMPLATES = 40
MAX_TEMPLATE_VARIABLES = 3
MAX_TEMPLATE_SIZE = 6  # subterms
MAX_HYPOTHESES = 200  # instances of templates, for one statement
MAX_SEARCHES = 10  # for a counterexample, for one statement
MIN_PASSED_CASES = 12  # with fewer, the hypothesis leaves little to claim
TRIAL_COUNT = 100
_EVALUATION_STEPS = 500
_DEGENERATE_HEADS = frozenset({"=", "v1_xboole_0", "v1_zfmisc_1", "v2_struct_0", "v7_struct_0"})


def collect_hypothesis_templates(library: Library, theorems: Iterable[Term]) -> list[Term]:
    """Return the most frequent small assumptions of `theorems`, with variables `?t0`, `?t1`..."""
    counts: Counter[Term] = Counter()
    for theorem in theorems:
        binders, literals = logic.split_negation(theorem)
        adjectives = [
            logic.apply_literal(literal, variable)
            for variable, type_ in binders
            for literal in type_.args
            if library.get_kind(logic.get_atom(literal).head) == "adjective"
        ]
        for literal in filter(_is_usable, [*literals[:-1], *adjectives]):
            names = dict.fromkeys(logic.iter_free_variables(literal))
            if 0 < len(names) <= MAX_TEMPLATE_VARIABLES:
                holes = {name: logic.make_variable(f"t{i}") for i, name in enumerate(names)}
                counts[literal.substitute(holes)] += 1
    return [template for template, _ in counts.most_common(MAX_TEMPLATES)]


def _is_usable(literal: Term) -> bool:
    """Reject compound or large literals, and those that fix a value, such as `x is empty`."""
    subterms = list(logic.get_atom(literal).iter_subterms())
    return (
        len(subterms) <= MAX_TEMPLATE_SIZE
        and all(subterm.head not in logic.LOGICAL_HEADS for subterm in subterms)
        and literal.head not in _DEGENERATE_HEADS
        and not (literal.head == "r1_tarski" and literal.args[1].head == EMPTY_SET)
    )


def _iter_instances(templates: Sequence[Term], variables: Sequence[Term]) -> Iterator[Term]:
    for template in templates:
        holes = list(dict.fromkeys(logic.iter_free_variables(template)))
        for values in permutations(variables, len(holes)):
            yield template.substitute(dict(zip(holes, values, strict=True)))


def repair_statement(
    checker: Checker, formula: Term, refutation: SearchResult, templates: Sequence[Term]
) -> Term | None:
    """Return `formula` with an instance of `templates` as a further hypothesis, or None.

    `refutation` has a counterexample to `formula`. The result passed its tests, but is not proved.
    """
    binders, literals = logic.split_negation(formula)
    scope = checker.typer.bind_variables(binders)
    counterexamples = [_get_environment(refutation)]

    def excludes_counterexamples(hypothesis: Term) -> bool:
        checker.evaluator.reset(_EVALUATION_STEPS)
        with suppress(StepLimitError):
            evaluate = checker.evaluator.compile_formula(
                checker.typer.intern_term(hypothesis, scope)
            )
            return all(evaluate(dict(x)) is False for x in counterexamples)
        return False

    search_count = 0
    instances = _iter_instances(templates, [variable for variable, _ in binders])
    for hypothesis in islice(instances, MAX_HYPOTHESES):
        if logic.negate(hypothesis) in literals or hypothesis in literals:
            continue
        # The binders keep their names, so that all counterexamples assign the same variables.
        body = logic.negate(logic.conjoin([hypothesis, *literals]))
        is_well_typed = any(filter_well_typed([logic.make_forall(binders, body)], checker.typer))
        if not is_well_typed or not excludes_counterexamples(hypothesis):
            continue
        _, search = checker.check_on_values(logic.make_forall(binders, body), TRIAL_COUNT)
        if search.truth_value is None and search.passed_case_count >= MIN_PASSED_CASES:
            return build_statement(binders, [hypothesis, *literals])
        if search.counterexample:
            counterexamples.append(_get_environment(search))
        search_count += 1
        if search_count == MAX_SEARCHES:
            break
    return None


def _get_environment(search: SearchResult) -> Environment:
    return {variable.head: value for variable, value in search.counterexample}
