"""Export to Python, using sympy for exact numbers and python-flint for power series."""

import re

from conjecture.sequences.exports.cases import ProgramSpec
from conjecture.sequences.exports.program_writer import Cases, Columns, Dialect

_UNARY = "floor ceiling sign frac sqrt exp log sin cos tan sinh cosh asin atan zeta gcd lcm"
_UNARY += " factorial factorial2 fibonacci lucas catalan bell harmonic primepi"
_UNARY += " tanh acos asinh acosh atanh sec csc cot sech csch gamma re im"
_TEMPLATES = {name: f"{name}({{}})" for name in _UNARY.split()} | {
    "number": "S({})",
    "real": "N({}, 30)",
    "iverson": "int(bool({}))",
    "ifelse": "({1} if {0} else {2})",
    "both": "{} and {}",
    "either": "{} or {}",
    "pow": "{}**{}",
    "sum": "sum({} for {} in {})",
    "product": "prod({} for {} in {})",
    "least": "next({0} for {0} in count(S({1})) if {2})",
    "where": " if {}",
    "range": "span({}, {})",
    "divisors": "map(S, divisors({}))",
    "primedivisors": "map(S, primefactors({}))",
    "coefficient": "coefficient({}, lambda x: {})",
    "order": "ctx.cap",
    "Pi": "pi",
    "E": "E",
    "EulerGamma": "EulerGamma",
    "CatalanG": "Catalan",
    "rootof": "Poly({}, Dummy()).sqf_part().real_roots()[{} - 1]",
    "GoldenRatio": "GoldenRatio",
    "abs": "abs({})",
    "max": "max({}, {})",
    "min": "min({}, {})",
    "mod": "Mod({}, {})",
    "gcd": "gcd({}, {})",
    "lcm": "lcm({}, {})",
    "round": "floor({} + S.Half)",
    "truncate": "int({})",
    "numerator": "numer(S({}))",
    "denominator": "denom(S({}))",
    "log_b": "log({}, {})",
    "pochhammer": "rf({}, {})",
    "partitions": "partition({})",
    "stirling1": "stirling_number({}, {}, 1)",
    "stirling2": "stirling_number({}, {}, 2)",
    "I": "I",
    "lambertw": "LambertW({})",
    "falling": "ff({}, {})",
    "laguerre": "assoc_laguerre({}, {}, {})",
    "hermite": "hermite({}, {})",
    "chebyshevt": "chebyshevt({}, {})",
    "chebyshevu": "chebyshevu({}, {})",
    "legendrep": "legendre({}, {})",
    "primorial": "prod(map(prime, span(1, {})))",
    "liouville": "S(-1)**primeomega({})",
    "composite": "composite({})",
    "triangular": "binomial({} + 1, 2)",
    "sopf": "sum(primefactors({}))",
    "list": "[{}]",
    "prime": "prime({})",
    "nextprime": "nextprime({})",
    "prevprime": "prevprime({})",
    "valuation": "multiplicity({1}, {0})",
    "kronecker": "kronecker_symbol({}, {})",
    "issquare": "int(sqrt({}).is_Integer)",
    "sigma": "divisor_sigma({})",
    "sigma_k": "divisor_sigma({}, {})",
    "tau": "divisor_sigma({}, 0)",
    "phi": "totient({})",
    "mu": "mobius({})",
    "omega": "primenu({})",
    "bigomega": "primeomega({})",
    "lpf": "min(primefactors({}), default=1)",
    "gpf": "max(primefactors({}), default=1)",
    "rad": "prod(primefactors({}))",
    "sopfr": "sum(factorint({}, multiple=True))",
    "bitxor": "(int({}) ^ int({}))",
    "bitand": "(int({}) & int({}))",
    "bitor": "(int({}) | int({}))",
    "hammingweight": "int({}).bit_count()",
    "sumdigits": "sum(digits(abs({}), {}))",
    "maxdigit": "max(digits({}, {}))",
    "distinctdigits": "S(len(set(digits({}, {}))))",
    "longestrun": "max(run_lengths({}, {}))",
    "shortestrun": "min(run_lengths({}, {}))",
    "oddruns": "sum(length % 2 for length in run_lengths({}, {}))",
    "carmichael": "reduced_totient({})",
    "powersumcount": "representations({}, {}, {}, {}, 0)",
    "distinctpowersumcount": "representations({}, {}, {}, {}, 1)",
    "logint": "integer_log({}, {})[0]",
    "cbrt": "real_root({}, 3)",
    "sqrtnint": "integer_nthroot({}, {})[0]",
    "champernowne": "champernowne({}, {}, 1)",
    "champernownereversed": "champernowne({}, {}, -1)",
}
_SERIES_METHODS = "exp log sin cos tan sinh cosh tanh asin atan asinh atanh reversion"
_RECIPROCALS = {"sec": "cos", "csc": "sin", "cot": "tan", "sech": "cosh", "csch": "sinh"}
_SERIES_TEMPLATES = {name: f'({{}}).apply("{name}")' for name in _SERIES_METHODS.split()}
_SERIES_TEMPLATES |= {name: f'(1/({{}}).apply("{base}"))' for name, base in _RECIPROCALS.items()}
_SERIES_TEMPLATES |= {
    "sqrt": "power({}, S.Half)",
    "lambertw": "lambertw_series({})",
    "hypergeom": "hypergeom_series({}, {}, {})",
}
_DEFINITIONS = """
def span(low, high):
    return map(S, range(ceiling(low), floor(high) + 1))

def digits(n, base):
    return [S(d) for d in ntheory.digits(n, base)[1:]]

def rebase(n, base, other):
    return sum(d * S(other)**i for i, d in enumerate(digits(n, base)[::-1]))

def reverse(n, base):
    return sum(d * base**i for i, d in enumerate(digits(n, base)))

def sortdigits(n, base):
    return sum(d * base**i for i, d in enumerate(sorted(digits(n, base))))

def run_lengths(n, base):
    return [S(len(list(run))) for _, run in groupby(digits(n, base))]

def zeckendorfweight(n):
    index = next(i for i in count(2) if fibonacci(i + 1) > n)
    return 1 + zeckendorfweight(n - fibonacci(index)) if n else S(0)

def stern(n):
    left, right = 1, 0
    for bit in digits(n, 2)[::-1]:
        left, right = (left, left + right) if bit else (left + right, right)
    return S(right)

def collatzsteps(n):
    for step in count():
        if n == 1:
            return S(step)
        n = 3*n + 1 if n % 2 else n // 2

def arithmeticderivative(n):
    return S(sum(n // p * e for p, e in factorint(n).items()) if n else 0)

def semiprime(n):
    return S(next(islice((k for k in count(4) if primeomega(k) == 2), n - 1, None)))

def squarefree(n):
    return S(next(islice((k for k in count(1) if mobius(k)), n - 1, None)))

def partitionsq(n):
    counts = [1] + [0]*int(n)
    for part in range(1, n + 1, 2):
        for total in range(part, n + 1):
            counts[total] += counts[total - part]
    return S(counts[n])

def maxexponent(n):
    return S(max(factorint(n).values(), default=0))

def lucky(n):
    survivors = list(range(1, 16*n, 2))
    for index in count(1):
        if (step := survivors[index]) > len(survivors):
            return S(survivors[n - 1])
        del survivors[step - 1::step]

def multiplicativeorder(base, modulus):
    return S(0 if gcd(base, modulus) > 1 else n_order(base, modulus) if modulus > 1 else 1)

def sqrtperiod(n):
    return S(0 if sqrt(n).is_Integer else len(continued_fraction_periodic(0, 1, n)[-1]))

def powersum(n, k, e, m):
    sums = [0]
    for _ in range(k):
        sums = sorted({total + i**int(e) for total in sums for i in range(m, m + n)})[:n]
    return S(sums[n - 1])

def representations(n, k, e, m, gap):
    if not k or n < 0:
        return S(int(n == 0))
    bases = range(m, integer_nthroot(n // k, e)[0] + 1)
    return S(sum(representations(n - i**e, k - 1, e, i + gap, gap) for i in bases))

def champernowne(n, base, direction):
    return next(islice((d for k in count() for d in digits(k, base)[::direction]), n, None))

def fixedpoint(words, n):
    words = ["".join(map(str, word)) for word in words]
    images = dict(zip(words[-2::-2], words[::-2]))
    word = previous = words[0]
    while True:
        word = replace_matches("|".join(words[::2]), lambda match: images[match[0]], word)
        if word[0] == previous[0]:
            if len(word) > n + 32 and word[:n + 32] == previous[:n + 32]:
                return S(int(word[n]))
            previous = word

def kolakoski(first, second, n):
    terms = []
    for i in range(n):
        value = (first, second)[i % 2]
        terms += [value] * (terms[i] if i < len(terms) else value)
    return S(terms[n - 1])

def binomial(n, k):
    return sympy.binomial(n, n - k if S(n).is_Integer and k <= n < 0 else k)

def bernoulli(n):
    return (-1)**n * sympy.bernoulli(n)

def powmod(base, power, modulus):
    is_plain = all(S(v).is_Integer for v in (base, power, modulus)) and power >= 0
    return S(pow(int(base), int(power), int(modulus))) if is_plain else S(base)**power % modulus

def psi(n):
    return n * prod(1 + S(1)/p for p in primefactors(n))

def core(n):
    return prod(p for p, e in factorint(n).items() if e % 2)

def contfrac(value, n):
    value = Rational(N(value, 50 + 5*n))
    return next(islice(continued_fraction_iterator(value), n, None))

def stirling_number(n, k, kind):
    return stirling(n, k, kind=kind, signed=kind == 1) if 0 <= k <= n else S(0)

def multifactorial(n, step):
    return S(prod(range(n, 0, -step)))

def motzkin(n):
    return sum(binomial(n, 2*k) * catalan(k) for k in span(0, S(n)/2))

def pell(n):
    return (Matrix([[2, 1], [1, 0]])**n)[0, 1]

def nonprime(n):
    return S(1) if n == 1 else composite(n - 1)

def hypergeom(uppers, lowers, z):
    last = min(-u for u in uppers if S(u).is_Integer and u <= 0)
    ratio = lambda k: S(prod(rf(u, k) for u in uppers)) / prod(rf(v, k) for v in [1, *lowers])
    return sum(ratio(k) * z**k for k in span(0, last))

def scalar(value):
    return fmpq(S(value).p, S(value).q)

class Laurent:
    '''x**shift * series, where series has a nonzero constant term or is O(1).'''
    def __init__(self, series, shift=0):
        values = series.coeffs()
        zeros = next((i for i, value in enumerate(values) if value), series.prec)
        self.series = fmpq_series(values[zeros:], prec=series.prec - zeros)
        self.shift = shift + zeros
    @staticmethod
    def convert(value):
        return value if isinstance(value, Laurent) else Laurent(fmpq_series([value]))
    def expand(self, shift):
        gap = min(self.shift - shift, ctx.cap)
        if gap < 0:
            raise ArithmeticError("the series has a pole, or too few known terms")
        return fmpq_series([0]*gap + self.series.coeffs(), prec=self.series.prec + gap)
    def apply(self, name):
        return Laurent(getattr(self.expand(0), name)())
    def __add__(self, other):
        other = Laurent.convert(other)
        shift = min(self.shift, other.shift)
        return Laurent(self.expand(shift) + other.expand(shift), shift)
    def __mul__(self, other):
        other = Laurent.convert(other)
        return Laurent(self.series * other.series, self.shift + other.shift)
    def __pow__(self, exponent):
        if exponent < 0 and not self.series.prec:
            raise ArithmeticError("the divisor has no known term")
        base = self.series if exponent >= 0 else 1/self.series
        return Laurent(base**abs(exponent), self.shift * exponent)
    __radd__, __rmul__ = __add__, __mul__
    def __neg__(self): return self * -1
    def __sub__(self, other): return self + -other
    def __rsub__(self, other): return -self + other
    def __truediv__(self, other): return self * Laurent.convert(other)**-1
    def __rtruediv__(self, other): return self**-1 * other

def power(base, exponent):
    if isinstance(exponent, Laurent):
        return (exponent * base.apply("log")).apply("exp")
    if S(exponent).is_Integer and abs(exponent) < 2**20:
        return base**int(exponent)
    lead = base.series[0]
    unit = (Laurent(base.series/lead).apply("log") * scalar(exponent)).apply("exp")
    return Laurent(unit.series * scalar(S(str(lead))**exponent), int(base.shift * exponent))

def lambertw_series(z):
    return sum(z**k * fmpq((-k)**(k - 1), int(factorial(k))) for k in range(1, ctx.cap))

def hypergeom_series(uppers, lowers, z):
    ratio = lambda k: S(prod(rf(u, k) for u in uppers)) / prod(rf(v, k) for v in [1, *lowers])
    return sum(z**k * scalar(ratio(k)) for k in range(ctx.cap))

def coefficient(n, function):
    for margin in (24, 200, 2000):  # leading terms may cancel
        ctx.cap = max(int(n), 0) + margin
        try:
            value = Laurent.convert(function(Laurent(fmpq_series([1]), 1)))
        except ArithmeticError:
            continue
        if n < value.shift + value.series.prec:
            found = value.series[int(n) - value.shift] if n >= value.shift else fmpq(0)
            return Rational(int(found.p), int(found.q))
    raise ArithmeticError(f"the coefficient of x^{n} could not be computed")
"""
_IMPORTS = {
    r"@cache": "from functools import cache",
    r"\b(count|islice)\(": "from itertools import count, islice",
    r"\bgroupby\(": "from itertools import groupby",
    r"\bsympy\.": "import sympy",
    r"\bfmpq": "from flint import ctx, fmpq, fmpq_series",
    r"": "from sympy import *",
    r"\breplace_matches\(": "from re import sub as replace_matches",
    r"\bntheory\.": "from sympy import ntheory",
    r"\bstirling\(": "from sympy.functions.combinatorial.numbers import stirling",
}


