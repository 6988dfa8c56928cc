"""Non-POSIX systems, and the launcher on another Python version."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_imports_need_no_posix_module():
    script = (
        "import subprocess, sys\n"
        "sys.modules.update(dict.fromkeys(['fcntl', 'resource', 'pwd', 'grp', 'termios']))\n"
        "import conjecture.cli.commands, conjecture.statements.provers.runner"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_run_rebuilds_the_environment_of_an_older_python(tmp_path):
    for name in ("run", "pyproject.toml", ".python-version"):
        shutil.copy(ROOT / name, tmp_path)
    old_python = tmp_path / ".venv/bin/python"
    new_python = tmp_path / "python"
    old_python.parent.mkdir(parents=True)
    old_python.write_text('#!/bin/sh\n[ "$1" = --version ] && echo Python 3.9.2\n')
    # Its `venv` installs stubs, so that the test downloads nothing.
    new_python.write_text(
        '#!/bin/sh\n[ "$2" = venv ] || exit 0\nrm "$4"/bin/*\n'
        'for name in python pip conjecture; do cp "$0" "$4/bin/$name"; done\n'
    )
    for path in (old_python, new_python):
        path.chmod(0o700)
    shutil.copy(old_python, old_python.with_name("pip"))

    def run_launcher(python):
        environment = os.environ | {"PYTHON": str(python)}
        return subprocess.run([tmp_path / "run"], env=environment, capture_output=True, text=True)

    refused = run_launcher(old_python)
    assert refused.returncode == 2 and "or later" in refused.stderr and old_python.exists()
    rebuilt = run_launcher(new_python)
    assert rebuilt.returncode == 0 and "Rebuilding" in rebuilt.stderr and "3.9.2" in rebuilt.stderr
    assert run_launcher(new_python).stderr == ""
