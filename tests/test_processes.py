"""A killed process leaves no worker or temporary file behind."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from conjecture.files import write_text


def wait_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


SLEEP_SCRIPT = "import pathlib, time; pathlib.Path('started').touch(); time.sleep(600)"

PARENT_SCRIPTS = {
    "batch": "from conjecture.parallel import Batch, ExecutionConfig\n"
    "execution = ExecutionConfig(jobs=2)\n"
    "list(Batch(lambda _: exec(code), print, 1, {}, 1, str).run_items([1, 2], execution))",
    "server": "from conjecture.web.worker import Worker\n"
    "Worker(600).warm_up(lambda: [exec(code, {})])",
    "prover": "from conjecture.statements.provers.runner import Prover, run_prover_on_text\n"
    "command = [sys.executable, '-c', code]\n"
    "run_prover_on_text(Prover('mock', lambda *_: command), '', 600, 512)",
}


@pytest.mark.parametrize("kind", PARENT_SCRIPTS)
def test_no_process_or_temporary_file_outlives_sigkill(tmp_path, kind):
    script = f"import sys\ncode = {SLEEP_SCRIPT!r}\n{PARENT_SCRIPTS[kind]}"
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with psutil.Popen([sys.executable, "-c", script], cwd=tmp_path, env=environment) as parent:
        try:
            wait_until((tmp_path / "started").exists)
        finally:
            descendants = parent.children(recursive=True)
            parent.kill()
    try:
        wait_until(lambda: not any(map(is_alive, descendants)))
    finally:
        for process in filter(is_alive, descendants):
            process.kill()
    assert descendants and [path.name for path in tmp_path.iterdir()] == ["started"]


def test_a_write_removes_the_temporary_file_of_a_killed_writer(tmp_path):
    script = (
        "import os, pathlib\nfrom conjecture.files import write_atomically\n"
        "with write_atomically(pathlib.Path('first')) as path:\n    path.touch(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert len(list(tmp_path.iterdir())) == 1
    write_text(tmp_path / "second", "")
    assert [path.name for path in tmp_path.iterdir()] == ["second"]
