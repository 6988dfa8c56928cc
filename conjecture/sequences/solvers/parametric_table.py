"""The families that `parametric` searches, as formulas in n and the parameters u and v."""

import itertools
import math
from collections.abc import Iterator, Sequence

from conjecture.sequences.formulas.number_theory import compute_multiplicative_order, sieve_primes

# Outer functions of w, `;`-separated expressions for w, and the values of (u, v).
type FamilyGroup = tuple[Sequence[str], str, Sequence[tuple[int, int]]]

_UNUSED = [(0, 0)]  # for a family without parameters
_SIGNS = [(0, 1), (0, -1)]
_ROUNDED = ("floor(w)", "round(w)", "ceiling(w)")
_PARTS = ("numerator(w)", "denominator(w)")
_IDENTITY = ("w",)
_FACTOR_FUNCTIONS = tuple(
    f"{name}(w)"
    for name in ("tau", "sigma", "phi", "omega", "bigomega", "mu", "lpf", "gpf", "rad", "core")
)
_DIVISIBILITY_FUNCTIONS = (
    *("sopf(w)", "sopfr(w)", "w/core(w)", "sqrtint(w/core(w))", "sigma(w) - w", "w - phi(w)"),
    *("valuation(w,2)", "valuation(w,3)", "w/2^valuation(w,2)", "w mod n", "gcd(w,n)"),
)
_NEIGHBOUR_FUNCTIONS = (
    *("nextprime(w)", "prevprime(w)", "nextprime(w) - w", "w - prevprime(w)"),
    *("sqrtint(w)", "w - sqrtint(w)^2", "ceiling(sqrt(w))^2 - w"),
)
_DIGIT_FUNCTIONS = (
    *("sumdigits(w)", "reverse(w)", "hammingweight(w)", "rebase(w,2,10)", "1 + ((w - 1) mod 9)"),
    *("logint(w,10) + 1", "logint(w,2) + 1", "floor(w/10^logint(w,10))"),
    *("w mod 10", "w mod 100", "w/10^valuation(w,10) mod 10"),
)
_CLASSICAL_SEQUENCES = (
    "Fibonacci(n); Lucas(n); Catalan(n); partitions(n); Bell(n); Pell(n); Motzkin(n); "
    "n!; n! + 1; n! - 1; n^n; n^n + 1; binomial(2n,n); binomial(n,floor(n/2)); "
    "2^n + 1; 2^n - 1; 3^n + 1; 3^n - 1; 10^n + 1; (10^n - 1)/9; Product_{k=1..n} prime(k); "
    "composite(n); prime(n) + 1; prime(n) - 1; prime(n) + prime(n+1)"
)
_IRRATIONALS = ("Pi", "E", "GoldenRatio", "sqrt(2)", "sqrt(3)", "sqrt(5)", "sqrt(6)", "sqrt(7)")


def _list_u(first: int, last: int) -> list[tuple[int, int]]:
    """Return (u, 0) for each u from `first` to `last`."""
    return [(u, 0) for u in range(first, last + 1)]


def _list_pairs(us: Sequence[int], vs: Sequence[int]) -> list[tuple[int, int]]:
    return list(itertools.product(us, vs))


def _generate_fractions() -> Iterator[FamilyGroup]:
    yield _PARTS, "sigma_u(n)/n^u", _list_u(1, 24)
    yield _PARTS, "Sum_{k=1..n} 1/k^u; Sum_{k=1..n} (-1)^(k+1)/k^u", _list_u(1, 6)
    yield _PARTS, "Sum_{k=0..n} 1/(2k+1)^u; Sum_{k=0..n} (-1)^k/(2k+1)^u", _list_u(1, 4)
    yield _PARTS, "binomial(u/v,n); binomial(-u/v,n)", [(1, 2), (1, 3), (1, 4), (3, 2), (2, 3)]
    yield _PARTS, "Bernoulli(n); Bernoulli(2n); Bernoulli(2n)/(2n); Bernoulli(2n)/(4n)", _UNUSED
    yield _PARTS, "Sum_{k=1..n} 1/prime(k); phi(n)/n; n^n/n!; harmonic(n)/n; n*harmonic(n)", _UNUSED
    yield _PARTS, "Sum_{k=0..n} 1/binomial(n,k); (Sum_{k=0..n} 1/binomial(n,k))/(n+1)", _UNUSED
    yield _PARTS, "Sum_{k=1..n} 1/Fibonacci(k); Sum_{k=0..n} 1/binomial(2k,k)", _UNUSED
    yield _PARTS, "Sum_{k=1..n} mu(k)/k; Sum_{k=1..n} phi(k)/k; Sum_{k=1..n} 1/(n+k)", _UNUSED
    yield _PARTS, "Product_{k=1..n} (1+u/prime(k)); Product_{k=1..n} (1+u/k^2)", [(1, 0), (-1, 0)]
    yield (
        _PARTS,
        "u^n/n!; Sum_{k=0..n} u^k/k!; Sum_{k=1..n} u^k/k; Sum_{k=1..n} 1/(k*u^k)",
        [(u, 0) for u in (1, -1, 2, -2, 3, -3, 4, 5)],
    )
    progressions = [(u, v) for u in range(3, 7) for v in range(1, u)]
    yield _PARTS, "Sum_{k=0..n} 1/(u*k+v); Sum_{k=0..n} (-1)^k/(u*k+v)", progressions


