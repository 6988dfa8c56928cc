"""External provers' options and output, and their resource limits."""

import shutil
import stat
import sys

import pytest

from conjecture.journal import is_failure
from conjecture.statements.provers.runner import (
    Prover,
    make_cvc5,
    make_eprover,
    make_vampire,
    run_prover,
    run_prover_on_text,
)
from conjecture.statements.syntax.export import make_problem
from conjecture.statements.verification import verify_statements

# Proves anything from p0 and p1 without the goal, with the options and names of its version.
VAMPIRE_SCRIPT = """#!/bin/sh
[ "$1" = --version ] && echo "Vampire {version} (Release build)" && exit
case "$*" in *--output_axiom_names*) names=on;; *) names=off;; esac
[ $names = {names} ] || {{ echo "User error: output_axiom_names is not a valid option"; exit 1; }}
echo "% SZS status ContradictoryAxioms"
echo "fof(f1,axiom,a,file('/dev/stdin',{first}))."
echo "fof(f2,axiom,~a,file('/dev/stdin',{second}))."
echo "% SZS output end Proof"
"""


@pytest.fixture
def install_program(write_file, monkeypatch):
    def install(name, script):
        path = write_file(f"bin/{name}", script)
        path.chmod(0o700)
        monkeypatch.setenv("PATH", str(path.parent))

    return install


@pytest.mark.parametrize(
    ("version", "names", "first", "second", "expected"),
    [
        ("4.9", "on", "p0", "p1", ("contradictory", ["a", "b"])),
        ("5.1.0", "off", "'p0'", "'p1'", ("contradictory", ["a", "b"])),
        ("5.1.0", "off", "unknown", "unknown", ("failed", [])),
        ("5.1.0", "off", "goal", "<p1>", ("failed", [])),
    ],
)
def test_a_proof_needs_readable_premises(
    starter, install_program, version, names, first, second, expected
):
    script = VAMPIRE_SCRIPT.format(version=version, names=names, first=first, second=second)
    install_program("vampire", script)
    parse = starter.language.parse
    premises = [("a", parse("1 in 3")), ("b", parse("not 1 in 3"))]
    result = run_prover(
        make_vampire(), make_problem(starter.library, premises, parse("1 in 2")), 5, 512
    )
    assert (result.status, list(result.used_premises)) == expected


def test_a_proof_that_names_no_formula_is_discarded(install_program):
    install_program("vampire", "#!/bin/sh\necho SZS status Theorem; echo SZS output end\n")
    (result,) = verify_statements("sqrt (- 1) = 0", timeout=1.5)
    assert result.verdict == "open"
    assert "premises could not be read" in result.evidence


@pytest.mark.skipif(not shutil.which("eprover"), reason="needs the E prover")
def test_a_usage_error_quotes_the_prover(starter):
    problem = make_problem(starter.library, [], starter.language.parse("1 = 1"))
    assert run_prover(make_eprover("--auto"), problem, 5, 2048).status == "proved"
    result = run_prover(make_eprover("--no-such-option"), problem, 5, 2048)
    assert result.status == "failed"
    assert "usage error" in result.error and "--no-such-option" in result.error


needs_e = pytest.mark.skipif(not shutil.which("eprover"), reason="needs the E prover")


@pytest.mark.parametrize(
    "prover", [make_cvc5(), pytest.param(make_eprover("--auto"), marks=needs_e)]
)
def test_status_distinguishes_proofs_contradictions_and_countermodels(starter, prover):
    def run_problem(goal, **premises):
        parsed = [(name, starter.language.parse(text)) for name, text in premises.items()]
        problem = make_problem(starter.library, parsed, starter.language.parse(goal))
        result = run_prover(prover, problem, 5, 2048)
        return result.status, list(result.used_premises)

    assert run_problem("1 in 2", a="1 in 3", b="1 in 3 implies 1 in 2", c="5 in 6") == (
        "proved",
        ["a", "b"],
    )
    assert run_problem("1 in 2", a="1 in 3", b="not 1 in 3") == ("contradictory", ["a", "b"])
    assert run_problem("1 in 2", a="1 in 3") == ("countermodel", [])


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("import os; os.abort()", "failed"),
        ("import time; time.sleep(600)", "failed"),
        ("bytearray(1 << 31); print('SZS status Theorem\\nSZS output end')", "failed"),
        ("print('SZS status Theorem')", "failed"),
        ("while True: pass", "unknown"),
    ],
)
def test_prover_limits_are_enforced(code, status):
    prover = Prover("stub", lambda path, seconds: [sys.executable, "-c", code])
    assert run_prover_on_text(prover, "", 0.2, 512).status == status


def test_a_prover_crash_leaves_only_its_statement_open(write_file, monkeypatch, tmp_path):
    vampire_path = write_file("bin/vampire", "#!/bin/sh\nkill -SEGV $$\n")
    vampire_path.chmod(stat.S_IRWXU)
    monkeypatch.setenv("PATH", str(vampire_path.parent))
    claims = write_file("claims.txt", "sqrt (- 1) = 0\n2 + 2 = 4\n")
    first, second = verify_statements(claims, timeout=1.5)
    assert (first.verdict, second.verdict) == ("open", "proved")
    assert "Vampire crashed or hung" in first.evidence
    assert [is_failure(each.to_json()) for each in (first, second)] == [True, False]
