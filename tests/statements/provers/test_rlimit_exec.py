import os
import subprocess
import sys

import pytest

from conjecture.statements.provers import rlimit_exec


def run_supervisor(setup, code, seconds):
    script = f"import runpy; module = runpy.run_path({rlimit_exec.__file__!r})['main']; {setup}; module()"  # noqa: E501
    limits = map(str, (os.getpid(), seconds, 200 << 20, 1 << 20))
    command = [sys.executable, "-c", script, *limits, sys.executable, "-c", code]
    return subprocess.run(command, capture_output=True, timeout=60).returncode


@pytest.mark.parametrize(
    ("code", "seconds", "expected"),
    [
        ("raise SystemExit(7)", 5, 7),
        ("while True: pass", 0.2, rlimit_exec.EXIT_CPU_TIMEOUT),
        ("import time; time.sleep(60)", 0.2, rlimit_exec.EXIT_WALL_TIMEOUT),
        ("import time; x = b'x' * (250 << 20); time.sleep(60)", 5, rlimit_exec.EXIT_KILLED),
    ],
)
def test_polling_enforces_limits_without_rlimits(code, seconds, expected):
    assert run_supervisor("module.__globals__['USES_RLIMITS'] = False", code, seconds) == expected


def test_a_rejected_rlimit_does_not_stop_the_prover():
    setup = "import resource; resource.setrlimit = lambda *_: int('raises ValueError')"
    assert run_supervisor(setup, "raise SystemExit(7)", 5) == 7
