"""Fuzz the readers of formulas and terms with atheris (`pip install atheris`).

    python benchmarks/fuzz_sequences.py formula|entry|terms -runs=50000 -artifact_prefix=runs/

Any text must be read or refused with InputError. A formula that is read must print as text that is
read back the same, and must get a verdict. `entry` audits the text as the formula lines of an OEIS
entry, with proofs. The other arguments are libFuzzer's.
"""

import sys
import tempfile
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["conjecture"]):
    from conjecture.errors import InputError
    from conjecture.journal import is_failure
    from conjecture.sequences.entry import Entry
    from conjecture.sequences.formulas.parser import parse_claim
    from conjecture.sequences.formulas.printer import format_formula
    from conjecture.sequences.io import inputs
    from conjecture.sequences.verification.entry_lines import create_entry_checks
    from conjecture.sequences.verification.pipeline import run_check
    from conjecture.sequences.verification.proving import prove_check
    from conjecture.sequences.verification.verdicts import judge_claim

TERM_VALUES = tuple(2**n for n in range(10))
FORMULAS = [
    "a(n+2) = 2n(n+1)*a(n+1) - a(n)!! mod 7 for n > 2, with a(0) = 0. - _Name_, Jan 1 2000",
    "Conjecture: (n+1)*a(n) + (2-4n)*a(n-1) = 0",
    "G.f.: x/(1-x-x^2)*Product_{k>=1} (1-x^k)^(1/2) + exp(x)",
    "T(n,k) = T(n-1,k-1) + k*binomial(n,k) for 1 <= k <= n",
    "Numbers k such that k^2 + 1 is prime and sigma_2(k) > 3",
    "Euler transform of period 2 sequence [1, 0]",
    "a(n) = Sum_{d|n} phi(d)*floor(n*r) if n is even, otherwise [x^n] 1/(1-x), where r = Pi",
    "a(2n) = Min_{k>=1, (isprime(k+n))} k, a(2n+1) == |b(n)| (mod 1.5), b(n) = A000045(n)",
    "G.f. A(x) satisfies: A(x) = 1 + x*A(x^2)*cbrt(1 - x)",
    "E.g.f. satisfies A'(x) = A(x)^2, A(0) = 1",
    "G.f.: 1/G(0), where G(k) = 1 - x/G(k+1)",
    "G.f.: 1/(1-x/(1-2x/(1-3x/(1-...))))",
    "G.f. G(t,z) satisfies G = 1 + z(1+t)G",
    "G.f.: 1/(1-x-x*y)",
    "Dirichlet g.f.: zeta(s)*zeta(s-1)",
    "Multiplicative with a(2^e) = 1, a(p^e) = p^e",
    "a(n*p) == a(n) (mod p^3) for primes p >= 5",
    "a(n) ~ 4^n/sqrt(Pi*n)",
    "Equals Sum_{k>=1} 1/k^2",
    r"a(n) = \sum_{k=0}^{n} \frac{\binom{n}{k}}{\lfloor \sqrt{k+1} \rfloor}",
    "a(n) = floor(n*RootOf(x^3 - x/2 - 1,1)) + FixedPoint(0->01,1->0,n) + BesselI(0,2)",
    "a(n) = Integral_{x=0..1} x^n*hypergeom([1,-n],[2],x) dx = 1 + 2 + ... + n",
]
ENTRIES = [
    "G.f.: 1/(1-2*x). - _Name_, Jan 1 2000\nConjecture: a(n) = 2*a(n-1) (with offset 0).",
    "From _Name_, Jan 1 2000: (Start)\nFor n >= 1:\na(n) = 2^n\n = 4*a(n-2), except n = 1.\n(End)",
    "a(n) = Sum_{k=0..n} C(n,k), where C(n,k) is the binomial coefficient.\nE.g.f.: exp(2x).",
    *FORMULAS,
]
TERMS = [
    "{1/2; -2/3; 4, ...}",
    "0.5, 1.25e-3, 7",
    'Title\n"n";"a(n)"\n1;2\n2;4\n',
    "# b-file\n0 1\n1 5\n",
    '[{"number": 1, "data": "-1,20", "offset": "3,2", "formula": ["n"]}]',
    '{"terms": ["1"], "candidates": [{"formula": "1", "also": []}]}\n[[1,2],[2,3]]',
    "%I A000001\n%S A000001 -1,20,\n%O A000001 3,2\n%F A000001 n\n",
    "1, ?, 4, 9",
    "1, t, t^2 - 1, (t^3 - 3t)/2",
    "In[1]:= Table[n, {n, 3}]\nOut[1]= {{1}, {1, 2}, {1, 2, 3}}",
    "| n | a(n) |\n|---|---|\n| 0 | \\frac{1}{2} |\n| 2 | 1\\,000 |",
    "array([[1, 2],\n  [3, 4]], dtype=int64)",
    "A000001 ,1,2,\nA000002 ,3,\n",
]


def fuzz_formula(text):
    claim = parse_claim(text)
    judge_claim(text, claim, Entry(TERM_VALUES), {}, 0.02)
    try:
        printed = format_formula(claim.formula)
        assert format_formula(parse_claim(printed).formula) == printed, printed
    except InputError as error:
        raise AssertionError("the printed formula does not parse") from error


def fuzz_entry(text):
    entry = Entry(TERM_VALUES, "A000079", 0, formulas=tuple(text.splitlines()))
    checks = create_entry_checks([entry], lookup=False)
    get_verdict = cache(partial(run_check, lookup=False, timeout=0.02))
    for check in checks:
        record = prove_check(check, get_verdict, 0.02).to_json()
        assert not is_failure(record), record["message"]


def fuzz_terms(text):
    list(inputs.parse_text_input(text, None, lookup=False))


def main():
    fuzz_target, seeds = {
        "formula": (fuzz_formula, FORMULAS),
        "entry": (fuzz_entry, ENTRIES),
        "terms": (fuzz_terms, TERMS),
    }[sys.argv[1]]

    def run_input(data):
        with suppress(InputError):
            fuzz_target(data.decode(errors="replace"))

    with tempfile.TemporaryDirectory() as corpus:
        for index, seed in enumerate(seeds):
            Path(corpus, str(index)).write_text(seed)
        atheris.Setup([sys.argv[0], corpus, "-seed=1", *sys.argv[2:]], run_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
