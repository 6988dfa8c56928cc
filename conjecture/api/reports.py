"""`report`: an HTML page about training runs, probes and libraries."""

from pathlib import Path
from typing import Annotated

from conjecture.api.options import Option
from conjecture.api.training import ProgressCallback, ignore_progress
from conjecture.errors import InputError
from conjecture.files import write_text
from conjecture.outputs import STAMP_PREFIX, check_replaceable, compute_job_stamp

DEFAULT_REPORT_PATH = Path("report.html")


def report(
    *runs: str | Path,
    out: Annotated[str | Path, Option("The HTML file to write.")] = DEFAULT_REPORT_PATH,
    progress: ProgressCallback = ignore_progress,
) -> Path:
    """Write a self-contained HTML page to `out`.

    Each of `runs` is a model directory, a run directory or `train.log` of Int2Int, a saved
    probe, a directory of those, or a library.
    """
    if not runs:
        raise InputError("`runs` is empty. Give at least one run.")
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out is {out}. Give a file name that ends in .html.")
    inputs = sorted(str(Path(run).resolve() if Path(run).exists() else run) for run in runs)
    job_stamp = compute_job_stamp("report", inputs)

    def is_same_report(path: Path) -> bool:
        content = path.read_bytes()
        if STAMP_PREFIX.encode() in content:
            return job_stamp.encode() in content
        return b"<title>conjecture report</title>" in content  # version 0.1.0 wrote no stamp

    check_replaceable(Path(out), is_same_report)

    from conjecture.reporting.page import render_report

    write_text(Path(out), f"{render_report(runs, progress)}\n<!-- {job_stamp} -->\n")
    return Path(out)
