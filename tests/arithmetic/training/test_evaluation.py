"""Training on an integer task, then `evaluate`, `predict` and `sweep`."""

import json
import shutil
import sys

import pytest

import conjecture
from conjecture import InputError
from conjecture.arithmetic.training import analysis
from conjecture.arithmetic.training.predictor import IntegerPredictor
from conjecture.model import checkpoint
from conjecture.model.greedy import decode_teacher_forced


def test_evaluate_and_predict_keep_the_contract(parity_model, run_json_command, write_file):
    (scores,) = run_json_command("evaluate", parity_model, "--limit", 500)
    assert scores["interval"][0] < scores["accuracy"] == 1
    assert scores["majority_baseline"] == max(n for _, n in scores["by_class"].values()) / 500
    predictions = run_json_command("predict", parity_model, write_file("12 7\n\n100 250\n"))
    assert [(a["input"], a["output"]) for a in predictions] == [("12 7", "1"), ("100 250", "0")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("1 2\n5000 1\n", ":2: the model reads integers below 1000"), ("7\n", ":1: expected 2")],
)
def test_an_input_that_the_model_cannot_read_is_named(
    parity_model, run_command, write_file, text, cause
):
    code, _, errors = run_command("predict", parity_model, write_file(text))
    assert code == 2 and cause in errors


def test_training_inputs_are_excluded_from_a_score(parity_model, write_file):
    rows = [(a, b) for a in range(1, 41) for b in range(1, 51)]
    path = write_file("".join(f"{a},{b},{(a + b) % 2}\n" for a, b in rows))
    scores = conjecture.evaluate(parity_model, path).scores
    assert 5 < scores["overlap"] == len(rows) - scores["examples"] < 60
    with pytest.raises(InputError, match="no example of `modular_add`"):
        conjecture.evaluate(parity_model, write_file("1,2,0\n3,4,0\n"))


def test_accuracy_scores_only_the_top_hypothesis(tmp_path, tiny_options):
    conjecture.train("moebius", out=tmp_path, encoder_only=True, **tiny_options)
    scores = conjecture.evaluate(tmp_path, beam=3, limit=200).scores
    assert scores["accuracy"] < 0.6 < scores["any_in_beam"]


def test_teacher_forcing_and_greedy_decoding_agree_on_correctness(tmp_path, tiny_options):
    conjecture.train("gcd", out=tmp_path, base=10, maxint=99, **tiny_options | {"examples": 2000})
    predictor = IntegerPredictor.load(tmp_path)
    batch = predictor.load_test_examples()
    decodings = (
        decode_teacher_forced(predictor.model, batch.sources, batch.targets)[0],
        predictor.predict_beams(batch)[0],
    )
    teacher_forced, greedy = (
        analysis.ScoredBatch(predictor.codec, batch, predictions).is_correct
        for predictions in decodings
    )
    assert 0 < greedy.mean() < 1 and (teacher_forced == greedy).all()


def test_encoder_only_rejects_multi_token_outputs(tmp_path, tiny_options):
    with pytest.raises(InputError, match="writes one token"):
        conjecture.train("collatz", out=tmp_path, encoder_only=True, **tiny_options)


def test_a_function_runs_only_when_the_user_names_it(
    tmp_path, tiny_options, write_file, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_file("def last(n):\n    return n % 10, -(n % 2)\n", "own_task.py")
    conjecture.train("own_task:last", out="model", base=10, **tiny_options | {"examples": 10_000})
    del sys.modules["own_task"]
    assert conjecture.evaluate("model", limit=50).accuracy == 1
    assert next(conjecture.predict("model", write_file("4217\n"))).output == "7 -1"
    assert conjecture.evaluate("model", write_file("4217,7,-1\n4218,8,0\n")).accuracy == 1
    with pytest.raises(InputError, match="Name the function"):
        conjecture.evaluate("model", seed=1)
    assert "own_task" not in sys.modules
    assert conjecture.evaluate("model", "own_task:last", seed=1, limit=50).accuracy == 1


def test_a_failing_function_is_named_with_its_input(
    tmp_path, tiny_options, write_file, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_file("def half(n):\n    return n / str(n)\n", "halving.py")
    with pytest.raises(InputError, match=r"`halving:half` fails on \d+ \(TypeError"):
        conjecture.train("halving:half", out="model", **tiny_options)


@pytest.mark.parametrize(
    "change",
    [
        {"codec": [{"kind": "os.system"}] * 2},
        {"exchange": None},
        {"seed": "1"},
        {"base": "ten"},
        {"maxint": 1.5},
        {"longest": -1},
    ],
)
def test_a_damaged_description_is_rejected(parity_model, tmp_path, change):
    path = shutil.copytree(parity_model, tmp_path / "model") / checkpoint.WEIGHTS_FILE
    tensors, metadata = checkpoint.read_tensors(path, "")
    metadata["training"]["settings"] |= change
    checkpoint.write_tensors(path, tensors, metadata)
    with pytest.raises(InputError, match="damaged"):
        conjecture.evaluate(path.parent)


def test_a_sweep_trains_each_combination_once(run_json_command, tmp_path):
    arguments = [
        "sweep",
        "gcd",
        "--out",
        tmp_path,
        "--examples",
        64,
        "--maxint",
        99,
        "--seed",
        "0,1",
    ]
    first, extended = (
        run_json_command(*arguments, "--base", bases) for bases in ("10,11", "10,11,12")
    )
    assert [(run["seed"], run["base"]) for run in first] == [(0, 10), (0, 11), (1, 10), (1, 11)]
    assert [run for run in extended if run["base"] != 12] == first
    card = json.loads((tmp_path / "seed=1,base=12" / checkpoint.MODEL_CARD_FILE).read_text())
    assert card["training"]["settings"]["base"] == 12
