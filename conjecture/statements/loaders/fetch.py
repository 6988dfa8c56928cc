"""Downloading the Mizar Mathematical Library, at the commit that this package was built against."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from conjecture.download import download_file
from conjecture.errors import InputError
from conjecture.statements.loaders.mml import PINNED_VERSION, read_mml_version, require_complete_mml
from conjecture.statements.loaders.mml_files import get_mml_archive_path, read_mml_files

COMMIT = "047822c4d814630b28eec8ca6b455e9eb912d5ff"
URL = f"https://github.com/MizarSystem/MML/archive/{COMMIT}.tar.gz"
# The checksum covers the loaded files, since GitHub does not keep an archive's bytes stable.
CONTENT_SHA256 = "27e206e8665220776d96c656f96d6188e5192df2e66634544369de70ffccee4a"


def fetch_mizar() -> Path:
    """Download the MML, or the mirror `CONJECTURE_MIZAR_URL`, and return the archive's path."""
    return download_file(
        os.environ.get("CONJECTURE_MIZAR_URL") or URL, get_mml_archive_path(), _validate_archive
    )


def _validate_archive(archive: Path) -> None:
    files = read_mml_files(archive)
    require_complete_mml(files, str(archive))
    if (version := read_mml_version(files)) != PINNED_VERSION:
        raise InputError(
            f"{archive}: this is MML {version or 'of no stated version'}, not {PINNED_VERSION}. "
            "Check CONJECTURE_MIZAR_URL, or pass another version with `--library PATH`."
        )
    if (checksum := compute_content_checksum(files)) != CONTENT_SHA256:
        raise InputError(
            f"{archive}: the content checksum is {checksum}, expected {CONTENT_SHA256}. "
            "Download it again, or check CONJECTURE_MIZAR_URL."
        )


def compute_content_checksum(files: Mapping[str, bytes]) -> str:
    """Return the SHA-256 of the names and contents of `files`, with CRLF read as LF."""
    digest = hashlib.sha256()
    for name in sorted(files):
        content = files[name].replace(b"\r\n", b"\n")
        digest.update(f"{name} {len(content)}\n".encode(errors="replace") + content)
    return digest.hexdigest()
