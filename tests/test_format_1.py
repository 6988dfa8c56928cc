"""Files written by the first release open and resume with the results that it gave.

Only the documented API is used. See `fixtures/format_1/README.md` for the origin of the data.
"""

import json
import tarfile
from pathlib import Path

import pytest
import torch
from safetensors.numpy import load_file

import conjecture

FIXTURE_DIRECTORY = Path(__file__).parent / "fixtures" / "format_1"
TRAIN_OPTIONS = {"width": 16, "layers": 1, "batch": 8, "examples": 160, "device": "cpu"}
SEQUENCE_OPTIONS = {"lookup": False, "timeout": 60.0, "jobs": 1}
INT2INT_FLAGS = (
    "--dump_path int2int --exp_id 1 --cpu true --env_base_seed 1 --base 10 --enc_emb_dim 16 "
    "--dec_emb_dim 16 --n_enc_layers 1 --n_dec_layers 1 --n_enc_heads 2 --n_dec_heads 2 "
    "--batch_size 8 --epoch_size 80 --max_epoch 1 --eval_size 20 --report_loss_every 5 "
    "--max_output_len 8 --operation gcd --maxint 99"
)
# The expected losses were computed in float32. A CPU with AVX-512 BF16 computes them in bfloat16.
LOSS_TOLERANCE = 3e-2 if torch.cpu.get_capabilities().get("avx512_bf16") else 1e-4
# Each model directory, and a file of inputs for `predict` if the model reads integers.
INTEGER_MODELS = {
    "sweep/base=10": "pairs.txt",
    "int2int/gcd/1": "pairs.txt",
    "models/table": "negative_pairs.txt",
    "models/gcd_corpus": "pairs.txt",
    "models/gcd_signed": "pairs.txt",
    "models/collatz": "integers.txt",
    "models/function": "integers.txt",
    "models/residues": "integers.txt",
    "models/residues_signed": "integers.txt",
    "models/words": None,
    "models/amplitudes": None,
}


@pytest.fixture(scope="module")
def extracted_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("format_1")
    with tarfile.open(FIXTURE_DIRECTORY / "files.tar.xz") as archive:
        archive.extractall(directory, filter="data")
    return directory


@pytest.fixture(autouse=True)
def working_directory(extracted_directory, tmp_path, monkeypatch):
    """Run in a private copy of the fixtures, since stored files contain relative paths."""
    monkeypatch.chdir(extracted_directory.copy(tmp_path / "files"))


@pytest.fixture
def expected(request):
    """Return the values that the first release computed for the current test."""
    return json.loads((FIXTURE_DIRECTORY / "expected.json").read_text())[request.node.name]


def approximate_loss(loss):
    return pytest.approx(loss, rel=LOSS_TOLERANCE)


def select_keys(record, keys):
    """Return the items of `record` under `keys`, with the types that they have in JSON."""
    return json.loads(json.dumps({key: record[key] for key in keys}))


def resume_results(command, name, *arguments, **options):
    """Resume `results/NAME.jsonl` and return its new records. Stored lines must be unchanged."""
    path = Path(f"results/{name}.jsonl")
    stored_text = path.read_text()
    results = list(command(*arguments, out=path, **options))
    assert path.read_text().startswith(stored_text)
    records = [json.loads(line) for line in path.read_text()[len(stored_text) :].splitlines()]
    assert len(records) == len(results)
    assert list(command(*arguments, out=path, **options)) == []
    return records


@pytest.mark.parametrize("model", INTEGER_MODELS)
def test_integer_model_scores_its_saved_test(model, expected):
    evaluation = conjecture.evaluate(model).to_json()
    assert select_keys(evaluation, expected["evaluation"]) == expected["evaluation"]
    # The accuracy of a tiny model is insensitive to most weights, so compare its loss too.
    flags = ["--eval_only", "true", "--reload_model", model, "--eval_size", "-1", "--cpu", "true"]
    (scores,) = conjecture.int2int(flags)
    assert scores["valid_arithmetic_xe_loss"] == approximate_loss(expected["loss"])


