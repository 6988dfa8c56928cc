from collections import Counter

import numpy as np
import pytest

import conjecture
from conjecture.arithmetic.config import TaskConfig
from conjecture.arithmetic.data.collatz import compute_long_step
from conjecture.arithmetic.data.generator import ExampleGenerator
from conjecture.errors import InputError
from conjecture.model.checkpoint import read_architecture


def test_parity_is_learned_with_no_decoder(tmp_path, tiny_options, run_command):
    options = tiny_options | {"base": 10, "maxint": 999, "modulus": 2, "width": 32}
    conjecture.train("modular_add", out=tmp_path, **options | {"examples": 20_000})
    assert read_architecture(tmp_path).decoder_layers == 0
    assert conjecture.evaluate(tmp_path, limit=200, beam=2).accuracy > 0.95
    assert "--embedding tokens" in run_command("inspect", tmp_path, "12 7")[1]


def test_small_output_range_is_one_token(tmp_path, tiny_options):
    conjecture.train("modular_mul", out=tmp_path, base=10, modulus=97, **tiny_options)
    (prediction,) = conjecture.predict(tmp_path, [(12, 7)])
    assert prediction.tokens == str(prediction.value)
    assert read_architecture(tmp_path).decoder_layers == 0


def test_inspection_labels_each_position_with_its_integer(tmp_path, tiny_options):
    conjecture.train("gcd", out=tmp_path, base=10, maxint=9999, **tiny_options)
    inspection = conjecture.inspect(tmp_path, (12, 18))
    assert inspection.input_tokens == ["2 1 0 0", "8 1 0 0"]
    assert inspection.attention["decoder.0.cross_attention"].shape[2] == 2


@pytest.mark.parametrize(
    ("task", "options", "position_count"),
    [
        ("gcd", {"base": 10}, 2),
        ("collatz", {}, 1),
        ("matrix_rank", {"dim1": 3, "dim2": 2, "maxint": 5}, 3),
        ("gcd", {"embedding": "tokens"}, None),
        ("gcd", {"layout": "int2int"}, None),
        ("gcd", {"positions": "rotary"}, None),
        ("gcd", {"base": 10_000}, None),
    ],
)
def test_default_embedding(tmp_path, tiny_options, task, options, position_count):
    conjecture.train(task, out=tmp_path, **tiny_options | options | {"examples": 64})
    layout = read_architecture(tmp_path).windows
    assert (layout and layout.position_count) == position_count


def test_resumed_run_keeps_its_embedding(tmp_path, tiny_options):
    options = tiny_options | {"out": tmp_path, "examples": 64}
    conjecture.train("gcd", embedding="tokens", **options)
    assert conjecture.train("gcd", **options | {"examples": 128, "extend": True}).examples == 128
    with pytest.raises(InputError, match="has --embedding tokens"):
        conjecture.train("gcd", embedding="windows", **options)


def test_start_needs_the_same_digit_count(tmp_path, tiny_options):
    options = tiny_options | {"base": 10, "examples": 64}
    conjecture.train("gcd", out=tmp_path / "first", maxint=10**4, **options)
    options["start"] = tmp_path / "first"
    assert conjecture.train("gcd", out=tmp_path / "same", maxint=20_000, **options).examples == 64
    with pytest.raises(InputError, match="another number of digits"):
        conjecture.train("gcd", out=tmp_path / "longer", maxint=10**5, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"embedding": "windows", "layout": "variable"}, "needs integers in --layout compact"),
        ({"embedding": "window"}, "Use windows or tokens"),
    ],
)
def test_unusable_embedding_is_rejected(tmp_path, tiny_options, options, message):
    with pytest.raises(InputError, match=message):
        conjecture.train("gcd", out=tmp_path, **tiny_options | options)


def test_sweep_of_bases_uses_plain_tokens(tmp_path, tiny_options):
    (run,) = conjecture.sweep("gcd", out=tmp_path, base=[10], **tiny_options | {"examples": 64})
    assert read_architecture(tmp_path / run["model"]).windows is None


def test_capped_outcomes_make_frequent_cells_equally_frequent():
    generator = ExampleGenerator("collatz", TaskConfig(outcomes="capped"))
    inputs = generator.sample_training_inputs(np.random.default_rng(0), 0, 20_000)
    cells = Counter(zip(*compute_long_step(inputs[:, 0])[1:], strict=True))
    assert cells[1, 1] == pytest.approx(cells[3, 3], rel=0.25)
    assert cells[1, 1] == pytest.approx(4 * cells[4, 5], rel=0.3)


@pytest.mark.parametrize("k", [1, 30, 39, 40, 61, 80])
def test_long_step_is_exact_around_the_int64_limit(k):
    peak = 3**k - 1
    halvings = (peak & -peak).bit_length() - 1
    columns = compute_long_step(np.array([2**k - 1, 27], object))
    assert [column.tolist() for column in columns] == [
        [peak >> halvings, 31],
        [k, 2],
        [halvings, 1],
    ]
