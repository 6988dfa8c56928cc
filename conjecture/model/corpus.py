"""`corpus.json`: the metadata of a corpus directory, including the name of its task."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from conjecture.errors import InputError
from conjecture.files import check_format_version, read_lines, write_text

METADATA_FILE = "corpus.json"


def write_corpus_metadata(
    directory: Path, metadata: Mapping[str, Any], version: int
) -> dict[str, Any]:
    """Write and return `metadata` with its format `version`. Call it last: it marks completion."""
    record = {"format": version, **metadata}
    write_text(directory / METADATA_FILE, json.dumps(record, indent=1) + "\n")
    return record


def read_corpus_metadata(directory: Path, version: int | None = None) -> dict[str, Any]:
    """Return the metadata of `directory`. Each task has its own `version`; None accepts any."""
    path = directory / METADATA_FILE
    if not path.is_file():
        raise InputError(
            f"{directory}: there is no {METADATA_FILE}. Give a directory that `build-pairs` wrote."
        )
    try:
        metadata = json.loads("\n".join(line for _, line in read_lines(path)))
    except json.JSONDecodeError as error:
        raise InputError(f"{path}:{error.lineno}: {error.msg}. Run `build-pairs` again.") from None
    if version is not None or not isinstance(metadata, dict):
        check_format_version(path, metadata, version or 1)
    return metadata
