"""Our accuracy and time on OEIS beside FriCAS's guessers and sympy's, under one time limit.

    python benchmarks/peers.py DATA/oeis [COUNT] [SECONDS]

Each tool is loaded beforehand, sees 25 terms and must give the next ten. A peer tries its guessers
from the cheapest, and the first answer counts. An answer that comes late is wrong, ours too.
"""

import os
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import sympy
from sympy.concrete import guess

from conjecture.sequences.config import GenerateConfig
from conjecture.sequences.entry import Entry
from conjecture.sequences.generation.pipeline import generate_chunk
from conjecture.sequences.io.reader import read_entries

GUESSERS = ["guessPade(l)", "guessRat(l)", "guessPRec(l)", "guessHolo(l)", "guessAlg(l)"]
GUESSERS += ["guess(l, [guessRat], [guessSum, guessProduct], maxLevel == 2)"]
GUESSERS += ["guessRec(l)", "guessADE(l)"]
WARMUP_SEQUENCES = [[n * n for n in range(25)], [pow(3, n**3, 11) for n in range(25)]]


def predict_with_conjecture(terms, timeout):
    config = GenerateConfig(lookup=False, timeout=0.6 * timeout)  # an attempt is never interrupted
    (result,) = generate_chunk(config, [Entry(tuple(terms))])
    return list(result.candidates[0].next) if result.candidates else None


def _run_sympy_guessers(terms):
    extended = list(map(sympy.Integer, terms))
    if len(vector := guess.find_simple_recurrence_vector(extended)) > 1:
        for _ in range(10):
            pairs = zip(vector[1:], reversed(extended), strict=False)
            extended.append(-sum(c * x for c, x in pairs) / vector[0])
        return extended[len(terms) :]
    for formula in guess.guess(extended):
        return [
            formula.subs(dict.fromkeys(formula.free_symbols, len(terms) + i)).doit()
            for i in range(1, 11)
        ]
    x = sympy.Symbol("x")
    end = len(terms) + 10
    for kind, formula in guess.guess_generating_function(extended, x, ["ogf", "egf"]).items():
        series = sympy.series(formula, x, 0, end).removeO()
        scale = sympy.factorial if kind == "egf" else lambda _: 1
        return [series.coeff(x, n) * scale(n) for n in range(len(terms), end)]
    return None


def predict_with_sympy(terms, timeout):
    def raise_timeout(*_):
        raise TimeoutError

    signal.signal(signal.SIGALRM, raise_timeout)
    try:
        signal.setitimer(signal.ITIMER_REAL, timeout)
        return _run_sympy_guessers(terms)
    except Exception:  # its guessers raise many exception types when they find nothing
        return None
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


class FricasSession:
    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        self.process = subprocess.Popen(["fricas", "-nosman"], start_new_session=True, **pipes)
        self.command_count = 0
        self.run_command(")set output algebra off\n)set message type off", 60)

    def run_command(self, text, timeout):
        """Return the output of `text`, or interrupt FriCAS and return None after `timeout`."""
        self.command_count += 1
        sentinel = f"done{self.command_count}."
        deadline = time.monotonic() + timeout
        output = ""
        self.process.stdin.write(
            f'{text}\n)lisp (format t "done~d.~%" {self.command_count})\n'.encode()
        )
        self.process.stdin.flush()
        while sentinel not in output:
            seconds_left = deadline - time.monotonic()
            if (
                seconds_left <= 0
                or not select.select([self.process.stdout], [], [], seconds_left)[0]
            ):
                os.killpg(self.process.pid, signal.SIGINT)
                return None
            output += os.read(self.process.stdout.fileno(), 1 << 16).decode()
        return output

    def wait_until_idle(self):
        while self.run_command("", 5) is None:
            pass

    def __call__(self, terms, timeout):
        deadline = time.monotonic() + timeout
        indices = f"{len(terms)}..{len(terms) + 9}"
        print_term = 'FORMAT(true, "<~a>~%", unparse(eval(r.1, n = i)::InputForm))$Lisp'
        lines = f"l := {list(terms)};"
        for guesser in GUESSERS:
            lines += (
                f"\nr := []; r := {guesser};\nif #r > 0 then for i in {indices} repeat {print_term}"
            )
            output = self.run_command(lines, deadline - time.monotonic())
            if output is None:
                return None
            if values := re.findall(r"<(.*)>", output):
                return [int(x) if re.fullmatch(r"-?\d+", x) else None for x in values]
            lines = ""
        return None


def main(data_directory, count=300, timeout=1.0):
    entries = list(read_entries(Path(data_directory) / "benchmark.txt"))
    count = int(count)
    timeout = float(timeout)
    sample = [entries[i * len(entries) // count].terms for i in range(count)]
    fricas = FricasSession()
    tools = {"conjecture": predict_with_conjecture, "FriCAS": fricas, "sympy": predict_with_sympy}
    for name, predict in tools.items():
        for terms in WARMUP_SEQUENCES:
            predict(terms, 20)
        correct_count = wrong_count = total_seconds = 0
        for terms in sample:
            fricas.wait_until_idle()
            start_time = time.monotonic()
            answer = predict(terms[:25], timeout)
            seconds = time.monotonic() - start_time
            is_correct = answer == list(terms[25:35]) and seconds <= timeout
            total_seconds += seconds
            correct_count += is_correct
            wrong_count += bool(answer) and not is_correct
        rates = f"{correct_count / count:7.1%} correct{wrong_count / count:7.1%} wrong or late"
        print(f"{name:12}{rates}{total_seconds / count:7.2f} s each", flush=True)
    os.killpg(fricas.process.pid, signal.SIGKILL)


if __name__ == "__main__":
    main(*sys.argv[1:])
