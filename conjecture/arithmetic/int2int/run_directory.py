"""The run directory `dump_path/exp_name/exp_id`: its name, its log, and exported examples."""

import os
import pickle
import random
import shlex
import string
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from conjecture.arithmetic.data.generator import ExampleGenerator
from conjecture.arithmetic.int2int.flags import build_task_config
from conjecture.arithmetic.int2int.log import RunLog, append_atomically
from conjecture.errors import InputError
from conjecture.files import write_atomically
from conjecture.model import distributed
from conjecture.outputs import check_replaceable

CHECKPOINT_FILENAME = "checkpoint.pth"
PARAMS_FILENAME = "params.pkl"
EXPORT_FILENAME = "data.prefix"
_EXPORT_CHUNK_SIZE = 2000  # examples


def resolve_run_directory(flags: Namespace, arguments: Sequence[str]) -> Path:
    """Choose `exp_id` if unset, and set `flags.dump_path` to the run directory, as Int2Int does."""
    if not flags.debug:
        flags.exp_id = flags.exp_id or os.environ.get("SLURM_JOB_ID", "")
    if not flags.exp_id and distributed.get_world_size() > 1:
        raise InputError("the processes must agree on a run directory. Give --exp_id.")
    letters = string.ascii_lowercase + string.digits
    flags.exp_id = flags.exp_id or "".join(random.SystemRandom().choices(letters, k=10))
    directory = Path(flags.dump_path).expanduser() / flags.exp_name / flags.exp_id
    flags.dump_path = str(directory)
    flags.world_size = distributed.get_world_size()
    flags.command = shlex.join(["conjecture", "int2int", *arguments])
    return directory


def check_run_directory(flags: Namespace) -> None:
    """Raise InputError if the run would overwrite files that `conjecture int2int` did not write."""
    directory = Path(flags.dump_path)
    if not distributed.is_main_process():
        return
    # The pickle is searched as bytes for its `command`, and never loaded.
    params_path = directory / PARAMS_FILENAME
    if params_path.is_file() and b"conjecture int2int" in params_path.read_bytes():
        return
    patterns = ["eval.*.arithmetic.*"]
    if not flags.eval_only:
        patterns += [PARAMS_FILENAME, "best-*.pth", "periodic-*.pth"]
    # A checkpoint is validated when it is loaded, and identifies the files beside it.
    if flags.export_data or not (directory / CHECKPOINT_FILENAME).exists():
        for pattern in patterns:
            for path in directory.glob(pattern):
                check_replaceable(path)


def open_run_log(flags: Namespace) -> RunLog:
    """Create the run directory and start its log. `params.pkl` is for notebooks, and never read."""
    directory = Path(flags.dump_path)
    directory.mkdir(parents=True, exist_ok=True)
    keeps_params = flags.eval_only or (
        flags.export_data and (directory / CHECKPOINT_FILENAME).exists()
    )
    if distributed.is_main_process() and not (
        keeps_params and (directory / PARAMS_FILENAME).exists()
    ):
        with write_atomically(directory / PARAMS_FILENAME) as temporary_path:
            temporary_path.write_bytes(pickle.dumps(flags))
    log = RunLog(directory)
    log.write_header(vars(flags))
    log(f"The experiment will be stored in {directory}\n")
    log(f"Running command: {flags.command}\n")
    return log


def export_examples(flags: Namespace) -> None:
    """Append examples from all splits to `data.prefix`. Repeating the command adds new ones."""
    generator = ExampleGenerator(flags.operation, build_task_config(flags))
    codec = generator.build_codec("int2int")
    path = Path(flags.dump_path) / EXPORT_FILENAME
    existing_size = path.stat().st_size if path.exists() else 0
    rng = np.random.default_rng(
        [flags.env_base_seed, existing_size] if flags.env_base_seed >= 0 else None
    )
    log = open_run_log(flags)
    for epoch in range(flags.max_epoch * distributed.is_main_process()):
        log(f"============ Starting epoch {epoch} ... ============")
        for start in range(0, flags.epoch_size, _EXPORT_CHUNK_SIZE):
            inputs = generator.sample_unsplit_inputs(
                rng, min(_EXPORT_CHUNK_SIZE, flags.epoch_size - start)
            )
            batch = codec.encode(inputs, generator.compute_outputs(inputs))
            append_atomically(path, "".join(codec.format_lines(batch)))
        log(f"============ End of epoch {epoch} ============")
        log.write_scores({"epoch": epoch, "total": (epoch + 1) * flags.epoch_size})
