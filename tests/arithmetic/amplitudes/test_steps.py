"""The step encoding of words, and the position of the sign."""

import numpy as np
import pytest

import conjecture
from conjecture.arithmetic.amplitudes import words
from conjecture.arithmetic.amplitudes.predictor import CoefficientPredictor
from conjecture.arithmetic.amplitudes.reader import read_symbols
from conjecture.arithmetic.data.codecs import SignLastEncoding, StepEncoding
from conjecture.arithmetic.data.steps import decode_steps, encode_steps
from conjecture.errors import InputError


@pytest.mark.parametrize("length", [2, 4, 6])
def test_step_tokens_identify_exactly_the_orbit(length):
    codes = np.arange(6**length)
    ids = encode_steps(words.split_letters(codes, length))
    decoded = decode_steps(ids, length) @ 6 ** np.arange(length)[::-1]
    assert np.array_equal(decoded, words.compute_orbit_representatives(codes, length))
    assert np.array_equal(ids, ids[decoded])


def test_step_tokens_name_position_classes_and_steps():
    encoding = StepEncoding(word_length=6)
    ids = np.array([encoding.encode_word("aaeeaf")])
    assert encoding.format_tokens(ids) == ["0:0011=+= 1:0110+=- 2:1101=-+"]


def test_sign_last_round_trips_and_requires_a_sign():
    encoding = SignLastEncoding(1000)
    ids = encoding.encode(np.array([[-53760], [0], [8]]))
    assert encoding.format_tokens(ids) == ["53 760 -", "0 +", "8 +"]
    assert encoding.decode(ids) == [(-53760,), (0,), (8,)]
    assert [encoding.decode_row(row) for row in ([], [5, 5], [1001])] == [None] * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "steps", "split": "word"}, "--split orbit"),
        ({"encoding": "steps", "compression": "quad"}, "uncompressed"),
        ({"sign": "last", "experiment": "zeros"}, "--sign does not apply"),
    ],
)
def test_incompatible_options_are_rejected(data, tmp_path, options, message):
    path = data / "amplitudes" / "loop3.tsv.xz"
    with pytest.raises(InputError, match=message):
        conjecture.build_pairs("amplitudes", path, out=tmp_path, **options)


def test_a_step_model_reads_words_and_is_symmetric(data, tmp_path):
    path = data / "amplitudes" / "loop3.tsv.xz"
    corpus, model = tmp_path / "corpus", tmp_path / "model"
    summary = conjecture.build_pairs("amplitudes", path, out=corpus, encoding="steps", sign="last")
    assert summary["train"] + summary["valid"] + summary["test"] == 636 // 6
    conjecture.train(corpus, out=model, examples=2000, width=32, layers=1, threads=1)
    predictor = CoefficientPredictor.load(model, 3)
    first, image = conjecture.predict(model, ["aaaaaf", "b b b b b d"])
    assert first.value == image.value == predictor(np.array([words.encode_word("aaaaaf")]))[0]
    results = predictor.check_relations(read_symbols(path)[3])
    assert results["dihedral symmetry"] == [summary["test"]] * 2
    with pytest.raises(InputError, match="6 letters"):
        list(conjecture.predict(model, ["aaaf"]))


@pytest.mark.parametrize("encoding", ["letters", "steps"])
def test_joined_sign_trains_a_classifier_of_coefficients(data, tmp_path, encoding):
    path = data / "amplitudes" / "loop3.tsv.xz"
    corpus, model = tmp_path / "corpus", tmp_path / "model"
    conjecture.build_pairs("amplitudes", path, out=corpus, encoding=encoding, sign="joined")
    conjecture.train(corpus, out=model, examples=10_000, threads=1, device="cpu")
    symbol, predictor = read_symbols(path)[3], CoefficientPredictor.load(model, 3)
    assert predictor.predictor.model.architecture.decoder_layers == 0
    assert np.mean(predictor(symbol.words) == symbol.coefficients) > 0.7
    assert "sign_accuracy" in conjecture.evaluate(model).to_json()
    with pytest.raises(InputError, match=r"6 letters|exactly 6"):
        list(conjecture.predict(model, ["aaaf"]))