def _generate_rounded_reals() -> Iterator[FamilyGroup]:
    fractions = [(u, v) for v in range(2, 13) for u in range(1, v) if math.gcd(u, v) == 1]
    yield _ROUNDED, "Pochhammer(u/v,n)", fractions
    yield _ROUNDED, "n*log(n); n/log(n); log(n!); log(n)^2; Pi*n^2; Pi*n^2/4; 4*Pi*n^3/3", _UNUSED
    yield _ROUNDED, "Pi^n; exp(n); exp(n/2); exp(sqrt(n)); n!/E; n!*E; sqrt(n!); n^Pi; n^E", _UNUSED
    yield _ROUNDED, "sinh(n); cosh(n); tan(n); n*sin(n); n*cos(n); n*tan(n); 1/sin(n)", _UNUSED
    yield _ROUNDED, "GoldenRatio^n; n*harmonic(n); n^2*GoldenRatio; n^2*sqrt(2); n^2*E", _UNUSED
    yield _ROUNDED, "n*exp(n); exp(n)/n; n^(n/2); n^sqrt(n); n^log(n); 2^sqrt(n); n^n/n!", _UNUSED
    yield _ROUNDED, "Sum_{k=1..n} sqrt(k); n^2*log(n); n*log_2(n); sqrt(n)*log(n)", _UNUSED
    yield _ROUNDED, "Sum_{k=1..n} k^(u/v)", [(1, 3), (1, 4), (2, 3), (3, 2)]
    yield _ROUNDED, "Pi*u^n; E*u^n; GoldenRatio*u^n; u^n/Pi; u^n/E", [(2, 0), (3, 0), (10, 0)]
    yield _ROUNDED, "sqrt(v)*u^n", _list_pairs((2, 10), (2, 3, 5, 10))
    yield _ROUNDED, "(u*Pi/v)^n; (u*Pi/v)^(n/2); (u*E/v)^n", [(1, 1), (2, 1), (1, 2)]
    yield _ROUNDED, "u^n/n^v; n!/u^(v*n)", _list_pairs(range(2, 11), (1, 2))
    yield (
        _ROUNDED,
        "u*log(n); u*log_2(n); u*log_10(n); u*sqrt(n); u*sin(n); u*cos(n)",
        [(u, 0) for u in (1, 2, 10, 100, 1000, 10_000, 100_000)],
    )
    yield _ROUNDED, "Gamma(n/2); n*log(prime(n)); prime(n)/log(prime(n)); prime(n)/n", _UNUSED
    yield _ROUNDED, "n^(u/v); (u/v)^n", [(3, 2), (5, 2), (7, 2), (4, 3), (5, 3), (5, 4), (7, 3)]
    multiples = "; ".join(f"n*{constant}; n/{constant}" for constant in _IRRATIONALS)
    yield ("floor(1/frac(w))", "floor(n/frac(w))", "floor(n*frac(w))"), multiples, _UNUSED
    yield _IDENTITY, "floor(1/frac(n*sqrt(u)))", [(8, 0), (10, 0)]
    yield ("floor(w*floor(n*w))", "floor(n^2*w)", "floor(n^3*w)"), "; ".join(_IRRATIONALS), _UNUSED


