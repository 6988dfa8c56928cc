import json
import sys

import pytest

import conjecture
from conjecture.cli import main


@pytest.fixture
def run_command(monkeypatch, capsys):
    """Run the command in this process; return its exit code, standard output and standard error."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["conjecture", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def run_json_command(run_command):
    """Run a command that must succeed, and return its JSON records."""

    def run(*arguments):
        exit_code, stdout, stderr = run_command(*arguments, "--json")
        assert exit_code == 0, stderr
        return list(map(json.loads, stdout.splitlines()))

    return run


@pytest.fixture
def write_file(tmp_path):
    def write_text(text, name="data.txt"):
        (path := tmp_path / name).write_bytes(text.encode())
        return path

    return write_text


@pytest.fixture(scope="session")
def tiny_options():
    """The options of a run that takes a few steps."""
    return {"examples": 256, "width": 16, "layers": 1, "batch": 64, "threads": 1, "device": "cpu"}


@pytest.fixture(scope="session")
def parity_model(tmp_path_factory, tiny_options):
    """A model that has learned (a + b) mod 2 from decimal digits."""
    model_directory = tmp_path_factory.mktemp("parity")
    options = tiny_options | {
        "examples": 24_000,
        "width": 32,
        "base": 10,
        "maxint": 999,
        "modulus": 2,
        "embedding": "tokens",
    }
    conjecture.train("modular_add", out=model_directory, **options)
    return model_directory
