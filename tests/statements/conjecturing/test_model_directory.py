import json
import lzma
import shutil

import pytest

from conjecture.errors import InputError
from conjecture.statements.conjecturing.config import ConjectureConfig
from conjecture.statements.conjecturing.model_directory import find_model_directory


def test_mml_has_a_shipped_model(mml):
    directory = find_model_directory(ConjectureConfig(), mml.library)
    assert directory.name == "mizar"
    metadata = json.loads((directory / "corpus.json").read_text())
    assert {"random", "articles"} <= metadata["statements"].keys()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("analogies.json.xz", b"junk", "missing or damaged"),
        ("analogies.json.xz", lzma.compress(b'{"format": 99}'), "format version is 99"),
        ("analogies.json.xz", lzma.compress(b'{"format": 1, "extra": 1}'), "unknown key 'extra'"),
        ("pieces.model", b"junk", "missing or damaged"),
        ("model.safetensors", b"junk", "truncated or damaged"),
    ],
)
def test_error_names_the_damaged_file(
    generate_result, theory_path, model_directory, tmp_path, name, content, message
):
    directory = shutil.copytree(model_directory, tmp_path / "model")
    (directory / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        generate_result("a + a = a", theory_path, model=directory)
