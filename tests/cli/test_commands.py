"""The command as users run it: its exit codes, its streams, and the modules that it imports."""

import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

COMMAND = [sys.executable, "-m", "conjecture"]


def run_command(*arguments, **options):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options
    )


def test_json_from_generate_is_accepted_by_verify(tmp_path):
    process = run_command("generate", "-", "--json", "--next", "2", input="-1,2,-4,8,-16,32,-64\n")
    (result,) = map(json.loads, process.stdout.splitlines())
    assert (result["id"], result["offset"]) == (None, 0)
    assert result["candidates"][0]["next"] == ["128", "-256"]
    assert result["candidates"][0]["source"] == "solvers"
    (tmp_path / "saved.json").write_text(process.stdout)
    checked = run_command(
        "verify", tmp_path / "saved.json", "-1,2,-4,8,-16,32,-64,128,-256", "--json"
    )
    assert json.loads(checked.stdout.splitlines()[0])["verdict"] == "holds"


@pytest.mark.parametrize(
    ("arguments", "exit_code", "expected_text"),
    [
        (["verify", "a(n) = n - 1", "-1,0,1,2"], 0, "agrees on 4 of 4"),
        (["verify", "a(n) = n", "0,1,3"], 1, "a(2) is 3, but the formula gives 2"),
        (["verify", "a(n) = 1/0", "0,1,3"], 3, "division by zero"),
        (["verify", "9^9^9^9", "0,1,3"], 3, "digits"),
        (["verify", "a(n) = [red]", "0,1,3"], 2, "`red` is not defined"),
        (["verify", "0,1,3"], 2, "no formulas of its own"),
        (["generate", "garbage"], 2, "`garbage` is not a number"),
        (["generate", "/dev/null"], 2, "holds no terms"),
        (["generate", "1,2,3", "--beam", "0"], 2, "--beam is 0"),
        (["generate", "1,2,3", "--bean", "5"], 2, "no option --bean"),
        (["generate", "1,2,3", "--proposers", "oracle"], 2, "no proposer `oracle`"),
        (["train", "nothing", "--out", "x"], 2, "neither a corpus directory nor a task"),
        (["fetch", "nothing"], 2, "nothing called"),
    ],
)
def test_exit_codes_and_messages(arguments, exit_code, expected_text):
    process = run_command(*arguments)
    assert process.returncode == exit_code
    assert expected_text in (process.stderr if exit_code == 2 else process.stdout)
    assert "Traceback" not in process.stderr


@pytest.mark.parametrize(
    ("arguments", "forbidden_modules"),
    [
        (["--help"], {"torch", "numba", "numpy"}),
        (["verify", "a(n) = n", "0,1,2"], {"torch", "numba", "numpy", "httpx"}),
        (["generate", "1,1,2,5,14,42,132,429,1430,4862,16796,58786"], {"torch", "numba"}),
        (["generate", "0,1,1,2,3,5,8,13,21,34,55,89,144,233,377"], {"torch", "numba"}),
        (["build-pairs", "recurrences", "--count", "20", "--out", "pairs"], {"torch"}),
    ],
)
def test_commands_load_only_what_they_need(arguments, forbidden_modules, tmp_path):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    process = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "conjecture.cli" in loaded and not loaded & forbidden_modules


def test_a_stopped_training_command_resumes(tmp_path):
    arguments = ["train", "recurrences", "--examples", "6400", "--threads", "1", "--out", tmp_path]
    process = subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True)
    assert "examples" in process.stderr.readline()
    process.send_signal(signal.SIGINT)
    assert "Repeat the command to resume" in process.communicate()[1]
    assert process.returncode == 130 and (tmp_path / "checkpoint.safetensors").exists()
    assert json.loads(run_command(*arguments, "--json").stdout)["examples"] == 6400


def read_readme_examples():
    text = (ROOT / "README.md").read_text()
    return re.findall(r"^\$ \./run (.*)\n((?:[^$`\n].*\n)*)", text, re.M)


@pytest.mark.parametrize(("line", "expected_output"), read_readme_examples())
def test_readme_examples_match_the_output(line, expected_output):
    assert expected_output and run_command(*shlex.split(line)).stdout.startswith(expected_output)


def test_training_leaves_no_leak_report_at_exit(tmp_path):
    options = ["--examples", "16", "--width", "16", "--layers", "1", "--out", "model"]
    command = [*COMMAND, "train", "gcd", *options]
    process = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, check=True)
    assert "leaked" not in process.stderr
