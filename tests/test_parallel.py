"""A batch loses and repeats no item when workers or the run fail."""

import itertools
import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import LocalCluster

from conjecture import InputError, generate, verify
from conjecture.parallel import Batch, ExecutionConfig

CLAIM = "a(n) = n^2"


def write_sequences(directory, count):
    lines = (f"A{i:06} ,0,1,4,9,{16 + (i % 7 == 3)},\n" for i in range(count))
    (directory / "batch").write_text("".join(lines))
    return directory / "batch"


def list_expected_verdicts(count):
    return [(f"A{i:06}", "fails" if i % 7 == 3 else "holds") for i in range(count)]


def read_verdicts(path):
    return [(r["id"], r["verdict"]) for r in map(json.loads, Path(path).read_text().splitlines())]


def test_an_exception_or_a_killed_worker_fails_only_its_item():
    def process_chunk(chunk):
        if 13 in chunk:
            os.kill(os.getpid(), signal.SIGKILL)
        return [100 // (item - 5) for item in chunk]

    batch = Batch(process_chunk, lambda _, cause: cause.partition(":")[0], 4, {}, 1, str)
    expected = [100 // (item - 5) if item != 5 else "ZeroDivisionError" for item in range(20)]
    expected[13] = "TerminatedWorkerError"
    assert list(batch.run_items(range(20), ExecutionConfig(jobs=2))) == expected


def test_a_retry_is_not_failed_by_the_worker_that_a_later_item_kills(tmp_path):
    def process_chunk(chunk):
        if chunk == [1]:
            (tmp_path / "started").touch()
            time.sleep(1)
            os.kill(os.getpid(), signal.SIGKILL)
        while not (tmp_path / "started").exists():
            time.sleep(0.01)
        if (tmp_path / "failed").exists():
            time.sleep(1.5)  # a retry that started beside item 1 would still be running
        (tmp_path / "failed").touch()
        raise ValueError

    batch = Batch(process_chunk, lambda _, cause: cause.partition(":")[0], 1, {}, 1, str)
    causes = list(batch.run_items(range(2), ExecutionConfig(jobs=2)))
    assert causes == ["ValueError", "TerminatedWorkerError"]


def test_a_worker_that_loads_large_data_after_its_first_chunk_is_not_restarted():
    def process_chunk(chunk):
        if hasattr(sys, "loaded_data"):
            sys.loaded_data = sys.loaded_data or b"x" * 400_000_000
        else:
            sys.loaded_data = b""
        time.sleep(0.4)  # loky checks memory once a second
        return [os.getpid()]

    batch = Batch(process_chunk, lambda _, cause: cause, 1, {}, 1, str)
    assert len(set(batch.run_items(range(16), ExecutionConfig(jobs=2)))) <= 2


def test_read_ahead_is_bounded():
    items = itertools.count()
    results = Batch(list, lambda item, _: item, 3, {}, 1, str).run_items(
        items, ExecutionConfig(jobs=2)
    )
    assert list(itertools.islice(results, 10)) == list(range(10))
    results.close()
    assert next(items) < 60


def test_a_cluster_finishes_after_one_of_its_two_workers_is_killed(tmp_path):
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        address = cluster.scheduler_address
        output_path = tmp_path / "out"
        results = verify(CLAIM, write_sequences(tmp_path, 2500), scheduler=address, out=output_path)
        first = list(itertools.islice(results, 300))
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert (
            [(r.id, r.verdict) for r in (*first, *results)]
            == list_expected_verdicts(2500)
            == read_verdicts(output_path)
        )
        (result,) = generate("1,3,9,27,81,243,729", proposers=["solvers"], scheduler=address)
        assert result.candidates[0].next[0] == 2187


def test_a_run_resumes_after_a_full_disk_and_its_exit_code_covers_the_whole_file(tmp_path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    arguments = ["verify", CLAIM, write_sequences(tmp_path, 10), "--out", tmp_path / "out"]
    command = [sys.executable, "-m", "conjecture", *arguments]
    stopped = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit_file_size)
    assert stopped.returncode == 2 and "disk" in stopped.stderr
    resumed = subprocess.run(command, capture_output=True, text=True)
    *verdict_lines, summary = resumed.stdout.splitlines()
    assert resumed.returncode == 1 and not any("fails" in line for line in verdict_lines)
    assert "1 fails" in summary
    assert read_verdicts(tmp_path / "out") == list_expected_verdicts(10)


@pytest.mark.parametrize("text", ["my notes\n", "my notes", '{"id": 1}\n'])
def test_a_foreign_file_is_never_appended_to(tmp_path, text):
    (tmp_path / "out").write_text(text)
    with pytest.raises(InputError, match="not a result of the same"):
        list(verify(CLAIM, "0,1,4", out=tmp_path / "out"))
    assert (tmp_path / "out").read_text() == text


def test_results_of_other_input_are_not_resumed(tmp_path):
    list(verify(CLAIM, "0,1,4", out=tmp_path / "out"))
    assert list(verify(CLAIM, "0,1,4", out=tmp_path / "out")) == []
    with pytest.raises(InputError, match="not a result of the same"):
        list(verify(CLAIM, "0,1,5", out=tmp_path / "out"))


def test_two_runs_cannot_share_a_file(tmp_path):
    first = verify(CLAIM, write_sequences(tmp_path, 3), out=tmp_path / "out")
    next(first)
    with pytest.raises(InputError, match="another run"):
        list(verify(CLAIM, tmp_path / "batch", out=tmp_path / "out"))
    list(first)
    assert read_verdicts(tmp_path / "out") == list_expected_verdicts(3)
