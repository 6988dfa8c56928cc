"""Accuracy beyond recurrences: constants and growth estimates.

python benchmarks/families.py constants DATA    DATA/cases/constants.jsonl, and random constants
python benchmarks/families.py growth DATA       whether error bars contain the true growth
"""

import argparse
import json
import math
import time
from pathlib import Path
from random import Random

from conjecture import generate, verify
from conjecture.sequences.formulas import reals
from conjecture.sequences.generation.growth import estimate_growth
from conjecture.sequences.solvers.builder import parse_table_entry
from conjecture.sequences.solvers.integer_relations import evaluate_constant

SUMMANDS = ("1", "Pi", "Pi^2", "log(2)", "log(3)", "zeta(3)", "CatalanG", "sqrt(2)", "sqrt(5)", "E")
FACTORS = ("2", "3", "Pi", "E", "Gamma(1/4)", "Gamma(1/3)", "zeta(3)", "log(2)")
SAMPLE_SIZE = 25


def find_best(terms, **options):
    (result,) = generate(terms, lookup=False, timeout=60, **options)
    return next(iter(result.candidates), None)


def format_digits(expression, digit_count):
    with reals.use_precision(1000):
        return evaluate_constant(parse_table_entry(expression, "n")).str(digit_count, radius=False)


def sample_constants(rng):
    """Return one random expression of each kind. The last kind is in no table."""

    def sample_fraction(limit):
        return f"({rng.choice((-1, 1)) * rng.randint(1, limit)}/{rng.randint(1, limit)})"

    degree = rng.randint(2, 8)
    lower_terms = "".join(f" + ({rng.randint(-9, 9)})*x^{power}" for power in range(1, degree))
    return {
        "fraction": f"{rng.randint(1, 10**9)}/(3*{rng.randint(1, 10**9)} + 1) + 1/7",
        "algebraic": f"RootOf(x^{degree}{lower_terms} - {rng.choice((11, 13, 17))},1)",
        "sum": " + ".join(f"{sample_fraction(8)}*{c}" for c in rng.sample(SUMMANDS, 3)),
        "product": "sqrt(Pi)*"
        + "*".join(f"{c}^{sample_fraction(4)}" for c in rng.sample(FACTORS, 3)),
        "none": f"sin({rng.random():.9f}) + 2*cos({rng.random():.9f})",
    }


def benchmark_constants(data):
    for line in (data / "cases/constants.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        best = find_best(case["digits"], proposers=["solvers"])
        print(f"{case['rule']:28}{best.formula if best else None}")
    rng = Random(0)
    samples = [sample_constants(rng) for _ in range(SAMPLE_SIZE)]
    for kind in samples[0]:
        verdicts = []
        start_time = time.process_time()
        for sample in samples:
            if best := find_best(format_digits(sample[kind], 50), proposers=["solvers"]):
                (result,) = verify(best.formula, format_digits(sample[kind], 100))
                verdicts.append(result.verdict == "holds")
        seconds = (time.process_time() - start_time) / SAMPLE_SIZE
        print(
            f"{kind:10} {sum(verdicts)} correct and {verdicts.count(False)} wrong "
            f"of {SAMPLE_SIZE}; {seconds:.2f} CPU s each"
        )


def benchmark_growth(_):
    """Score a(n) = Sum_k binomial(n,k)*binomial(2k,k)*u^k*v^(n-k), times a power of n!."""
    rng = Random(0)
    for term_count in (25, 100):
        covered = []
        for _ in range(4 * SAMPLE_SIZE):
            u, v, beta = rng.randint(1, 9), rng.randint(1, 9), rng.choice((0, 0, 1, 2))
            terms = [
                math.factorial(n) ** beta
                * sum(
                    math.comb(n, k) * math.comb(2 * k, k) * u**k * v ** (n - k)
                    for k in range(n + 1)
                )
                for n in range(term_count)
            ]
            if growth := estimate_growth(terms, 0):
                mu = 4 * u + v
                expected = math.sqrt(mu / (4 * u * math.pi)), mu, -0.5, beta
                estimates = growth.constant, growth.mu, growth.alpha, growth.factorial_power
                pairs = zip(estimates, expected, strict=True)
                covered.append(all(abs(e.value - value) <= e.error for e, value in pairs))
        print(
            f"{term_count} terms: {len(covered)} of {4 * SAMPLE_SIZE} estimated, "
            f"{sum(covered)} with all four values within their error bars"
        )


def main():
    benchmarks = {
        "constants": benchmark_constants,
        "growth": benchmark_growth,
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    benchmarks[args.benchmark](args.data)


if __name__ == "__main__":
    main()