def _format_function(name: str, parameters: list[str], cases: Cases, is_memoized: bool) -> str:
    lines = ["@cache"] * is_memoized + [f"def {name}({', '.join(parameters)}):"]
    lines += [f"    {', '.join(parameters)} = {', '.join(f'S({p})' for p in parameters)}"]
    for condition, value in cases:
        lines += [
            f"    if {condition}:\n        return {value}" if condition else f"    return {value}"
        ]
    return "\n".join(lines)


def _format_program(formula: str, definitions: str, spec: ProgramSpec, columns: Columns) -> str:
    first_index = spec.first_index
    loop = f"for n in range({first_index}, {first_index + spec.term_count}):\n    print(a(n))"
    if columns:
        first_column, last_column = columns
        row = f"range({first_column}, {last_column} + 1)"
        indices = f"((n, k) for n in count(S({first_index})) for k in {row})"
        loop = f"for n, k in islice({indices}, {spec.term_count}):\n    print(T(n, k))"
    body = f"sys.set_int_max_str_digits(0)\n\n{definitions}\n\n{loop}"
    imports = [line for pattern, line in _IMPORTS.items() if re.search(pattern, body)]
    return "\n".join([f"# {formula}", "import sys", *imports, "", body])


_HELPERS = {re.split(r"\W", text)[1]: text for text in _DEFINITIONS.strip().split("\n\n")}
DIALECT = Dialect(_TEMPLATES, _SERIES_TEMPLATES, _HELPERS, _format_function, _format_program)
