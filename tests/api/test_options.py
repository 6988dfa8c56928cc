"""An option is declared once, and the API and the command both follow the declaration."""

import inspect

import pytest
import typer

import conjecture
from conjecture import InputError
from conjecture.cli.commands import app

CALLBACK_PARAMETERS = {"report", "preparing", "progress"}


@pytest.mark.parametrize(
    "name", ["generate", "verify", "build_pairs", "train", "evaluate", "probe"]
)
def test_every_keyword_of_a_function_is_an_option_of_its_command(name):
    parameters = inspect.signature(getattr(conjecture, name)).parameters.values()
    keywords = {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}
    command = typer.main.get_group(app).commands[name.replace("_", "-")]
    assert keywords - {option.name for option in command.params} <= CALLBACK_PARAMETERS


@pytest.mark.parametrize(
    ("function", "source", "options", "message"),
    [
        (conjecture.build_pairs, "gcd", {"exclude": ["a.txt"]}, "--exclude does not apply"),
        (conjecture.build_pairs, "starter", {"count": 5}, "--count does not apply"),
        (conjecture.build_pairs, "recurrences", {"hold_out": 0.1}, "--hold-out does not apply"),
        (conjecture.train, "reals", {"fresh": 0.1}, "--fresh does not apply"),
        (conjecture.train, "recurrences", {"base": 10}, "--base does not apply"),
        (conjecture.generate, "1,2,3", {"plot": "a.png", "toward": ["x"]}, "--plot does not apply"),
        (conjecture.probe, "gcd", {"top": 99}, "--top is 99"),
    ],
)
def test_an_invalid_option_is_rejected_before_any_output(
    function, source, options, message, tmp_path
):
    with pytest.raises(InputError, match=message):
        function(source, out=tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())
