"""Int2Int's flags and defaults, and their translation into `TaskConfig` and `TrainConfig`."""

import argparse
import re
from argparse import Namespace
from collections.abc import Sequence
from typing import Any, NoReturn

from conjecture.arithmetic.config import MAX_TEST_SIZE, TaskConfig, is_function_reference
from conjecture.arithmetic.data import operations
from conjecture.arithmetic.training.model_size import HYPERPARAMETERS
from conjecture.errors import InputError
from conjecture.model import distributed
from conjecture.model.config import MAX_BEAM, TrainConfig, check_range

FILE_OPERATION = "data"  # the operation of a run on files
# fmt: off
SUPPORTED_FLAGS: dict[str, Any] = {
    "dump_path": "dumped", "exp_name": "debug", "exp_id": "", "save_periodic": 0,
    "operation": FILE_OPERATION, "data_types": "", "base": 1000, "minint": 1, "maxint": 1_000_000,
    "modulus": 67, "dim1": 10, "dim2": 10, "max_len": 512, "env_base_seed": -1,
    "train_data": "", "eval_data": "", "reload_size": -1, "batch_load": False,
    "two_classes": False, "first_class_size": 1_000_000, "first_class_prob": 0.25,
    "export_data": False, "epoch_size": 300_000, "batch_size": 32, "max_epoch": 100_000,
    "validation_metrics": "", "stopping_criterion": "", "report_loss_every": 200,
    "eval_size": 10_000, "max_output_len": 512, "eval_verbose": 0, "eval_verbose_print": False,
    "max_class": 101, "class_by_length": False, "export_pred": False,
    "beam_eval": False, "beam_size": 1, "beam_length_penalty": 1.0,
    "eval_only": False, "eval_from_exp": "", "reload_model": "", "reload_checkpoint": "",
    "dropout": 0.0,
    "architecture": "encoder_decoder", "n_enc_layers": 4, "n_dec_layers": 4,
    "enc_emb_dim": 256, "dec_emb_dim": 256, "n_enc_heads": 8, "n_dec_heads": 8,
    "optimizer": "adam,lr=0.0001", "clip_grad_norm": 5.0, "accumulate_gradients": 1,
    "cpu": False, "local_gpu": -1, "master_port": -1, "debug_slurm": False, "debug": False,
}
# Accepted and ignored: the trainer chooses these execution settings itself.
IGNORED_FLAGS: dict[str, Any] = {
    "num_workers": 10, "batch_size_eval": 128, "fp16": False, "amp": -1, "local_rank": -1,
    "windows": False, "beam_early_stopping": True,
}
# Only the default value is supported.
FIXED_FLAGS: dict[str, Any] = {
    "attention_dropout": 0.0, "gelu_activation": False, "xav_init": False,
    "sinusoidal_embeddings": False, "share_inout_emb": True, "norm_attention": False,
    "n_enc_hidden_layers": 1, "n_dec_hidden_layers": 1, "max_src_len": 0,
    "enc_has_pos_emb": True, "dec_has_pos_emb": True,
    "enc_loop_idx": -1, "dec_loop_idx": -1, "enc_loops": 1, "dec_loops": 1,
    "gated": False, "enc_gated": False, "dec_gated": False, "scalar_gate": False,
    "biased_gates": False, "gate_bias": 0, "enc_act": False, "dec_act": False,
    "act_threshold": 0.01, "act_ponder_coupling": 0.01, "act_biased": False, "act_bias": 0,
    "lstm": False, "GRU": False, "bidirectional": False, "lstm_hidden_dim": 2048,
    "env_name": "arithmetic", "tasks": "arithmetic", "beam_eval_train": 0,
    "n_eval_metrics": 0, "n_error_metrics": 0,
}
_POSITIVE_FLAGS = (
    "epoch_size", "batch_size", "report_loss_every", "max_output_len", "max_class",
    "n_enc_layers", "n_dec_layers", "enc_emb_dim", "n_enc_heads", "accumulate_gradients",
    "first_class_size",
)
# fmt: on
_ALIASES = {"modulus": ["--modulo"], "local_rank": ["--local-rank"]}
_BOOLEAN_VALUES = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}
_METRIC_PATTERN = re.compile(
    r"_?(valid|test[0-9]*)_arithmetic_(xe_loss|perfect|correct|(beam_)?acc(_d[123]|_[-0-9]+)?)"
)
_UNLIMITED_EXAMPLES = 2**62


class _Parser(argparse.ArgumentParser):
    """An argument parser that raises InputError instead of exiting."""

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `conjecture int2int --help`.")


def parse_boolean(text: str) -> bool:
    if text.lower() not in _BOOLEAN_VALUES:
        raise argparse.ArgumentTypeError(f"`{text}` is neither true nor false")
    return _BOOLEAN_VALUES[text.lower()]


def _build_parser() -> _Parser:
    parser = _Parser("conjecture int2int", "%(prog)s [--FLAG VALUE]...", add_help=True)
    flag_groups = {
        "flags": SUPPORTED_FLAGS,
        "accepted, with no effect": IGNORED_FLAGS,
        "": FIXED_FLAGS,
    }
    for title, defaults in flag_groups.items():
        group = parser.add_argument_group(title) if title else parser
        for name, default in defaults.items():
            group.add_argument(
                f"--{name}",
                *_ALIASES.get(name, ()),
                nargs="?" if name == "debug" else None,
                const=True if name == "debug" else None,
                type=parse_boolean if isinstance(default, bool) else type(default),
                default=default,
                metavar="X",
                help=f"[{default}]" if title else argparse.SUPPRESS,
            )
    return parser


