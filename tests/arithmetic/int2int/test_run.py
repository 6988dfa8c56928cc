"""Int2Int's command line, files and logs, as its users' notebooks rely on them."""

import ast
import pickle
import time

import numpy as np
import pytest
import torch

import conjecture
from conjecture import InputError
from conjecture.api.training import ignore_progress
from conjecture.arithmetic.config import TaskConfig
from conjecture.arithmetic.data.generator import ExampleGenerator
from conjecture.arithmetic.data.operations import OPERATIONS
from conjecture.arithmetic.int2int.log import read_log
from conjecture.arithmetic.training.sources import decode_inputs, load_token_store
from conjecture.model.optimizer_spec import OptimizerSpec

SMALL_RUN_FLAGS = (
    "--n_enc_layers 1 --n_dec_layers 1 --enc_emb_dim 16 --dec_emb_dim 16 --n_enc_heads 2 "
    "--n_dec_heads 2 --epoch_size 128 --eval_size 50 --max_epoch 1 --exp_id 1 --env_base_seed 0"
)
GCD_FLAGS = "--operation gcd --base 10 --maxint 1000"
ACCURACY_KEY = "valid_arithmetic_acc"


@pytest.fixture
def run_int2int(tmp_path):
    return lambda text: conjecture.int2int(
        f"--dump_path {tmp_path} {SMALL_RUN_FLAGS} {text}".split()
    )


@pytest.fixture
def run_directory(tmp_path):
    return tmp_path / "debug" / "1"


@pytest.fixture
def file_flags(write_file):
    def write_labeled_file(numbers, name):
        return write_file("".join(f"V1 + {' '.join(str(n))}\t{n % 3 - 1}\n" for n in numbers), name)

    train = write_labeled_file(range(300), "train.txt")
    valid = write_labeled_file(range(300, 330), "valid.txt")
    return f"--base 10 --data_types int[1]:range(-1,2) --train_data {train} --eval_data {valid}"


@pytest.mark.parametrize("name", list(OPERATIONS)[:10])
def test_examples_match_int2int_files(data, name):
    path = data / "int2int" / f"{name}.txt"
    generator = ExampleGenerator(name, TaskConfig())
    store = load_token_store(path, codec := generator.build_codec("int2int"), ignore_progress)
    inputs = decode_inputs(codec, store.read_batch(np.arange(store.example_count)), path)
    assert (
        "".join(codec.format_lines(codec.encode(inputs, generator.compute_outputs(inputs))))
        == path.read_text()
    )


def test_logged_keys_cover_int2int_keys(data, run_int2int):
    parsed_log = read_log(data / "int2int" / "train.log")
    assert [scores[ACCURACY_KEY] for scores in parsed_log.epochs.values()] == [78.125, 75.390625]
    assert parsed_log.settings["operation"] == "gcd" and parsed_log.losses
    (scores_of_epoch,) = run_int2int(GCD_FLAGS)
    assert {key for key in parsed_log.epochs[0] if not key.split("_")[-1].isdigit()} <= {
        "examples",
        *scores_of_epoch,
    }


def test_notebooks_can_parse_a_run(run_int2int, run_directory):
    save_flags = f"--validation_metrics {ACCURACY_KEY},_valid_arithmetic_xe_loss --save_periodic 1"
    scores = run_int2int(
        f"{GCD_FLAGS} {save_flags} --max_epoch 2 --report_loss_every 4 --eval_verbose 1"
    )
    lines = (run_directory / "train.log").read_text().splitlines()
    assert [ast.literal_eval(s.split("__log__:")[1]) for s in lines if "__log__:" in s] == scores
    epoch_lines = [line.split(" ") for line in lines if "epoch" in line and "====" in line]
    assert [fields[fields.index("epoch") + 1] for fields in epoch_lines] == list("0011")
    assert all(time.strptime(" ".join(fields[2:4]), "%m/%d/%y %H:%M:%S") for fields in epoch_lines)
    losses = [float(line.split(" ")[-4]) for line in lines if "- LR:" in line]
    assert len(losses) == 2 and losses == list(
        read_log(run_directory / "train.log").losses.values()
    )
    assert pickle.loads((run_directory / "params.pkl").read_bytes()).dump_path == str(run_directory)
    expected = {
        "checkpoint.pth",
        f"best-{ACCURACY_KEY}.pth",
        "periodic-1.pth",
        "eval.valid.arithmetic.1",
    }
    assert expected <= {path.name for path in run_directory.iterdir()}
    assert list(run_directory.parent.iterdir()) == [run_directory]


