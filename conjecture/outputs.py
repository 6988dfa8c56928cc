"""Output protection: a command replaces only its own earlier output for the same job.

A job is a command with the inputs and options that determine its result. Deterministic output is
recognized by its content. Other output embeds a job stamp: `conjecture-job-` and a digest.
"""

import filecmp
import hashlib
import itertools
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from conjecture.errors import InputError
from conjecture.files import create_temporary_directory

LOCK_FILE = ".conjecture.lock"
STAMP_PREFIX = "conjecture-job-"


def compute_job_stamp(*job: object) -> str:
    """Return a stamp that identifies `job`. Values that JSON lacks are converted with `str`."""
    serialized = json.dumps(job, sort_keys=True, default=str)
    return STAMP_PREFIX + hashlib.sha256(serialized.encode()).hexdigest()[:16]


def have_same_content(first: Path, second: Path) -> bool:
    """Return whether both paths are regular files with equal bytes."""
    return first.is_file() and second.is_file() and filecmp.cmp(first, second, shallow=False)


def check_replaceable(path: Path, is_own_output: Callable[[Path], bool] | None = None) -> None:
    """Raise InputError unless `path` is absent, an empty file, or accepted by `is_own_output`."""
    if not path.exists(follow_symlinks=False):
        return
    if path.is_file() and (path.stat().st_size == 0 or (is_own_output and is_own_output(path))):
        return
    raise InputError(
        f"{path} already exists and is not an earlier output of this command with the same input "
        "and options. Choose another output path, or delete it first."
    )


def check_copyable(source: Path, destination: Path) -> None:
    """Raise InputError if copying `source` to `destination` would overwrite different content."""
    check_replaceable(destination, lambda path: have_same_content(source, path))


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Create `directory` and hold its exclusive lock; raise InputError if another run holds it.

    The operating system releases the lock of a killed process. Directories created here are
    removed on exit if they are empty.
    """
    from filelock import FileLock, Timeout

    if directory.exists() and not directory.is_dir():
        raise InputError(f"{directory} is a file. Give a directory as the output path.")
    ancestors = (directory, *directory.parents)
    created_directories = list(itertools.takewhile(lambda path: not path.exists(), ancestors))
    directory.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(directory / LOCK_FILE, blocking=False))
        except Timeout:
            raise InputError(
                f"{directory}: another run is writing to this directory. Wait for it to finish, "
                "or choose another output directory."
            ) from None
        try:
            yield
        finally:
            # filelock retries if the file that it locked has been unlinked, so this cannot race.
            with suppress(OSError):
                (directory / LOCK_FILE).unlink()
                for path in created_directories:
                    path.rmdir()


@contextmanager
def stage_directory(
    directory: Path, manifest: str, derived_names: Collection[str] = ()
) -> Iterator[Path]:
    """Yield a staging directory whose files move into `directory` if the block succeeds.

    Nothing moves if an existing file has different content. The file named `manifest` moves last.
    It and `derived_names` may differ if all other files exist and are equal: that is the same job.
    """
    directory.mkdir(parents=True, exist_ok=True)
    with create_temporary_directory(directory) as staging_directory:
        yield Path(staging_directory)
        staged = sorted(Path(staging_directory).iterdir(), key=lambda path: path.name == manifest)
        primary = [path for path in staged if path.name not in (manifest, *derived_names)]
        if not all(have_same_content(path, directory / path.name) for path in primary):
            for path in staged:
                check_copyable(path, directory / path.name)
        for path in staged:
            path.replace(directory / path.name)
