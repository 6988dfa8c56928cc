"""The token cache recovers from damage and from SIGKILL."""

import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from conjecture.api.training import ignore_progress
from conjecture.arithmetic.data.codecs import parse_data_types
from conjecture.arithmetic.training.sources import load_token_store


@pytest.mark.parametrize("pattern", ["*.txt", "*/tokens.bin", "*/ends.bin", "*/store.json"])
def test_a_damaged_token_cache_is_rebuilt(write_file, tmp_path, monkeypatch, pattern):
    monkeypatch.setenv("CONJECTURE_CACHE", os.fspath(tmp_path / "cache"))
    path = write_file(text := "+ 1 2\t+ 3\n+ 4\t+ 5\n")
    codec = parse_data_types("int:int", 10)
    load_token_store(path, codec, ignore_progress)
    (cache_file,) = (tmp_path / "cache/tokens").glob(pattern)
    cache_file.write_bytes(b"\xff" * cache_file.stat().st_size)
    assert (
        "".join(
            codec.format_lines(
                load_token_store(path, codec, ignore_progress).read_batch(np.arange(2))
            )
        )
        == text
    )


def test_a_killed_tokenization_leaves_no_files(write_file, tmp_path):
    script = """
import os, pathlib, signal, sys
from conjecture.arithmetic.data import codecs, token_cache
kill = lambda message: os.kill(os.getpid(), signal.SIGKILL)
token_cache.tokenize_file(pathlib.Path(sys.argv[1]), codecs.parse_data_types("int:int", 10), kill)
"""
    environment = os.environ | {"CONJECTURE_CACHE": os.fspath(tmp_path / "cache")}
    command = [sys.executable, "-c", script, write_file("+ 1\t+ 2\n")]
    assert subprocess.run(command, env=environment).returncode == -signal.SIGKILL
    assert list((tmp_path / "cache/tokens").iterdir()) == []