def test_a_run_resumes_only_under_the_same_flags(run_int2int):
    assert [run_int2int(GCD_FLAGS)[0]["epoch"] for _ in range(2)] == [0, 1]
    with pytest.raises(InputError, match="base is 10, not 12"):
        run_int2int(f"{GCD_FLAGS} --base 12")


def test_a_run_on_files_can_be_scored_again(run_int2int, file_flags, run_directory):
    (training_scores,) = run_int2int(
        f"{file_flags} --eval_size -1 --architecture encoder_only --two_classes on "
        "--first_class_size 9"
    )
    assert f"{ACCURACY_KEY}_100" in training_scores
    for evaluation_flags in ("--eval_only true", f"--exp_id 2 --eval_from_exp {run_directory}"):
        assert (
            run_int2int(f"{file_flags} {evaluation_flags}")[0][ACCURACY_KEY]
            == training_scores[ACCURACY_KEY]
        )


def test_beam_accuracy_is_separate_from_top_1_accuracy(run_int2int, file_flags):
    (scores,) = run_int2int(f"{file_flags} --optimizer adam,lr=1e-2 --beam_eval true --beam_size 3")
    assert (
        scores["valid_arithmetic_perfect"]
        == scores[ACCURACY_KEY]
        < scores["valid_arithmetic_beam_acc"]
    )


def test_the_stopping_criterion_ends_a_run(run_int2int, run_directory):
    scores = run_int2int(
        f"{GCD_FLAGS} --max_epoch 9 --optimizer sgd,lr=1e-30 --stopping_criterion {ACCURACY_KEY},1"
    )
    assert len(scores) == 3
    assert "Stopping criterion has been below its best" in (run_directory / "train.log").read_text()


def test_exported_examples_are_appended(run_int2int, run_directory):
    for _ in range(2):
        run_int2int(
            "--operation modular_mul \u2013modulo 5 --maxint 1000000000000 --export_data true"
        )
    lines = (run_directory / "data.prefix").read_text().splitlines()
    assert len(set(lines)) == 256
    assert {line.split("\t")[1] for line in lines} == {f"+ {n}" for n in range(5)}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--operation gdc", "Did you mean `gcd`"),
        ("", "needs --train_data and --data_types"),
        (f"{GCD_FLAGS} --lstm true", "--lstm True is not supported"),
        (f"{GCD_FLAGS} --architecture decoder_only", "decoder_only is not supported"),
        (f"{GCD_FLAGS} --colour red", "unrecognized arguments: --colour"),
        (f"{GCD_FLAGS} --cpu maybe", "neither true nor false"),
        (f"{GCD_FLAGS} --optimizer adam,rate=1", "no key `rate`"),
        (f"{GCD_FLAGS} --validation_metrics accuracy", "logs no `accuracy`"),
        (f"{GCD_FLAGS} --eval_only true", "no checkpoint to evaluate"),
    ],
)
def test_unsupported_flags_are_rejected_by_name(run_int2int, run_directory, flags, cause):
    with pytest.raises(InputError, match=cause):
        run_int2int(flags)
    assert not run_directory.exists()


@pytest.mark.parametrize("flag", ["--reload_model", "--reload_checkpoint"])
def test_a_pickled_checkpoint_is_rejected(run_int2int, tmp_path, flag):
    torch.save({"encoder": torch.zeros(2)}, path := tmp_path / "theirs.pth")
    with pytest.raises(InputError, match=r"theirs\.pth: this is a pickled checkpoint"):
        run_int2int(f"{GCD_FLAGS} {flag} {path}")


@pytest.mark.parametrize(
    ("spec", "rates"),
    [
        ("adam_warmup", [0.5, 1, 1, 1]),
        ("adam_inverse_sqrt", [0.5, 1, 0.5**0.5, 0.5]),
        ("adam_cosine,init_period=20", [0.5, 1, 0.5, 0.375]),
        ("adam_smooth_cosine,init_period=20", [0.5, 1, 0, 0]),
    ],
)
def test_optimizer_strings_set_the_rate(spec, rates):
    parsed = OptimizerSpec.parse(f"{spec},lr=1,warmup_updates=10")
    assert list(map(parsed.compute_learning_rate, (5, 10, 20, 40))) == pytest.approx(
        rates, abs=1e-6
    )
