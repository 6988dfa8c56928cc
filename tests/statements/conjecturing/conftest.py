import pytest

import conjecture
from conjecture.statements.config import Effort
from conjecture.statements.conjecturing.config import ConjectureConfig
from conjecture.statements.conjecturing.pipeline import generate_statements

LAWS = [
    "a @ b = b @ a",
    "(a @ b) @ c = a @ (b @ c)",
    "a @ a = a",
    "a @ (a @ b) = a @ b",
    "(a @ b) @ (a @ c) = a @ (b @ c)",
    "a @ b = a & b @ c = b implies a @ c = a",
]
OPERATORS = ("+", "*", "^", "%%", "-")


@pytest.fixture(scope="session")
def missing_law():
    return "a - (a - b) = a - b"


@pytest.fixture(scope="session")
def theory_path(tmp_path_factory, missing_law):
    """A library of five operators with the same six laws, except for `missing_law`."""
    laws = [law.replace("@", operator) for operator in OPERATORS for law in LAWS]
    laws.remove(missing_law)
    declarations = [f"func a {operator} b -> Thing" for operator in OPERATORS]
    items = ["mode Thing", "reserve a, b, c for Thing", *declarations, *laws, ""]
    path = tmp_path_factory.mktemp("theory") / "things.miz"
    path.write_text(";\n".join(items))
    return path


@pytest.fixture(scope="session")
def corpus_directory(theory_path):
    conjecture.build_pairs(theory_path, out=theory_path.parent / "pairs")
    return theory_path.parent / "pairs"


@pytest.fixture(scope="session")
def model_directory(corpus_directory):
    directory = corpus_directory.parent / "model"
    conjecture.train(corpus_directory, out=directory, width=16, layers=1, threads=1)
    return directory


@pytest.fixture
def generate_result():
    def generate_one(source, library=None, timeout=0, **options):
        config = ConjectureConfig(**options)
        (result,) = generate_statements(source, library, config, Effort(timeout=timeout))
        return result

    return generate_one