def _generate_compositions() -> Iterator[FamilyGroup]:
    functions = (
        _FACTOR_FUNCTIONS + _DIVISIBILITY_FUNCTIONS + _NEIGHBOUR_FUNCTIONS + _DIGIT_FUNCTIONS
    )
    yield functions, _CLASSICAL_SEQUENCES, _UNUSED
    yield _NEIGHBOUR_FUNCTIONS + _DIGIT_FUNCTIONS, "n^u; u^n", _list_u(2, 12)
    yield _FACTOR_FUNCTIONS, "u^n + v", _list_pairs(range(4, 11), (1, -1))
    yield _IDENTITY, "(n+u)^(n+v); (2n+u)^(n+v)", _list_pairs(range(-1, 4), range(-2, 3))
    yield ("w", "w mod u"), "n!/u^valuation(n!,u)", _list_u(2, 10)
    yield _IDENTITY, "n - sqrtnint(n,u)^u; (sqrtnint(n-1,u)+1)^u - n", _list_u(3, 4)
    yield _IDENTITY, "Product_{d|n} (u^d-1)^mu(n/d)", [*_list_u(2, 12), *_list_u(-12, -2)]
    yield (
        _IDENTITY,
        "Sum_{k=0..n-1} [(Min_{j>=0, (j = k or (j^u-k^u) mod n = 0)} j) = k]",
        _list_u(2, 12),
    )
    yield _IDENTITY, "rebase(n!,u,10)", _list_u(2, 10)
    yield _IDENTITY, "prime(n+1)*prime(n+2) mod prime(n); nextprime(n^2) - prevprime(n^2)", _UNUSED
    yield ("bigomega(w)", "omega(w)"), "binomial(u*n,n+v)", _list_pairs(range(2, 8), range(-3, 7))
    yield (
        _IDENTITY,
        "Sum_{k=0..logint(n+v,u)} u^k*(floor(n/u^k) + floor(v/u^k) mod u)",
        _list_pairs((2, 3, 4), range(1, 27)),
    )
    for stream in ("Champernowne(n,u)", "ChampernowneReversed(n,u)"):
        yield ("w", "u - 1 - w", "w + 1"), stream, _list_u(2, 10)


def _generate_floors() -> Iterator[FamilyGroup]:
    """Yield quasi-polynomials whose periods are too long for a recurrence to be fitted."""
    yield (
        ("floor(w)", "ceiling(w)"),
        "binomial(n,u)/n; binomial(n+u-1,u)/(n+u-1); binomial(n,u)/(u+1); binomial(n+u-1,u)/(u+1)",
        _list_u(3, 12),
    )
    yield (
        _IDENTITY,
        "Product_{k=0..u-1} floor((n+k)/v); Product_{k=0..u-1} floor((n+k+v-1)/v)",
        _list_pairs(range(2, 11), range(2, 11)),
    )


def _generate_late_patterns() -> Iterator[FamilyGroup]:
    """Yield common families whose first terms also fit a simpler, periodic formula."""
    yield _IDENTITY, "rebase(n,u,10)", _list_u(4, 9)
    yield _IDENTITY, "sumdigits(n,u)", _list_u(4, 16)
    yield _IDENTITY, "bitxor(n,u)", _list_u(4, 64)
    yield _IDENTITY, "floor(FallingFactorial(n,u)/v)", _list_pairs((2, 3, 4), range(7, 33))
    # The rank of u^n among the numbers u^i*v^j.
    ranks = "Sum_{k=0..n} (logint(u^k,v)+1)"
    yield _IDENTITY, ranks, list(itertools.permutations(range(2, 11), 2))


def _generate_power_parts() -> Iterator[FamilyGroup]:
    """Yield functions of the divisors of n that are u-th powers, or are free of those."""
    yield (
        ("Product_{k|n, k prime} k^w",),
        "valuation(n,k) mod u; -valuation(n,k) mod u; min(valuation(n,k),u-1); "
        "floor(valuation(n,k)/u); ceiling(valuation(n,k)/u); "
        "u*floor(valuation(n,k)/u); u*ceiling(valuation(n,k)/u)",
        _list_u(3, 6),
    )
    yield (
        ("Sum_{k|n} w", "Sum_{k|n} k*w"),
        "[rad(k)^(u-1) mod k = 0]; [sqrtnint(k,u)^u = k]; [k^u <= n]; [k^u < n]",
        _list_u(2, 5),
    )