def parse_flags(arguments: Sequence[str]) -> Namespace:
    """Parse and validate Int2Int's command-line `arguments`."""
    # Typesetting turns `--` into a dash, and commands are pasted from papers.
    flags = _build_parser().parse_args(
        [re.sub("^[\u2013\u2014]-?(?=[A-Za-z])", "--", argument) for argument in arguments]
    )
    for name, default in FIXED_FLAGS.items():
        if getattr(flags, name) != default:
            raise InputError(f"--{name} {getattr(flags, name)} is not supported. Leave it out.")
    for name in _POSITIVE_FLAGS:
        check_range(name, getattr(flags, name), 1)
    if flags.debug:
        flags.exp_name = "debug"
        flags.debug_slurm = True
    check_range("max_len", flags.max_len, 0)
    check_range("max_epoch", flags.max_epoch, 0)
    check_range("save_periodic", flags.save_periodic, 0)
    check_range("beam_size", flags.beam_size, 1, MAX_BEAM)
    check_range("beam_length_penalty", flags.beam_length_penalty, 0, 10)
    check_range("eval_size", 1 if flags.eval_size == -1 else flags.eval_size, 1, MAX_TEST_SIZE)
    flags.eval_only |= bool(flags.eval_from_exp)
    if not flags.eval_only:
        _check_source(flags)
        _check_metrics(flags)
    return flags


def _check_source(flags: Namespace) -> None:
    name = flags.operation
    if name == FILE_OPERATION and not (flags.data_types and flags.train_data):
        raise InputError(
            "--operation data needs --train_data and --data_types, such as int[2]:int. Give them, "
            "or name an operation such as gcd."
        )
    if (
        name != FILE_OPERATION
        and name not in operations.OPERATIONS
        and not is_function_reference(name)
    ):
        raise InputError(f"there is no operation `{name}`. {operations.suggest_task_name(name)}")
    if flags.export_data and flags.train_data:
        raise InputError("--export_data draws from an --operation. Leave out --train_data.")


def parse_validation_metrics(flags: Namespace) -> list[str]:
    return list(filter(None, flags.validation_metrics.split(",")))


def parse_stopping_criterion(flags: Namespace) -> tuple[str, int] | None:
    """Return the metric key and the number of epochs allowed without improvement, if set."""
    if not flags.stopping_criterion:
        return None
    if not (match := re.fullmatch(r"([^,]+),([0-9]{1,9})", flags.stopping_criterion)):
        raise InputError("write --stopping_criterion as KEY,N, such as valid_arithmetic_acc,10.")
    return match[1], int(match[2])


def parse_eval_files(flags: Namespace) -> dict[str, str]:
    """Return the paths of `--eval_data` by split name: valid, test, test2 and so on."""
    paths = list(filter(None, flags.eval_data.split(",")))
    names = ["valid", "test", *(f"test{number}" for number in range(2, len(paths)))]
    return dict(zip(names, paths, strict=False))


def _check_metrics(flags: Namespace) -> None:
    for key in (*parse_validation_metrics(flags), *(parse_stopping_criterion(flags) or ())[:1]):
        match = _METRIC_PATTERN.fullmatch(key)
        is_logged = match and match[1] in ("valid", *parse_eval_files(flags))
        if not (match and is_logged) or (match[3] and not flags.beam_eval):
            raise InputError(f"this run logs no `{key}`. Use a key such as valid_arithmetic_acc.")


def build_task_config(flags: Namespace) -> TaskConfig:
    repetition_options = {
        "repeated": flags.first_class_size,
        "repeated_share": flags.first_class_prob,
    }
    options: dict[str, Any] = {
        "base": flags.base,
        **(repetition_options if flags.two_classes else {}),
    }
    if flags.operation == FILE_OPERATION:
        return TaskConfig(data_types=flags.data_types, **options)
    operation = operations.OPERATIONS.get(flags.operation)
    names = {"minint", "maxint", "max_len", *(operation.options if operation else ())} & vars(
        flags
    ).keys()
    if not flags.max_len:  # 0 disables the limit
        names.remove("max_len")
    return TaskConfig(layout="int2int", **options, **{name: getattr(flags, name) for name in names})


def build_train_config(flags: Namespace, seed: int) -> TrainConfig:
    """Translate `flags` into a TrainConfig. As in Int2Int, `--batch_size` is per process."""
    if flags.architecture not in ("encoder_decoder", "encoder_only"):
        raise InputError(
            f"--architecture {flags.architecture} is not supported. Use encoder_decoder or "
            "encoder_only."
        )
    has_decoder = flags.architecture == "encoder_decoder"
    for first, second in (("enc_emb_dim", "dec_emb_dim"), ("n_enc_heads", "n_dec_heads")):
        if has_decoder and getattr(flags, first) != getattr(flags, second):
            raise InputError(
                f"a --{second} that differs from --{first} is not supported. Give both the same."
            )
    return TrainConfig(
        examples=_UNLIMITED_EXAMPLES,
        width=flags.enc_emb_dim,
        layers=flags.n_enc_layers,
        decoder_layers=flags.n_dec_layers * has_decoder,
        heads=flags.n_enc_heads,
        batch=flags.batch_size * flags.accumulate_gradients * distributed.get_world_size(),
        optimizer=flags.optimizer,
        clip=max(flags.clip_grad_norm, 0),
        seed=seed,
        device="cpu" if flags.cpu else None,
        start=flags.reload_model or None,
        validations=0,
        dropout=flags.dropout or None,
        hyperparameters=HYPERPARAMETERS,
    )