@pytest.mark.parametrize("model", [model for model, inputs in INTEGER_MODELS.items() if inputs])
def test_integer_model_predicts(model, expected):
    predictions = conjecture.predict(model, f"inputs/{INTEGER_MODELS[model]}")
    assert [prediction.to_json()["output"] for prediction in predictions] == expected["outputs"]


def test_amplitude_model_checks_relations(expected):
    counts = conjecture.relations("inputs/symbol.tsv", model="models/amplitudes")
    assert select_keys(counts, expected["counts"]) == expected["counts"]


@pytest.mark.parametrize(
    ("source", "model", "options"),
    [
        pytest.param("gcd", "sweep/base=10", {"base": 10, "maxint": 99}, id="gcd"),
        pytest.param(
            "inputs/sign.csv", "models/table", {"base": 10, "optimizer": "adam,lr=0.01"}, id="table"
        ),
        pytest.param("corpora/sequences", "models/recurrences", {}, id="recurrences"),
        pytest.param("reals", "models/reals", {}, id="reals"),
        pytest.param("corpora/statements", "models/statements", {}, id="statements"),
    ],
)
def test_interrupted_training_resumes(source, model, options, expected):
    steps = []
    stored_card = json.loads(Path(model, "model.json").read_text())
    stored_history = stored_card["training"]["progress"]["history"]
    progress = conjecture.train(
        source,
        out=model,
        report=lambda progress: steps.append(progress.step),
        **TRAIN_OPTIONS | options,
    )
    assert steps == [19, 20]
    assert progress.history[: len(stored_history)] == stored_history
    assert progress.history[-1]["examples"] == 160
    if model == "models/recurrences":  # its synthetic examples use operators that 0.1.0 lacks
        assert progress.loss == pytest.approx(expected["loss"], rel=0.01)
    else:
        assert progress.loss == approximate_loss(expected["loss"])


def test_sweep_resumes():
    progress_lines = []
    options = TRAIN_OPTIONS | {"base": [10], "maxint": 99}
    (run,) = conjecture.sweep("gcd", out="sweep", report=progress_lines.append, **options)
    assert (Path(run["model"]), run["examples"]) == (Path("sweep/base=10"), 160)
    assert len(progress_lines) == 2  # one for each remaining step


def test_int2int_run_resumes(expected):
    log_path = Path("int2int/gcd/1/train.log")
    stored_log = log_path.read_text()
    flags = (
        "--exp_name gcd --validation_metrics valid_arithmetic_acc --eval_verbose 1 "
        "--optimizer adam_warmup,lr=0.01,warmup_updates=15"
    )
    (scores,) = conjecture.int2int(f"{INT2INT_FLAGS} {flags}".split())
    assert scores["epoch"] == 1
    assert scores["valid_arithmetic_xe_loss"] == approximate_loss(expected["loss"])
    assert log_path.read_text().startswith(stored_log)


def test_int2int_evaluates_best_model_of_stored_run(expected):
    (scores,) = conjecture.int2int(["--eval_from_exp", "int2int/gcd/1", "--eval_size", "-1"])
    assert scores["valid_arithmetic_xe_loss"] == approximate_loss(expected["loss"])


def test_int2int_export_appends(expected):
    path = Path("int2int/export/1/data.prefix")
    stored_text = path.read_text()
    conjecture.int2int(f"{INT2INT_FLAGS} --exp_name export --export_data true".split())
    assert path.read_text().startswith(stored_text)
    assert path.read_text().splitlines()[-3:] == expected["last_lines"]


@pytest.mark.parametrize(
    ("source", "model"),
    [
        ("corpora/gcd", "gcd_corpus"),
        ("corpora/amplitudes", "amplitudes"),
        ("corpora/statements", "statements_finished"),
        ("reals", "reals"),
    ],
)
def test_training_starts_from_stored_model(source, model, expected):
    options = {"examples": 8, "batch": 8, "device": "cpu"}
    progress = conjecture.train(source, out="tuned", start=f"models/{model}", **options)
    assert progress.loss == approximate_loss(expected["loss"])


