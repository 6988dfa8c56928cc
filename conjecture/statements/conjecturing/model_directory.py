"""A model directory holds a library's mined analogies and, after training, the model's weights."""

import hashlib
from pathlib import Path

from conjecture.errors import InputError
from conjecture.model.corpus import METADATA_FILE, read_corpus_metadata
from conjecture.statements.conjecturing.config import TASK, ConjectureConfig
from conjecture.statements.conjecturing.tokenizer import TOKENIZER_FILE
from conjecture.statements.core.library import Library
from conjecture.statements.edits.analogy_file import ANALOGIES_FILE
from conjecture.statements.edits.corpus import compute_library_fingerprint

SHIPPED_MODELS = Path(__file__).parents[2] / "weights"
CORPUS_ARTIFACTS = (
    ANALOGIES_FILE,
    TOKENIZER_FILE,
    METADATA_FILE,
)  # corpus files that inference needs
_WEIGHTS_FILE = "model.safetensors"
# Results files of format 1 identify the shipped models by these digests, so a run that one release
# started can be resumed with the weights of another.
_SHIPPED_DIGESTS = {"mizar": "98aa6cbac08a91eb", "starter": "5ef3c6083f5761af"}


def find_model_directory(config: ConjectureConfig, library: Library) -> Path | None:
    """Return `config.model`, or else the shipped directory for the symbols of `library`, if any."""
    if config.model:
        if (task := read_corpus_metadata(config.model).get("task")) != TASK:
            raise InputError(
                f"{config.model}: its task is `{task}`, not `{TASK}`. "
                "Give a model or corpus that was made from a library."
            )
        return config.model
    fingerprint = compute_library_fingerprint(library)
    directories = (path.parent for path in sorted(SHIPPED_MODELS.glob(f"*/{METADATA_FILE}")))
    return next(
        (x for x in directories if read_corpus_metadata(x).get("library") == fingerprint), None
    )


def has_weights(directory: Path) -> bool:
    return (directory / _WEIGHTS_FILE).is_file()


def compute_model_digest(directory: Path) -> str:
    """Return a digest of the files in `directory` that proposals depend on."""
    if directory.parent == SHIPPED_MODELS and directory.name in _SHIPPED_DIGESTS:
        return _SHIPPED_DIGESTS[directory.name]
    paths = (directory / name for name in (*CORPUS_ARTIFACTS, _WEIGHTS_FILE))
    content = b"".join(path.read_bytes() for path in paths if path.is_file())
    return hashlib.sha256(content).hexdigest()[:16]
