import os
import shlex
import subprocess
import sys
from importlib.metadata import version

import pytest
import typer
from typer.testing import CliRunner

from conjecture.cli.commands import app
from conjecture.cli.help import COMMAND_GROUPS

COMMANDS = {name: help for group in COMMAND_GROUPS.values() for name, help in group.items()}


def get_output(*arguments):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.output
    return result.output


def test_overview_lists_every_command_with_a_whole_summary():
    assert COMMANDS.keys() == typer.main.get_group(app).commands.keys()
    assert list(COMMANDS)[:3] == ["generate", "verify", "build-pairs"]
    overview = get_output("--help")
    assert all(help.summary in overview for help in COMMANDS.values())


@pytest.mark.parametrize("name", sorted(COMMANDS.keys() - {"int2int"}))
def test_examples_are_shown_and_parse(name):
    command = typer.main.get_group(app).commands[name]
    for arguments in COMMANDS[name].examples:
        assert f"conjecture {name} {arguments}" in get_output(name, "--help")
        command.make_context(name, shlex.split(arguments))


def test_train_groups_its_options_and_lists_the_tasks():
    output = get_output("train", "--help")
    assert output.index("Model:") < output.index("--width") < output.index("Arithmetic tasks:")
    assert "legendre" in output.partition("Built-in tasks:")[2]


def test_version():
    assert get_output("--version") == f"conjecture {version('conjecture')}\n"


def test_shell_completes_an_option():
    request = {"COMP_WORDS": "conjecture verify --lib", "COMP_CWORD": "2"}
    program = "import sys; sys.argv[0] = 'conjecture'; from conjecture.cli import main; main()"
    environment = os.environ | request | {"_CONJECTURE_COMPLETE": "complete_bash"}
    output = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert output.split() == ["--library"]