@pytest.mark.parametrize(
    ("source", "model"), [("corpora/sequences", "recurrences"), ("numeric", "numeric")]
)
def test_training_extends_stored_model_to_new_tokens(source, model):
    """The loss differs from that of 0.1.0, so each stored weight is compared instead."""
    options = {"examples": 8, "batch": 8, "device": "cpu", "rate": 1e-6}
    conjecture.train(source, out="tuned", start=f"models/{model}", **options)
    tuned = load_file("tuned/model.safetensors")
    for name, stored in load_file(f"models/{model}/model.safetensors").items():
        assert tuned[name][: len(stored)] == pytest.approx(stored, abs=1e-3), name


@pytest.mark.parametrize(
    ("model", "terms", "next_term"),
    [
        ("recurrences", "0,1,4,9,16,25,36,49,64,81,100,121", 144),
        ("numeric", "0,1,4,9,16,25,36,49,64,81,100,121", 144),
        ("reals", "1.0, 1.5, 2.25, 3.375, 5.0625, 7.59375, 11.390625, 17.0859375", 25.62890625),
    ],
)
def test_sequence_model_generates(model, terms, next_term):
    (result,) = conjecture.generate(terms, model=f"models/{model}", **SEQUENCE_OPTIONS)
    assert float(result.to_json()["candidates"][0]["next"][0]) == pytest.approx(next_term, 1e-4)


@pytest.mark.parametrize(
    ("model", "proposer"),
    [("models/statements_finished", "model"), ("corpora/statements", "solvers")],
)
def test_statement_model_generates(model, proposer, expected):
    options = {"library": "inputs/sets.miz", "beam": 30, "timeout": 0.0, "jobs": 1}
    (result,) = conjecture.generate(r"X /\ Y c= X", model=model, proposers=[proposer], **options)
    statements = {candidate["statement"] for candidate in result.to_json()["candidates"]}
    # The search shows more candidates than the first release did, and in another order.
    assert statements >= set(expected["statements"])


def test_report_opens_stored_runs_and_probe():
    page = conjecture.report("sweep", "int2int/gcd/1/train.log", "probe").read_text()
    probe = json.loads(Path("probe/probe.json").read_text())
    assert "base=10" in page
    assert "adam_warmup,lr=0.01,warmup_updates=15" in page
    assert f"{probe['accuracy']:.2%}" in page


@pytest.mark.parametrize("name", ["sequences", "reals"])
def test_generate_resumes_sequences(name, expected):
    (record,) = resume_results(
        conjecture.generate, f"generate_{name}", f"inputs/{name}.txt", **SEQUENCE_OPTIONS
    )
    assert record["terms"] == expected["terms"]
    next_terms = list(map(float, record["candidates"][0]["next"]))
    assert next_terms == pytest.approx(expected["next_terms"], rel=1e-5)


def test_verify_resumes_sequences(expected):
    paths = "inputs/formulas.txt", "inputs/sequences.txt"
    records = resume_results(conjecture.verify, "verify_sequences", *paths, **SEQUENCE_OPTIONS)
    assert [[record["id"], record["verdict"]] for record in records] == expected["verdicts"]


def test_verify_reads_stored_candidates(expected):
    paths = "results/generate_sequences.jsonl", "inputs/longer.txt"
    records = [result.to_json() for result in conjecture.verify(*paths, **SEQUENCE_OPTIONS)]
    assert [[record["id"], record["verdict"]] for record in records] == expected["verdicts"]


def test_generate_resumes_statements():
    options = {"beam": 1, "timeout": 5.0, "jobs": 1}
    (record,) = resume_results(
        conjecture.generate, "generate_statements", "inputs/statements.txt", **options
    )
    assert record["id"] == "inputs/statements.txt:4"
    assert record["candidates"]


def test_verify_resumes_statements(expected):
    records = resume_results(
        conjecture.verify, "verify_statements", "inputs/statements.txt", timeout=60.0, jobs=1
    )
    assert [[record["id"], record["verdict"]] for record in records] == expected["verdicts"]


def test_build_pairs_reads_stored_conjectures(expected):
    counts = conjecture.build_pairs("starter", "results/generate_statements.jsonl", out="corpus")
    assert counts["fed_back"] == expected["fed_back"]