def _generate_prime_powers() -> Iterator[FamilyGroup]:
    """Yield the largest of the prime powers whose product is n, and unitary analogues."""
    power = "k^valuation(n,k)"
    yield (
        ("w", "n - w", "n/w", "gcd(n-1,w)"),
        "n/(Min_{k>=1, (n mod k = 0 and omega(floor(n/k)) <= 1)} k); "
        f"Product_{{k|n, k prime}} ({power} - 1); Product_{{k|n, k prime}} ({power} + 1)",
        _UNUSED,
    )


def _generate_theta_series() -> Iterator[FamilyGroup]:
    """Yield the numbers of representations by a reduced binary quadratic form."""
    for middle in (1, 2, 3):
        form = f"u*k^2+{middle}*k*j+v*j^2"
        count = f"Sum_{{k=-sqrtint(n)..sqrtint(n)}} Sum_{{j=-sqrtint(n)..sqrtint(n)}} [{form} = n]"
        pairs = itertools.combinations_with_replacement(range(max(middle, 2), 13), 2)
        yield _IDENTITY, count, [(u, v) for u, v in pairs if u < 6]


def _generate_necklaces() -> Iterator[FamilyGroup]:
    """Yield necklaces, aperiodic ones and bracelets: with u black beads, or of u colours."""
    for size in ("n", "(n+u-1)", "(n+u)"):
        rotations = f"(Sum_{{d|gcd({size},u)}} {{}}(d)*binomial({size}/d,u/d))/{size}"
        necklaces, aperiodic = (rotations.replace("{}", name) for name in ("phi", "mu"))
        reflections = f"binomial(floor(({size}-(u mod 2))/2),floor(u/2))"
        yield (
            _IDENTITY,
            f"{necklaces}; {aperiodic}; ({necklaces} + {reflections})/2",
            _list_u(4, 12),
        )
    reflections = "(u^ceiling(n/2) + u^(floor(n/2)+1))/2"
    yield _IDENTITY, f"((Sum_{{d|n}} phi(d)*u^(n/d))/n + {reflections})/2", _list_u(2, 7)


def _generate_residues() -> Iterator[FamilyGroup]:
    """Yield Legendre symbols, and discrete logarithms to the least primitive root."""
    primes = sieve_primes(8)[1:]
    yield _IDENTITY, "Kronecker(n,u)", [(p, 0) for p in primes]
    coprime = "n + floor((n-1)/(v-1))"  # the nth number that the prime v does not divide
    prime_powers = [(p**e, p) for p in primes[:5] for e in (1, 2)]
    yield _IDENTITY, f"MultiplicativeOrder(u,{coprime})", prime_powers
    roots = [
        (next(g for g in range(2, p) if compute_multiplicative_order(g, p) == p - 1), p)
        for p in primes
        if p > 13
    ]
    yield _IDENTITY, "Min_{k>=0, ((u^k-n) mod v = 0)} k", roots


def _generate_digit_maps() -> Iterator[FamilyGroup]:
    """Yield sums and products over the digits of n with weights, and edits of the digits."""
    digit = "(floor(n/u^k) mod u)"
    yield (
        (f"Sum_{{k=0..logint(n,u)}} {digit}*w", f"Product_{{k=0..logint(n,u)}} w^{digit}"),
        "k+1; k+2; 2*k+1; k^2; (k+1)^2; (k+1)^3; triangular(k+1); prime(k+1); (k+1)!; "
        "Fibonacci(k+1); Fibonacci(k+2); Fibonacci(k+3); Lucas(k); Lucas(k+1); Catalan(k+1); "
        "primorial(k); 2^(k+1)-1; Pell(k+1)",
        _list_u(2, 3),
    )
    yield (
        ("(n mod w)*u + floor(n/w)", "(n mod u)*w + floor(n/u)", "n mod w", "w*u - 1 - n"),
        "u^logint(n,u)",
        _list_u(2, 10),
    )
    yield (  # concatenations with n
        ("n*10^(logint(w,10)+1) + w", "w*10^(logint(n,10)+1) + n"),
        "n^2; n^3; 2*n; 3*n; n+1; prime(n); composite(n); reverse(n,10); sumdigits(n,10)",
        _UNUSED,
    )
    quotient = "(-1)^k*floor((n+u*(u^(2*floor(k/2))-1)/(u+1))/u^k)"  # the digits in base -u
    yield _IDENTITY, f"Sum_{{k=0..logint(n,u)+2}} 10^k*({quotient} mod u)", _list_u(2, 10)
    yield _IDENTITY, "Sum_{k=2..n+1} Sum_{d in digits(n,k)} [d = u]", _list_u(0, 9)


