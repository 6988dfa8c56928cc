"""Atomic HTTP downloads, with a size limit and validation of the content."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import httpx

from conjecture.errors import ConnectionFailedError, InputError
from conjecture.files import write_atomically

MAX_BYTES = 1 << 30


def download_file(url: str, path: Path, validate: Callable[[Path], object]) -> Path:
    """Save `url` as `path`. An existing `path` is unchanged if the transfer or `validate` fails.

    `validate` receives the downloaded file, and raises InputError if its content is invalid.
    """
    headers = {"User-Agent": f"conjecture/{version('conjecture')} (mathematics research tool)"}
    try:
        with (
            httpx.stream(
                "GET", url, headers=headers, timeout=30, follow_redirects=True
            ) as response,
            write_atomically(path) as temporary_path,
        ):
            _save_response(response, temporary_path)
            try:
                validate(temporary_path)
            except InputError as error:
                raise InputError(str(error).replace(str(temporary_path), url)) from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ConnectionFailedError(
            f"{url}: {str(error).rstrip('.')}. Check the connection and try again."
        ) from None
    return path


def _save_response(response: httpx.Response, path: Path) -> None:
    if not response.is_success:
        fix = "Check the name." if response.status_code == 404 else "Try again later."
        raise InputError(f"{response.url}: the server answered {response.status_code}. {fix}")
    with path.open("wb") as file:
        for chunk in response.iter_bytes():
            file.write(chunk)
            if file.tell() > MAX_BYTES:
                raise InputError(f"{response.url}: over {MAX_BYTES >> 20} MiB. Check the URL.")
