"""Guessing seeded random holonomic recurrences, beside FriCAS and ore_algebra.

    python benchmarks/guessing.py [--ore-python PYTHON] [--samples 1] [--seed 1]

Each sequence has 10 more terms than its recurrence needs. The peers are told the order and the
degree, and `conjecture` is not. Times are CPU seconds without start-up and reading the terms.
"""

import argparse
import random
import re
import shutil
import subprocess
import time

from flint import fmpz, fmpz_poly

import conjecture
from conjecture.sequences.guessing.engine import find_linear_recurrences

SHAPES = ((2, 2), (3, 5), (4, 12), (6, 10), (8, 20), (6, 40), (10, 50))  # (order, degree)
SPARE_COUNT = 10
NEXT_COUNT = 10
REPEATED_TERM_COUNT = 600  # a shorter sequence is guessed several times, and the mean is reported
# The peers compute the terms themselves, since FriCAS takes minutes to parse them.
FRICAS_SCRIPT = """)set output algebra off
guessPRec([1,1,2,5,14,42,132,429,1430,4862])
rows: List List Integer := {rows};
t: List Integer := {initial_terms};
value(row: List Integer, n: Integer): Integer == reduce(+, [row.(i+1)*n^i for i in 0..{degree}])
for n in {order}..{count}-1 repeat _
  t := concat(t, reduce(+, [value(rows.i, n)*t.(n+1-i) for i in 1..{order}]))
start := integer(GET_-INTERNAL_-RUN_-TIME()$Lisp)$SExpression;
found := [guessPRec(t, maxShift=={order}, maxDegree=={degree}, homogeneous==true) _
  for i in 1..{repeat_count}];
ticks := integer(GET_-INTERNAL_-RUN_-TIME()$Lisp)$SExpression - start;
)set output algebra on
output(concat(["RESULT ", string(#(found.1)), " ", string(ticks), "e-2"]))
)quit
"""
ORE_SCRIPT = """
import time
import sage.all__sagemath_symbolics
from sage.all__sagemath_modules import ZZ, binomial
from ore_algebra import OreAlgebra, guess
algebra = OreAlgebra(ZZ["n"], "Sn")
guess([binomial(2 * n, n) ** 2 + 2**n for n in range(60)], algebra)
terms = list(map(ZZ, {initial_terms}))
for n in range({order}, {count}):
    terms.append(sum(ZZ["n"](row)(n) * terms[n - i] for i, row in enumerate({rows}, 1)))
start = time.process_time()
found = [guess(terms, algebra, path=[({order}, {degree})]) for _ in range({repeat_count})]
print("RESULT", int(found[0].order() == {order}), time.process_time() - start)
"""


def sample_recurrence(
    order: int, degree: int, rng: random.Random
) -> tuple[list[list[int]], list[int]]:
    """Return the coefficients of a recurrence, and the terms to give with `NEXT_COUNT` more."""
    rows = [[*(rng.randint(-3, 3) for _ in range(degree)), rng.randint(1, 3)] for _ in range(order)]
    terms = [fmpz(rng.randint(1, 5)) for _ in range(order)]
    unknown_count = (order + 1) * (degree + 1) - 1
    for n in range(order, order + unknown_count + SPARE_COUNT + NEXT_COUNT):
        terms.append(sum(fmpz_poly(row)(n) * terms[n - lag] for lag, row in enumerate(rows, 1)))
    return rows, list(map(int, terms))


def time_peer(command: list[str], script: str, timeout: float) -> float | None:
    """Return the seconds that `script` reports, or None if it finds nothing within `timeout`."""
    try:
        run = subprocess.run(command, input=script, capture_output=True, text=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        return None
    match = re.search(r"RESULT [1-9] ([\d.e-]+)", run.stdout)
    return float(match[1]) if match else None


def time_conjecture(
    terms: list[int], expected: list[int], repeat_count: int
) -> tuple[bool, list[float]]:
    """Return whether `terms` are continued as `expected`, and the seconds of each stage."""
    times = [time.process_time()]
    for _ in range(repeat_count):
        list(find_linear_recurrences(terms, 0))
    times.append(time.process_time())
    (result,) = conjecture.generate(terms, lookup=False, proposers=["solvers"], timeout=60, jobs=1)
    times.append(time.process_time())
    is_correct = bool(result.candidates) and list(result.candidates[0].next) == expected
    if is_correct:
        (verdict,) = conjecture.verify(result.candidates[0].formula, terms, lookup=False, jobs=1)
        is_correct = verdict.verdict == "holds"
    times.append(time.process_time())
    return is_correct, [(times[i + 1] - times[i]) / (repeat_count, 1, 1)[i] for i in range(3)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ore-python", help="an interpreter that can import ore_algebra")
    parser.add_argument("--samples", type=int, default=1, help="sequences of each shape")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--timeout", type=float, default=60, help="seconds for a peer; 0 skips it")
    options = parser.parse_args()
    peers = {}
    if options.timeout and shutil.which("fricas"):
        peers["FriCAS"] = ["fricas", "-nosman"], FRICAS_SCRIPT
    if options.timeout and options.ore_python:
        peers["ore_algebra"] = [options.ore_python, "-"], ORE_SCRIPT
    rng = random.Random(options.seed)
    time_conjecture(sample_recurrence(3, 3, rng)[1], [], 1)  # loads the compiled code
    print("order", "degree", "terms", "found", "guess", "generate", "verify", *peers, sep="\t")
    for order, degree in (shape for shape in SHAPES for _ in range(options.samples)):
        rows, values = sample_recurrence(order, degree, rng)
        terms = values[:-NEXT_COUNT]
        repeat_count = max(1, REPEATED_TERM_COUNT // len(terms))
        is_correct, times = time_conjecture(terms, values[-NEXT_COUNT:], repeat_count)
        fields = {"order": order, "degree": degree, "count": len(terms), "rows": rows}
        fields |= {"initial_terms": terms[:order], "repeat_count": repeat_count}
        cells = [f"{seconds:.4f}" for seconds in times]
        for command, script in peers.values():
            seconds = time_peer(command, script.format(**fields), options.timeout)
            cells.append("none" if seconds is None else f"{seconds / repeat_count:.4f}")
        print(order, degree, len(terms), is_correct, *cells, sep="\t", flush=True)


if __name__ == "__main__":
    main()
