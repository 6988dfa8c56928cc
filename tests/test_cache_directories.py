"""Cache directories when the install and the home are read-only."""

import os
import subprocess
import sys
from pathlib import Path

from conjecture.cache_directories import find_writable_cache_directory

ROOT = Path(__file__).parents[1]


def test_numba_and_matplotlib_work_with_a_read_only_install_and_home(tmp_path):
    # A regular file where a directory should be is unwritable for root too.
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    (tmp_path / "kernel.py").write_text(
        "from conjecture.cache_directories import compile_with_cache, redirect_matplotlib_cache\n"
        "redirect_matplotlib_cache()\nimport matplotlib\nmatplotlib.get_cachedir()\n"
        "@compile_with_cache\ndef increment(n):\n    return n + 1\nprint(increment(1))"
    )
    environment = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, tmp_path / "kernel.py"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("2\n", "")
    assert list(tmp_path.glob("conjecture-cache-*/numba/*/*.nbi"))


def test_a_cache_that_other_users_can_write_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("CONJECTURE_CACHE", f"{os.devnull}/cache")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    find_writable_cache_directory().chmod(0o777)
    assert find_writable_cache_directory() is None
