"""Resuming a results file retries the items that failed."""

import json

from typer.testing import CliRunner

from conjecture import verify
from conjecture.cli.commands import app
from conjecture.sequences.generation import pipeline as generation
from conjecture.sequences.verification import pipeline


def read_records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_generate_exits_nonzero_on_a_failure_and_retries_it_on_resume(tmp_path, monkeypatch):
    source = tmp_path / "terms"
    output_path = tmp_path / "results.jsonl"
    source.write_text("".join(f"A00000{n} ,{n},{n},{n},{n},{n},{n},{n},{n},\n" for n in (1, 2, 3)))
    arguments = ["generate", str(source), "--proposers", "solvers", "--no-lookup", "--jobs", "1"]
    arguments += ["--json", "--out", str(output_path)]
    generate_chunk = generation.generate_chunk

    def fail_on_second_entry(config, entries):
        if any(entry.id == "A000002" for entry in entries):
            raise RuntimeError("cannot cache function")
        return generate_chunk(config, entries)

    with monkeypatch.context() as patch:
        patch.setattr(generation, "generate_chunk", fail_on_second_entry)
        assert [CliRunner().invoke(app, arguments).exit_code for _ in range(2)] == [3, 3]
    first, failed, last = read_records(output_path)
    assert not failed["candidates"]
    resumed = CliRunner().invoke(app, arguments)
    assert (resumed.exit_code, json.loads(resumed.stdout)["id"]) == (0, "A000002")
    records = read_records(output_path)
    assert records[::2] == [first, last] and records[1]["candidates"]
    assert sorted(tmp_path.iterdir()) == [output_path, source]


def test_verify_retries_failures_then_continues(tmp_path, monkeypatch):
    source = tmp_path / "terms"
    output_path = tmp_path / "results.jsonl"
    source.write_text("A000001 ,0,1,4,9,\nA000002 ,0,1,4,8,\nA000003 ,0,1,4,9,\n")
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "_run_checks", lambda *_: 1 / 0)
        results = verify("a(n) = n^2", source, out=output_path)
        assert [next(results).verdict for _ in range(2)] == ["unknown", "unknown"]
        results.close()
    assert len(list(verify("a(n) = n^2", source, out=output_path))) == 3
    assert [record["verdict"] for record in read_records(output_path)] == [
        "holds",
        "fails",
        "holds",
    ]
