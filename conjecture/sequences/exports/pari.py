"""Export to PARI/GP, as a script for `gp -q`."""

from conjecture.sequences.exports.cases import ProgramSpec
from conjecture.sequences.exports.program_writer import Cases, Columns, Dialect

_UNARY = "abs sign floor round truncate frac numerator denominator exp log sin cos tan sinh cosh"
_UNARY += " asin atan zeta fibonacci prime primepi sigma omega bigomega core hammingweight"
_UNARY += " tanh acos asinh acosh atanh lambertw"
_BINARY = "max min gcd lcm valuation kronecker bitxor bitand bitor logint sqrtnint"
_TEMPLATES = {name: f"{name}({{}})" for name in _UNARY.split()}
_TEMPLATES |= {name: f"{name}({{}}, {{}})" for name in _BINARY.split()} | {
    "scalar": "({})",
    "real": "1.*({})",
    "iverson": "({})",
    "ifelse": "if({}, {}, {})",
    "both": "{} && {}",
    "either": "{} || {}",
    "pow": "{}^{}",
    "power": "(({})^({}))",
    "sum": "vecsum([{} | {} <- {}])",
    "product": "vecprod([{} | {} <- {}])",
    "least": "least({1}, {0} -> {2})",
    "where": ", {}",
    "range": "span({}, {})",
    "divisors": "divisors({})",
    "digits": "places({}, {})",
    "coefficient": "coefficient({}, x -> {})",
    "order": "serprec(x, 'x)",
    "Pi": "Pi",
    "I": "I",
    "list": "[{}]",
    "sec": "(1/cos({}))",
    "csc": "(1/sin({}))",
    "cot": "(1/tan({}))",
    "sech": "(1/cosh({}))",
    "csch": "(1/sinh({}))",
    "re": "real({})",
    "im": "imag({})",
    "gamma": "gamma_exact({})",
    "zeta": "zeta_exact({})",
    "hypergeom": "hypergeometric({}, {}, {})",
    "laguerre": "pollaguerre({}, {}, {})",
    "hermite": "polhermite({}, {})",
    "chebyshevt": "polchebyshev({}, 1, {})",
    "chebyshevu": "polchebyshev({}, 2, {})",
    "legendrep": "pollegendre({}, {})",
    "primorial": "vecprod(primes({}))",
    "liouville": "((-1)^bigomega({}))",
    "composite": "nonprime({} + 1)",
    "triangular": "binomial({} + 1, 2)",
    "sopf": "vecsum(primedivisors({}))",
    "E": "exp(1)",
    "EulerGamma": "Euler",
    "CatalanG": "Catalan",
    "rootof": "Set(polrootsreal(Pol({})))[{}]",
    "GoldenRatio": "((1 + sqrt(5))/2)",
    "sqrt": "(({})^(1/2))",
    "cbrt": "(z -> if(z, sign(z)*abs(z)^(1/3)))({})",
    "binomial": "choose({}, {})",
    "ceiling": "ceil({})",
    "reversion": "serreverse({})",
    "factorial": "gamma_exact({} + 1)",
    "partitions": "numbpart({})",
    "bernoulli": "bernfrac({})",
    "harmonic": "harmonic({})",
    "stirling1": "stirlings({}, {}, 1)",
    "stirling2": "stirlings({}, {}, 2)",
    "issquare": "issquare({})",
    "nextprime": "nextprime({} + 1)",
    "prevprime": "precprime({} - 1)",
    "sigma_k": "sigma({}, {})",
    "tau": "numdiv({})",
    "phi": "eulerphi({})",
    "psi": "dedekind({})",
    "mu": "moebius({})",
    "rad": "vecprod(primedivisors({}))",
    "sumdigits": "sumdigits(abs({}), {})",
    "maxdigit": "vecmax(places({}, {}))",
    "distinctdigits": "(#Set(places({}, {})))",
    "longestrun": "vecmax(runlengths({}, {}))",
    "shortestrun": "vecmin(runlengths({}, {}))",
    "oddruns": "vecsum([t % 2 | t <- runlengths({}, {})])",
    "carmichael": "lcm(znstar({})[2])",
    "powersumcount": "representations({}, {}, {}, {}, 0)",
    "distinctpowersumcount": "representations({}, {}, {}, {}, 1)",
    "contfrac": "contfrac({})[{} + 1]",
    "champernowne": "champernowne({}, {}, Vec)",
    "champernownereversed": "champernowne({}, {}, Vecrev)",
}
_DEFINITIONS = """
span(low, high) = [ceil(low)..floor(high)];
least(low, test) = while(!test(low), low++); low;
mod(u, v) = u - v*floor(u/v);
powmod(u, e, v) = if(denominator([u, e, v]) == 1 && e >= 0 && v > 0, \
lift(Mod(u, v)^e), mod(u^e, v));
coefficient(n, series) = foreach([24, 200], margin, \
iferr(return(polcoef(series('x + O('x^(max(n, 0) + margin))), n, 'x)), problem, )); \
polcoef(series('x + O('x^(max(n, 0) + 2000))), n, 'x);
log_b(u, v) = my(r = log(u)/log(v)); if(v^round(r) == u, round(r), r);
factorial2(n) = if(n < 0, factorial2(n + 2)/(n + 2), prod(i = 0, (n - 1)\\2, n - 2*i));
choose(n, k) = binomial(n, if(k <= n && n < 0 && !frac(n), n - k, k));
pochhammer(u, n) = prod(i = 0, n - 1, u + i);
falling(u, n) = prod(i = 0, n - 1, u - i);
multifactorial(n, step) = prod(i = 0, (n - 1)\\step, n - step*i);
gamma_exact(u) = if(type(u) == "t_INT", (u - 1)!, gamma(u));
zeta_exact(u) = if(type(u) == "t_INT" && u <= 0, (-1)^u*bernfrac(1 - u)/(1 - u), zeta(u));
hypergeometric(uppers, lowers, z) = my(t = 1, s = 1, k = 0); \
while(t *= z*vecprod([u + k | u <- uppers]), t /= (k + 1)*vecprod([v + k | v <- lowers]); \
s += t; k++; if(type(s) == "t_SER" && valuation(t, 'x) >= serprec(s, 'x), break)); s;
motzkin(n) = sum(k = 0, n\\2, binomial(n, 2*k)*binomial(2*k, k)/(k + 1));
pell(n) = ([2, 1; 1, 0]^n)[1, 2];
nonprime(n) = my(m = n); while(m - primepi(m) < n, m = n + primepi(m)); m;
lucas(n) = fibonacci(n - 1) + fibonacci(n + 1);
catalan(n) = binomial(2*n, n)/(n + 1);
stirlings(n, k, kind) = if(k < 0 || k > n, 0, stirling(n, k, kind));
bell(n) = sum(k = 0, n, stirling(n, k, 2));
primedivisors(n) = factor(n)[, 1]~;
lpf(n) = if(n == 1, 1, vecmin(primedivisors(n)));
gpf(n) = if(n == 1, 1, vecmax(primedivisors(n)));
sopfr(n) = my(m = factor(n)); if(n == 1, 0, m[, 1]~ * m[, 2]);
dedekind(n) = n*vecprod([1 + 1/p | p <- primedivisors(n)]);
places(n, base) = if(n, digits(n, base), [0]);
rebase(n, base, other) = subst(Pol(places(n, base)), 'x, other);
reverse(n, base) = fromdigits(Vecrev(digits(n, base)), base);
sortdigits(n, base) = fromdigits(vecsort(digits(n, base), , 4), base);
runlengths(n, base) = my(w = places(n, base), r = List([1])); \
for(i = 2, #w, if(w[i] == w[i - 1], r[#r]++, listput(r, 1))); Vec(r);
zeckendorfweight(n) = my(t = 0); while(n, my(i = 2); while(fibonacci(i + 1) <= n, i++); \
n -= fibonacci(i); t++); t;
stern(n) = my(u = 1, v = 0); while(n, if(n % 2, v += u, u += v); n \\= 2); v;
collatzsteps(n) = my(t = 0); while(n > 1, n = if(n % 2, 3*n + 1, n/2); t++); t;
arithmeticderivative(n) = my(m = factor(max(n, 1))); sum(i = 1, #m~, n*m[i, 2]/m[i, 1]);
semiprime(n) = my(m = 0); while(n, m++; n -= bigomega(m) == 2); m;
squarefree(n) = my(m = 0); while(n, m++; n -= issquarefree(m)); m;
partitionsq(n) = my(t = 'x + O('x^(n + 2))); polcoef(eta(t^2)/eta(t), n);
maxexponent(n) = if(n == 1, 0, vecmax(factor(n)[, 2]));
lucky(n) = my(w = vector(8*n, i, 2*i - 1), j = 2); \
while(w[j] <= #w, w = [w[i] | i <- [1..#w], i % w[j]]; j++); w[n];
multiplicativeorder(u, v) = if(gcd(u, v) == 1, znorder(Mod(u, v)));
sqrtperiod(n) = my(r = sqrtint(n), u = r, v = n - r^2, t = 0); \
while(v > 1, u = (r + u)\\v*v - u; v = (n - u^2)/v; t++); t + v;
powersum(n, k, e, m) = my(p = [i^e | i <- [m..m + n - 1]], s = [0]); \
for(j = 1, k, s = setbinop((u, v) -> u + v, s, p)[1..n]); s[n];
representations(n, k, e, m, gap) = if(k && n >= 0, \
sum(i = m, sqrtnint(n\\k, e), representations(n - i^e, k - 1, e, i + gap, gap)), n == 0);
rewrite(words, w) = my(r = List(), i = 1); while(i <= #w, my(image = [w[i]], size = 1); \
forstep(j = 1, #words, 2, my(last = i + #words[j] - 1); \
if(last <= #w && w[i..last] == words[j], image = words[j + 1]; size = #words[j]; break)); \
listput(r, image); i += size); concat(r);
fixedpoint(words, n) = my(w = words[1], old = w, m = n + 32); while(1, w = rewrite(words, w); \
if(w[1] == old[1], if(min(#w, #old) >= m && w[1..m] == old[1..m], return(w[n + 1])); old = w));
kolakoski(u, v, n) = my(w = List()); for(i = 1, n, my(t = if(i % 2, u, v)); \
for(j = 1, if(i <= #w, w[i], t), listput(w, t))); w[n];
champernowne(n, base, way) = concat([way(places(k, base)) | k <- [0..n]])[n + 1];
"""


