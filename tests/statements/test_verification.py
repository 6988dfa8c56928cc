import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from conjecture.cli.rendering.statements import show_verdict
from conjecture.errors import InputError
from conjecture.statements.verification import verify_statements


def test_a_file_gets_one_verdict_for_each_statement_in_order(write_file):
    claims = write_file(
        "claims.miz",
        ":: a comment\nreserve a, b for Integer;\n"
        "theorem Wrong: a <= a + b;\n"
        "for X being set\n  holds X + 1 = 1;\n"
        "a < b implies a + 1 <= b;\n",
    )
    results = [json.loads(json.dumps(result.to_json())) for result in verify_statements(claims)]
    assert [(result["id"], result["verdict"]) for result in results] == [
        ("Wrong", "refuted"),
        (f"{claims}:4", "ill-typed"),
        (f"{claims}:6", "trivial"),
    ]
    assert results[0]["statement"] == "for a, b being Integer holds a <= a + b"
    assert results[0]["counterexample"] == {"a": "0", "b": "-1"}


def test_statements_may_be_separated_by_newlines(write_file):
    claims = write_file(
        "claims.txt", "\ufeff# mine\r\nreserve k for Nat;\r\n\r\n0 <= k\r\n1 <= k\r\n"
    )
    assert [result.verdict for result in verify_statements(claims)] == ["proved", "refuted"]


def test_a_bad_line_is_reported_before_any_verdict(write_file):
    with pytest.raises(InputError, match=r"claims.txt:2: column 5: unexpected `=`"):
        verify_statements(write_file("claims.txt", "1 = 1\n1 = = 1\n"))


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (":: nothing", {}, "contains no statement"),
        ("absent.miz", {}, "No such file"),
        ("1 = 1", {"library": "absent"}, "no such library"),
        ("1 = 1", {"premises": -1}, "premises"),
        ("1 = 1", {"timeout": float("nan")}, "timeout"),
    ],
)
def test_invalid_input_is_rejected(source, options, message):
    with pytest.raises(InputError, match=message):
        verify_statements(source, **options)


@pytest.mark.parametrize(
    "text", ["n divides n * m", "![X]: (p(X) => ?[Y]: p(Y))", "p(a) => p(a)", "2 * x < x"]
)
def test_printed_statements_parse_to_the_same_verdict(text):
    (first,) = verify_statements(text)
    tptp_library = None if "p(" in text else "starter"
    for printed, library in ((first.statement, None), (first.tptp, tptp_library)):
        (second,) = verify_statements(printed, library=library)
        assert second.verdict == first.verdict


def test_an_exported_problem_is_proved_on_its_own(tmp_path):
    path = tmp_path / "problem.p"
    (result,) = verify_statements(r"{1} \ (Y \/ Z) c= {1} \ Y", premises=20, export=path)
    assert result.exported == str(path)
    assert path.read_text().count(", axiom,") <= 21  # one more says what the numerals are
    assert [result.verdict for result in verify_statements(path)] == ["proved"]
    if shutil.which("eprover"):
        process = subprocess.run(
            ["eprover", "--auto", "--silent", "--cpu-limit=10", path], capture_output=True
        )
        assert b"SZS status Theorem" in process.stdout


def test_exporting_never_overwrites_the_input(write_file, tmp_path):
    problem = write_file("g.p", "fof(g, conjecture, p | ~ p).")
    for export in (problem, tmp_path):
        with pytest.raises(InputError, match="overwrite"):
            verify_statements(problem, export=export)


def test_a_long_statement_is_not_wrapped():
    (result,) = verify_statements("[x, y] in [:X, Y:] implies " + " & ".join(["x in X"] * 12))
    console = Console(file=io.StringIO(), width=40)
    show_verdict(console, result)
    assert result.statement in console.file.getvalue()


DOCS_DIRECTORY = Path(__file__).parents[2] / "docs"


def run_command(*arguments, stdin=None):
    program = [sys.executable, "-c", "from conjecture.cli import main; main()"]
    return subprocess.run([*program, *arguments], input=stdin, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("claims", "exit_code"),
    [("x = x\n2 + 2 = 4", 0), ("x = x\n1 = 2", 1), ("sqrt (- 1) = 0", 3), ("x = x\nx = = x", 2)],
)
def test_the_command_prints_json_and_exits_by_the_worst_verdict(claims, exit_code):
    process = run_command("verify", "-", "--json", "--timeout", "0", stdin=claims)
    printed = [json.loads(line) for line in process.stdout.splitlines()]
    assert process.returncode == exit_code
    assert len(printed) == (0 if exit_code == 2 else len(claims.splitlines()))
    assert all(result.keys() >= {"id", "verdict", "evidence"} for result in printed)


@pytest.mark.parametrize("page", ["statements.md", "induction.md", "language.md"])
def test_documented_commands_print_the_documented_output(page):
    text = (DOCS_DIRECTORY / page).read_text(encoding="utf-8")
    examples = re.findall(r"^\$ conjecture (.*)\n((?:[^$`].*\n)+)", text, re.M)
    assert examples
    for arguments, expected_output in examples:
        process = run_command(*shlex.split(arguments))
        assert (process.stdout + process.stderr).split() == expected_output.split()


def test_documented_python_example_runs(write_file):
    text = (DOCS_DIRECTORY / "statements.md").read_text(encoding="utf-8")
    example = write_file("example.py", re.search(r"```python\n(.*?)```", text, re.S)[1])
    assert subprocess.run([sys.executable, example]).returncode == 0


def test_documented_theory_proves_its_example(write_file):
    text = (DOCS_DIRECTORY / "libraries.md").read_text(encoding="utf-8")
    library = write_file("groups.miz", re.search(r"```mizar\n(.*?)```", text, re.S)[1])
    assert [result.verdict for result in verify_statements("a * e = a", library=library)] == [
        "proved"
    ]