def _generate_searches() -> Iterator[FamilyGroup]:
    """Yield least solutions: of primality, divisibility, congruences and leading digits."""
    progressions = _list_pairs((1, 2, 4, 6), (1, -1))
    yield ("w", "u*n*w + v"), "Min_{k>=1, (isprime(u*n*k+v))} k", progressions
    yield ("w", "n*2^w + v"), "Min_{k>=u, (isprime(n*2^k+v))} k", _list_pairs((0, 1), (1, -1))
    yield ("w", "n*w + v"), "Min_{k>=1, (issquare(n*k+v))} k", [(0, 1), (0, 4)]
    yield ("w", "binomial(w+u-1,u)"), "Min_{k>=1, (binomial(k+u-1,u) mod n = 0)} k", _list_u(2, 4)
    yield _IDENTITY, "Min_{k>=1, (Pochhammer(k,u) mod n = 0)} k", _list_u(2, 6)
    leading_digit = "floor(n*k/10^logint(n*k,10))"
    yield ("w", "n*w"), f"Min_{{k>=1, ({leading_digit} = u)}} k", _list_u(1, 9)
    yield _IDENTITY, "Min_{k>=n+1, (sumdigits(k,u) = sumdigits(n,u))} k", _list_u(2, 10)
    yield _IDENTITY, "Min_{k>=1, (prime(n+u)*k mod prime(n+v) = 1)} k", [(0, 1), (1, 0)]
    yield (
        (
            "Min_{k>=1, (MultiplicativeOrder(k,w) = Carmichael(w))} k",
            "w - (Min_{k>=1, (MultiplicativeOrder(-k,w) = Carmichael(w))} k)",
            "Min_{k>=2, (Kronecker(k,w) = -1)} k",
        ),
        "prime(n); prime(n+1)",
        _UNUSED,
    )
    yield _IDENTITY, "Min_{k>=1, (isprime(k*n!+v))} k; Min_{k>=1, (isprime(k*2^n+v))} k", _SIGNS
    yield _IDENTITY, "Min_{k>=1, (k! mod u^n = 0)} k", _list_u(2, 31)
    yield _IDENTITY, "Min_{k>=1, (k! mod n^u = 0)} k", _list_u(1, 9)
    yield (
        (
            "MultiplicativeOrder(u,w)",
            "floor(phi(w)/max(MultiplicativeOrder(u,w),1))",
            "ifelse(gcd(u,w) = 1,Min_{k>=1, ((u^k-1) mod w = 0 or (u^k+1) mod w = 0)} k,0)",
            "Min_{k>=1, (u^w*(u^k-1) mod w = 0)} k",
        ),
        "n; prime(n); prime(n+2); 2*n+1; u*n+1; u*n-1",
        _list_u(2, 12),
    )
    yield (
        (
            "Min_{k>=1, (Fibonacci(k) mod w = 0)} k",
            "Min_{k>=1, (Fibonacci(k) mod w = 0 and (Fibonacci(k+1)-1) mod w = 0)} k",
        ),
        "n; prime(n)",
        _UNUSED,
    )
    for power, exponents in (("u^{}", _list_u(2, 9)), ("({})^u", _list_u(2, 5))):
        value = power.format("k")
        condition = f"{value} >= n and floor({value}/10^(logint({value},10)-logint(n,10))) = n"
        yield ("w", power.format("w")), f"Min_{{k>=0, ({condition})}} k", exponents


def generate_family_groups() -> Iterator[FamilyGroup]:
    """Yield every group. Of two members with equal terms, the search prefers the earlier."""
    yield from _generate_fractions()
    yield from _generate_rounded_reals()
    yield from _generate_compositions()
    yield from _generate_floors()
    yield from _generate_late_patterns()
    yield from _generate_power_parts()
    yield from _generate_prime_powers()
    yield from _generate_theta_series()
    yield from _generate_necklaces()
    yield from _generate_residues()
    yield from _generate_digit_maps()
    yield from _generate_searches()
