import base64
import re
import signal

import numpy as np
import pytest
import torch

import conjecture
from conjecture import InputError
from conjecture.model import checkpoint
from conjecture.model.config import POSITION_ENCODINGS, Architecture, TrainConfig
from conjecture.model.devices import choose_device
from conjecture.model.resuming import inherit_settings
from conjecture.model.task import Signature
from conjecture.model.transformer import Transformer

GCD = {"base": 10, "maxint": 99}


def have_equal_weights(first, second):
    weights = [checkpoint.load_model(path).state_dict() for path in (first, second)]
    return all(torch.equal(tensor, weights[1][name]) for name, tensor in weights[0].items())


@pytest.mark.parametrize("positions", POSITION_ENCODINGS)
def test_cached_decoding_of_a_beam_equals_uncached(positions):
    torch.manual_seed(0)
    model = Transformer(
        Architecture(32, 1, 2, None, positions), Signature("t", 9, tuple("abcde"), 8, 8)
    )
    memory = model.encode(torch.randint(9, (2, 6, 1)))
    tokens = torch.randint(5, (6, 4))  # 3 hypotheses for each source
    expected, _ = model.decode(tokens, memory)
    kv_cache = None
    for step in range(4):
        logits, kv_cache = model.decode(tokens[:, step : step + 1], memory, kv_cache)
        assert torch.allclose(logits[:, 0], expected[:, step], atol=1e-5)


@pytest.mark.parametrize("positions", POSITION_ENCODINGS)
def test_only_a_model_without_positions_ignores_the_input_order(positions):
    torch.manual_seed(0)
    model = Transformer(
        Architecture(32, 1, 1, None, positions), Signature("t", 9, tuple("abcde"), 8, 8)
    )
    source = torch.arange(6).view(1, 6, 1)
    target = torch.tensor([[0, 1, 0]])
    logits = [model.compute_logits(x, target) for x in (source, source.flip(1))]
    assert torch.allclose(*logits, atol=1e-6) == (positions == "none")


def test_a_variable_layout_is_tested_on_longer_operands(tmp_path, tiny_options, parity_model):
    conjecture.train(
        "gcd", out=tmp_path, layout="variable", positions="rotary", **GCD, **tiny_options
    )
    scores = conjecture.evaluate(tmp_path, minint=10**5, maxint=10**6, limit=30).scores
    assert (scores["examples"], scores["minint"]) == (30, "100000")
    assert checkpoint.load_model(tmp_path).architecture.positions == "rotary"
    assert conjecture.evaluate(parity_model, minint=900, limit=30).accuracy > 0.9
    with pytest.raises(InputError, match="train with --layout variable"):
        conjecture.evaluate(parity_model, maxint=10**6, limit=30)


def test_a_finished_run_is_extended_with_its_own_sizes(tmp_path, tiny_options):
    options = GCD | {"out": tmp_path, "device": "cpu", "threads": 1}
    with pytest.raises(InputError, match="no run to extend"):
        conjecture.train("gcd", examples=512, extend=True, **options)
    first = conjecture.train("gcd", **tiny_options | options)
    with pytest.raises(InputError, match="--extend"):
        conjecture.train("gcd", **tiny_options | options | {"examples": 512})
    with pytest.raises(InputError, match="larger total budget"):
        conjecture.train("gcd", examples=128, extend=True, **options)
    second = conjecture.train("gcd", examples=512, extend=True, **options)
    assert (second.step, second.history[-1]["examples"]) == (8, 512)
    assert second.history[: len(first.history)] == first.history
    assert checkpoint.load_model(tmp_path).architecture.width == 16
    assert conjecture.train("gcd", examples=512, extend=True, **options).step == 8


def test_dropout_changes_training_and_resumes_exactly(tmp_path, tiny_options):
    options = GCD | tiny_options

    def interrupt(progress):
        if progress.step == 2:
            signal.raise_signal(signal.SIGINT)

    conjecture.train("gcd", out=tmp_path / "plain", **options)
    conjecture.train("gcd", out=tmp_path / "whole", dropout=0.3, **options)
    with pytest.raises(KeyboardInterrupt):
        conjecture.train("gcd", out=tmp_path / "resumed", dropout=0.3, report=interrupt, **options)
    conjecture.train("gcd", out=tmp_path / "resumed", dropout=0.3, **options)
    assert have_equal_weights(tmp_path / "whole", tmp_path / "resumed")
    assert not have_equal_weights(tmp_path / "whole", tmp_path / "plain")


def test_tensorboard_logs_equal_the_history(tmp_path, tiny_options):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    progress = conjecture.train("gcd", out=tmp_path, tensorboard=True, **GCD, **tiny_options)
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [(event.step, event.value) for event in events.Scalars("validation/loss")] == [
        (entry["examples"], pytest.approx(entry["validation_loss"])) for entry in progress.history
    ]
    assert events.Scalars("training/loss")


def test_predict_takes_python_values(parity_model):
    predictions = conjecture.predict(parity_model, [(12, 7), np.array([300, 40])])
    assert [(x.input, x.value) for x in predictions] == [("12 7", 1), ("300 40", 0)]
    with pytest.raises(InputError, match=r"inputs\[0\]: expected 2 integers, found 1"):
        list(conjecture.predict(parity_model, [12, 7]))


def test_inspection_explains_the_prediction(parity_model, run_command, run_json_command):
    inspection = conjecture.inspect(parity_model, (12, 7))
    assert inspection.input_tokens == ["2", "1", "0", "7", "0", "0"]
    assert inspection.output_tokens == ["1", "<end>"]
    assert inspection.attention["decoder.0.cross_attention"].shape == (4, 2, 6)
    assert all(np.allclose(x.sum(axis=-1), 1) for x in inspection.attention.values())
    assert not inspection.attention["decoder.0.self_attention"][:, 0, 1].any()
    assert inspection.activations["encoder.0.feed_forward"].shape == (6, 128)
    assert inspection.activations["logits"].argmax(axis=1).tolist() == [2, 0]
    assert run_json_command("inspect", parity_model, "12,7") == [inspection.to_json()]
    assert "head 3" in run_command("inspect", parity_model, "12 7")[1]


def test_the_report_has_validation_loss_and_a_confusion_matrix(parity_model, tmp_path):
    evaluation = conjecture.evaluate(parity_model)
    confusion = evaluation.analyses["confusion"]
    assert {name: [row[name], sum(row.values())] for name, row in confusion.items()} == (
        evaluation.analyses["by_class"]
    )
    page = conjecture.report(parity_model, out=tmp_path / "report.html").read_text()
    figures = b"".join(map(base64.b64decode, re.findall('base64,([^"]+)', page)))
    assert b"Validation loss" in figures
    assert b"predicted" in figures


def test_mps_is_the_default_except_for_a_run_begun_on_a_cpu(parity_model, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(InputError, match="no MPS device"):
        choose_device("mps")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert choose_device() == "mps"
    assert (
        inherit_settings(TrainConfig(), parity_model / checkpoint.CHECKPOINT_FILE).device == "cpu"
    )
