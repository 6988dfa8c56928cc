"""Input just past each limit of docs/limits.md, and within some, under resource caps.

python benchmarks/limits.py [NAME...]      only the cases whose names contain a NAME
"""

import contextlib
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MAX_MEMORY_BYTES = 4 << 30
MAX_CPU_SECONDS = 30
TRAIN = "--examples 64 --out model"
# Name -> (command, content of the file that the command calls FILE).
CASES = {
    "line": ("generate FILE", "1," * 25_000_001),
    "terms": ("generate FILE", "1\n" * 1_000_001),
    "term": ("generate FILE", "1,2," + "9" * 160_000),
    "value": ("verify a(n)=9^9^9^9 1,2,3", ""),
    "next": ("generate 1,2,3,4,5 --next 10001", ""),
    "offset": (f"generate 1,2,3,4,5 --offset {10**18 + 1}", ""),
    "beam": ("generate 1,2,3,4,5 --beam 1025", ""),
    "formula": ("verify FILE 1,2,3", "a(n) = " + "n+" * 100_000 + "n"),
    "formula nesting": ("verify FILE 1,2,3", "a(n) = " + "abs(" * 151 + "n" + ")" * 151),
    "series": ("verify G.f.:1/(1-x) 1,1,1 --offset 50001", ""),
    "primes": ("verify a(n)=prime(10^9+n) 1,2,3", ""),
    "factoring": ("verify a(n)=sigma((2^107-1)*(2^127-1)) 1,2,3", ""),
    "Bell": ("verify a(n)=Bell(20001+n) 1,2,3", ""),
    "statement": ("verify FILE", "for x being set holds x = x" + " & x = x" * 13_000),
    "statement nesting": ("verify FILE", "for x being set holds x = " + "bool " * 151 + "x"),
    "numeral": ("verify FILE", "for x being Nat holds x < " + "9" * 1001),
    "prompt": ("generate FILE", "for x being set holds x = x" + " & x c= x" * 700),
    "include": ("verify FILE", "include('FILE')."),
    "timeout": ("verify FILE --timeout 86401", "for x being set holds x = x"),
    "operand": (f"train gcd --maxint 10^101 {TRAIN}", ""),
    "Moebius": (f"train moebius --maxint 10^19 {TRAIN}", ""),
    "base": (f"train gcd --base 60001 {TRAIN}", ""),
    "vocabulary": (f"train FILE {TRAIN}", "".join(f"w{n}\ty\n" for n in range(65_001))),
    "example": (f"train FILE {TRAIN}", "x " * 4097 + "\ty\n"),
    "cell": (f"train FILE {TRAIN}", "1,2\n3," + "9" * 1001),
    "matrix": (f"train matrix_rank --dim1 101 {TRAIN}", ""),
    "subset": (f"train gcd --repeated 10000001 {TRAIN}", ""),
    "sweep": (f"sweep gcd {TRAIN} --seed {','.join(map(str, range(10_001)))}", ""),
    "loop": ("relations FILE", "ae" * 13 + "\t1\n"),
    "coefficient": ("relations FILE", f"ae\t{10**17 + 1}\n"),
    "completion": ("complete FILE --out whole.tsv", "a" * 11 + "e\t1\n"),
    "context": ("probe FILE --text 513", "text " * 1000),
    "width": (f"train gcd --width 4112 {TRAIN}", ""),
    "batch": (f"train gcd --batch {2**20 + 1} {TRAIN}", ""),
    "unknown terms": ("generate FILE", "0 1\n5002 1\n"),
    "array": ("generate FILE --array", ("1," * 40 + "1\n") * 41),
    "degree": ("generate FILE", "1, t, t^2, t^2001"),
    "polynomial power": ("generate FILE", "1, t, t^2, ((t+9^999)^999)^999"),
    "polynomials": ("generate FILE", "1, t, t^2" + ", t" * 450),
    "root": ("verify a(n)=RootOf(x^101-2,1) 1,2,3", ""),
    "finite sum": ("verify a(n)=Sum_{k=0..2000001}k 1,2,3", ""),
    "infinite sum": ("verify a(n)=Sum_{k>=1}sin(k)/k 1,2,3", ""),
    "infinite series": ("verify G.f.:Sum_{k>=1}x/k 1,2,3", ""),
    "divisors": ("verify a(n)=Sum_{d|60!}d 1,2,3", ""),
    "symbol": ("verify FILE", f"func {'f' * 81} -> set; 1 = 1;"),
    "distinct": ("verify FILE", f"fof(a, conjecture, $distinct({'a,' * 300}a))."),
    "TPTP nesting": ("verify FILE", f"fof(a, conjecture, p({'f(' * 151}a{')' * 151}))."),
    "value nesting": (
        f"train sort --test FILE {TRAIN}",
        "[1]\t[1]\n" * 9 + "[" * 102 + "]" * 102 + "\t[1]",
    ),
    "within terms": ("verify a(n)=1 FILE", "1\n" * 1_000_000),
    "within term": ("generate FILE", ",".join(str(n) * 157_000 for n in (1, 7, 2, 9, 4, 3))),
    "within next": ("generate 1,1,2,5,14,42,132,429,1430,4862 --next 10000", ""),
    "within unknown terms": ("generate FILE", "".join(f"{n * 200} {n}\n" for n in range(26))),
    "within array": ("generate FILE --array", ("1," * 39 + "2\n") * 40),
    "within polynomials": ("generate FILE", "1, t, t^2" + ", t" * 440),
    "within series": ("verify G.f.:x^49900/(1-x) 1,1,1 --offset 49900", ""),
    "within statement": ("verify FILE", "for x being set holds x = x" + " & x = x" * 12_000),
    "within distinct": (
        "verify FILE --timeout 2",
        f"fof(a, conjecture, $distinct({','.join(f'a{n}' for n in range(300))})).",
    ),
}


def set_resource_limits():
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))


def run_case(command, text):
    """Return the exit code, resource usage and message of `command`, with `text` in FILE."""
    with tempfile.TemporaryDirectory() as directory, contextlib.chdir(directory):
        Path("FILE").write_text(text)
        with Path("stdout").open("w") as stdout, Path("stderr").open("w") as stderr:
            arguments = [sys.executable, "-m", "conjecture", *command.split()]
            process = subprocess.Popen(
                arguments, stdout=stdout, stderr=stderr, preexec_fn=set_resource_limits
            )
            _, status, usage = os.wait4(process.pid, 0)
        message = Path("stderr").read_text() or Path("stdout").read_text()[-140:]
    return os.waitstatus_to_exitcode(status), usage, " ".join(message.split())


def main(*names):
    for name, case in CASES.items():
        if names and not any(each in name for each in names):
            continue
        exit_code, usage, message = run_case(*case)
        crash_label = "CRASH " * (exit_code < 0 or "Traceback" in message or "Error" in message)
        seconds = usage.ru_utime + usage.ru_stime
        print(
            f"{name:21}{crash_label}exit {exit_code}, {seconds:.1f} s: {message:.150}", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
