"""Verdicts on seeded random statements agree with brute force in Python, and with E.

Set CONJECTURE_DIFFERENTIAL_SCALE to multiply the number of statements.
"""

import math
import operator
import os
import shutil
import subprocess
from fractions import Fraction
from itertools import combinations, product
from random import Random

import pytest

from conjecture.errors import InputError
from conjecture.statements.checker import Checker
from conjecture.statements.config import Effort
from conjecture.statements.core.source import Source
from conjecture.statements.verification import verify_text

SCALE = int(os.environ.get("CONJECTURE_DIFFERENTIAL_SCALE", "1"))
ACCEPTED = ("proved", "known", "trivial")
DOMAINS = {
    "Nat": range(9),
    "Integer": range(-4, 5),
    "real number": [Fraction(numerator, 2) for numerator in range(-4, 5)],
    "set": [frozenset(members) for size in range(6) for members in combinations(range(5), size)],
}
RING_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
REAL_OPERATORS = RING_OPERATORS | {"/": lambda a, b: Fraction(a) / b if b else 0}
INTEGER_OPERATORS = RING_OPERATORS | {
    "div": lambda a, b: a // b if b else 0,
    "mod": lambda a, b: a % b if b else 0,
    "gcd": math.gcd,
    "lcm": math.lcm,
}
SET_OPERATORS = {
    "\\/": operator.or_,
    "/\\": operator.and_,
    "\\": operator.sub,
    "\\+\\": operator.xor,
}
EQUALITIES = {"=": operator.eq, "<>": operator.ne}
ORDERS = EQUALITIES | {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
INTEGER_RELATIONS = ORDERS | {"divides": lambda a, b: b % a == 0 if a else b == 0}
SET_RELATIONS = EQUALITIES | {"c=": operator.le, "c<": operator.lt, "misses": frozenset.isdisjoint}
SIGNATURES = {
    "Nat": (INTEGER_OPERATORS, INTEGER_RELATIONS),
    "Integer": (INTEGER_OPERATORS, INTEGER_RELATIONS),
    "real number": (REAL_OPERATORS, ORDERS),
    "set": (SET_OPERATORS, SET_RELATIONS),
}
CONNECTIVES = {"&": operator.and_, "or": operator.or_, "implies": operator.le, "iff": operator.eq}
UNARY_OPERATORS = [
    (["-"], [], operator.neg),
    (["|."], [".|"], abs),
    ([], ["|^", "2"], lambda value: value**2),
    ([], ["|^", "0"], lambda value: 1),
]

# A generated expression is its tokens, and a function from an assignment to its value.


def parenthesize(tokens):
    return tokens if len(tokens) == 1 else ["(", *tokens, ")"]


def combine_operands(rng, table, left, right):
    symbol = rng.choice(list(table))
    # `2--1` and `x<-1` are written without parentheses.
    is_negative_atom = len(right[0]) == 2 and symbol in ("-", "*", *ORDERS)
    right_tokens = right[0] if is_negative_atom else parenthesize(right[0])
    tokens = [*parenthesize(left[0]), symbol, *right_tokens]
    return tokens, lambda assignment: table[symbol](left[1](assignment), right[1](assignment))


def generate_term(rng, type_name, names, depth):
    if depth == 0 or rng.random() < 0.2:
        if rng.random() < 0.55:
            name = rng.choice(names)
            return [name], operator.itemgetter(name)
        value = rng.choice([0, 0, 1, 1, 2, 3])
        if type_name == "set":
            return ["{", str(value), "}"], lambda _: frozenset([value])
        return [str(value)], lambda _: value
    left = generate_term(rng, type_name, names, depth - 1)
    if type_name != "set" and rng.random() < 0.3:
        prefix, suffix, function = rng.choice(UNARY_OPERATORS)
        return [*prefix, *parenthesize(left[0]), *suffix], lambda values: function(left[1](values))
    right = generate_term(rng, type_name, names, depth - 1)
    return combine_operands(rng, SIGNATURES[type_name][0], left, right)


def generate_formula(rng, type_name, names, depth):
    if depth == 0 or rng.random() < 0.4:
        operands = [generate_term(rng, type_name, names, rng.randrange(3)) for _ in range(2)]
        return combine_operands(rng, SIGNATURES[type_name][1], *operands)
    if type_name != "set" and rng.random() < 0.3:
        name, bound = f"k{depth}", rng.randrange(4)
        tokens, evaluate = generate_formula(rng, type_name, [*names, name], depth - 1)
        quantifier, keyword, reduce = rng.choice([("for", "holds", all), ("ex", "&", any)])
        prefix = [quantifier, name, "being", "Nat", "st", name, "<", str(bound), keyword]
        return [*prefix, *parenthesize(tokens)], lambda assignment: reduce(
            evaluate(assignment | {name: value}) for value in range(bound)
        )
    operands = [generate_formula(rng, type_name, names, depth - 1) for _ in range(2)]
    return combine_operands(rng, CONNECTIVES, *operands)


def generate_statement(seed):
    rng = Random(seed)
    type_name = rng.choice(list(DOMAINS))
    names = ["X", "Y"] if type_name == "set" else rng.choice([["a", "c"], ["x", "n"]])
    tokens, evaluate = generate_formula(rng, type_name, names, 2)
    prefix = ["for", names[0], ",", names[1], "being", type_name, "holds"]
    return [*prefix, *tokens], evaluate, type_name, names


def join_tokens(tokens, rng, space_probability):
    text = tokens[0]
    for token in tokens[1:]:
        is_required = text[-1].isalnum() and token[0].isalnum()
        text += " " * (is_required or rng.random() < space_probability) + token
    return text


def test_spaces_between_tokens_do_not_change_the_formula(any_checker):
    for seed in range(60 * SCALE):
        tokens = generate_statement(seed)[0]
        expected = any_checker.language.parse(" ".join(tokens))
        for space_probability in (0, 0.5):
            text = join_tokens(tokens, Random(seed), space_probability)
            try:
                assert any_checker.language.parse(text) == expected, text
            except InputError as error:
                pytest.fail(f"{text}: {error}")


@pytest.mark.parametrize(("timeout", "count"), [(0, 40), (0.5, 8)])
def test_verdicts_agree_with_brute_force(any_checker, timeout, count):
    checker = Checker(any_checker.library, Effort(premises=32, timeout=timeout, trials=60))
    verdicts = set()
    for seed in range(count * SCALE):
        tokens, evaluate, type_name, names = generate_statement(f"{timeout}/{seed}")
        text = join_tokens(tokens, Random(seed), 0)
        judgement = checker.check(checker.language.read_statement(Source(text)))
        verdicts.add(judgement.verdict)
        assignments = product(DOMAINS[type_name], repeat=2)
        holds = all(
            evaluate(dict(zip(names, values_tuple, strict=True))) for values_tuple in assignments
        )
        if judgement.verdict in ACCEPTED:
            assert holds, text
        elif judgement.verdict == "refuted" and holds:
            # The counterexample must lie outside the enumerated domain.
            assert type_name != "set", text
            values = {name: Fraction(judgement.counterexample[name]) for name in names}
            if type_name != "real number":
                values = {name: int(value) for name, value in values.items()}
            assert not evaluate(values), text
    assert "refuted" in verdicts
    assert "ill-typed" not in verdicts


def generate_tptp_formula(rng, variables, depth):
    """Return a formula whose symbols look like Mizar's, or that has only equality."""
    if depth == 0:
        left, right = rng.choices([*variables * 3, "n1", "n2", "k1_xboole_0"], k=2)
        atoms = ["{} = {}", "{} != {}", "{} != {}", "r2_hidden({},{})", "r1_tarski({},{})"]
        return "(" + rng.choice(atoms).format(left, right) + ")"
    if rng.random() < 0.6:
        body = generate_tptp_formula(rng, [*variables, f"X{depth}"], depth - 1)
        return f"({rng.choice('!?')}[X{depth}]: {body})"
    left, right = (generate_tptp_formula(rng, variables, depth - 1) for _ in range(2))
    return f"({left} {rng.choice(['&', '|', '=>', '<=', '<=>', '<~>', '~|', '~&'])} {right})"


def get_eprover_status(axioms, goal):
    command = ["eprover", "--auto", "--silent", "--cpu-limit=1"]
    problem = f"{axioms} fof(g, conjecture, {goal})."
    output = subprocess.run(command, input=problem, capture_output=True, text=True).stdout
    return output.partition("SZS status ")[2].split()[0]


@pytest.mark.skipif(not shutil.which("eprover"), reason="eprover is not on PATH")
def test_tptp_verdicts_agree_with_eprover():
    for seed in range(6 * SCALE):
        rng = Random(seed)
        goal = generate_tptp_formula(rng, [], 3)
        axioms = f"fof(a, axiom, {generate_tptp_formula(rng, [], 2)})." if seed % 2 else ""
        (result,) = verify_text(f"{axioms} fof(g, conjecture, {goal}).", None, Effort(timeout=0.5))
        if result.verdict in ACCEPTED:
            assert get_eprover_status(axioms, goal) != "CounterSatisfiable", (axioms, goal)
        elif result.verdict == "refuted":
            assert get_eprover_status(axioms, goal) != "Theorem", (axioms, goal)
        else:
            assert result.verdict == "open"