def _format_function(name: str, parameters: list[str], cases: Cases, is_memoized: bool) -> str:
    parts = [part for condition, value in cases for part in (condition, value) if part]
    body = f"if({', '.join(parts)})" if len(parts) > 1 else parts[0]
    parameter_list = ", ".join(parameters)
    if is_memoized:
        key = f'["{name}", {parameter_list}]'
        body = f"my(v); if(!mapisdefined(known, {key}, &v), v = {body}; mapput(known, {key}, v)); v"
    return f"{name}({parameter_list}) = {body};"


def _format_program(formula: str, definitions: str, spec: ProgramSpec, columns: Columns) -> str:
    first_index = spec.first_index
    loop = f"for(n = {first_index}, {first_index + spec.term_count - 1}, print(a(n)));"
    if columns:
        first_column, last_column = columns
        step = f"if(k < {last_column}, k++, n++; k = {first_column})"
        loop = f"n = {first_index}; k = {first_column}; "
        loop += f"for(i = 1, {spec.term_count}, print(T(n, k)); {step});"
    preamble = f'default(realprecision, {100 + 5 * spec.term_count}); default(format, "g.17");'
    preamble += "\nknown = Map();" * ("(known," in definitions)
    return "\n".join([f"\\\\ {formula}", preamble, definitions.replace("\n\n", "\n"), loop])


_HELPERS = {line.partition("(")[0]: line for line in _DEFINITIONS.strip().splitlines()}
DIALECT = Dialect(_TEMPLATES, {}, _HELPERS, _format_function, _format_program)
