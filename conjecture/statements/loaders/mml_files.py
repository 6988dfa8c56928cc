"""Reading the files of the Mizar Mathematical Library (MML) from a directory or an archive."""

import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from conjecture.errors import InputError
from conjecture.files import get_cache_directory

MAX_MML_BYTES = 2 << 30  # uncompressed; MML 4.181 has 116 MB
ARCHIVE_ERRORS = (
    OSError,
    EOFError,
    tarfile.TarError,
    zipfile.BadZipFile,
    lzma.LZMAError,
    zlib.error,
)
_DATABASE_SUFFIXES = {".the", ".dco", ".dcl", ".dno", ".did", ".drd", ".dpr", ".dre"}


def get_mml_archive_path() -> Path:
    """Return the path at which `conjecture fetch mizar` saves the MML."""
    return get_cache_directory() / "mizar" / "mml-4.181.tar.gz"


def is_archive(path: Path) -> bool:
    suffixes = [suffix.lower() for suffix in path.suffixes[-2:]]
    return path.is_file() and not {".tar", ".tgz", ".txz", ".zip"}.isdisjoint(suffixes)


def _is_mml_file(name: str) -> bool:
    path = PurePosixPath(name.lower())
    is_in_database = "prel" in path.parts and path.suffix in _DATABASE_SUFFIXES
    return is_in_database or path.name in ("mml.lar", "mml.vct", "mml.ini")


def list_mml_paths(directory: Path) -> list[Path]:
    """Return the sorted paths of the files in `directory` that loading an MML needs."""
    paths = [*directory.glob("*"), *directory.glob("prel/*/*")]
    return sorted(path for path in paths if _is_mml_file(path.relative_to(directory).as_posix()))


def read_mml_files(path: Path) -> dict[str, bytes]:
    """Return the contents of the MML at `path`, by lowercase file name.

    An archive is read in memory and never extracted.
    """
    try:
        if path.is_dir():
            return {file.name.lower(): file.read_bytes() for file in list_mml_paths(path)}
        return {PurePosixPath(name).name.lower(): data for name, data in _iter_members(path)}
    except ARCHIVE_ERRORS as error:
        cause = str(error).splitlines()[0].rstrip(":")
        raise InputError(f"{path}: not a readable MML ({cause}). Get a fresh copy.") from None


def _iter_members(path: Path) -> Iterator[tuple[str, bytes]]:
    size_error = InputError(
        f"{path}: unpacks to over {MAX_MML_BYTES >> 30} GiB. Give an MML archive."
    )
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zip_archive:
            if sum(member.file_size for member in zip_archive.infolist()) > MAX_MML_BYTES:
                raise size_error
            for name in filter(_is_mml_file, zip_archive.namelist()):
                yield name, zip_archive.read(name)
        return
    with tarfile.open(path, "r|*") as tar_archive:
        for member in tar_archive:
            if member.offset_data + member.size > MAX_MML_BYTES:
                raise size_error
            is_needed = member.isfile() and _is_mml_file(member.name)
            if is_needed and (stream := tar_archive.extractfile(member)):
                yield member.name, stream.read()
