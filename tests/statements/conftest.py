import pytest

from conjecture.statements.checker import Checker
from conjecture.statements.config import Effort
from conjecture.statements.core.source import Source
from conjecture.statements.loading import load_library


@pytest.fixture(scope="session")
def starter():
    return Checker(load_library(), Effort(timeout=3))


@pytest.fixture(scope="session")
def mml(data):
    return Checker(load_library(data / "mizar" / "mml-4.181.tar.xz"), Effort(timeout=3))


@pytest.fixture(scope="session", params=["starter", "mml"])
def any_checker(request):
    """The `starter` checker, then the `mml` checker: for text that means the same in both."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def check_text():
    """A function that returns the verdict of `checker` on the statement `text`."""
    return lambda checker, text: checker.check(checker.language.read_statement(Source(text)))


@pytest.fixture
def write_file(tmp_path):
    """A function that writes `text` to the file `name` under `tmp_path`, and returns its path."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write
