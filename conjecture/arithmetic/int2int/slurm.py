"""Tasks started by `srun`, translated into the environment variables that `torchrun` sets."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

_FIRST_PORT, _PORT_COUNT = 10_001, 10_000
_FIRST_RESERVED_STEP_ID = 0xFFFFFFF0  # the batch, extern and interactive steps


def _is_srun_task(environment: Mapping[str, str]) -> bool:
    """A batch script or an interactive shell sees SLURM_NTASKS too, but is a single process."""
    step_id = environment.get("SLURM_STEP_ID", "")
    if step_id.isdecimal():
        is_shell = int(step_id) >= _FIRST_RESERVED_STEP_ID or "SLURM_PTY_PORT" in environment
    else:
        is_shell = environment.get("ENVIRONMENT") == "BATCH"
    return "SLURM_PROCID" in environment and not is_shell


def translate_environment(environment: Mapping[str, str], master_port: int) -> dict[str, str]:
    """Return the variables of torch.distributed for an `srun` task, or {} for any other process.

    If `master_port` is not positive, the port is MASTER_PORT or is derived from the job id.
    """
    world_size = environment.get("SLURM_STEP_NUM_TASKS") or environment.get("SLURM_NTASKS", "1")
    if "RANK" in environment or world_size == "1" or not _is_srun_task(environment):
        return {}
    nodes = environment.get("SLURM_STEP_NODELIST") or environment.get("SLURM_JOB_NODELIST", "")
    first_node = re.sub(r"\[(\d+)[^\]]*\]", r"\1", nodes).partition(",")[0]  # gpu[03-05]: gpu03
    if not first_node or environment.get("SLURM_JOB_NUM_NODES") == "1":
        first_node = "127.0.0.1"
    job_offset = int(environment.get("SLURM_JOB_ID", 0)) + 101 * int(
        environment.get("SLURM_STEP_ID", 0)
    )
    default_port = environment.get("MASTER_PORT") or _FIRST_PORT + job_offset % _PORT_COUNT
    return {
        "RANK": environment["SLURM_PROCID"],
        "WORLD_SIZE": world_size,
        "LOCAL_RANK": environment.get("SLURM_LOCALID", environment["SLURM_PROCID"]),
        "MASTER_ADDR": environment.get("MASTER_ADDR", first_node),
        "MASTER_PORT": str(master_port if master_port > 0 else default_port),
    }


@contextmanager
def join_slurm_step(master_port: int) -> Iterator[None]:
    """Set the variables of `translate_environment` for the duration of the block."""
    variables = translate_environment(os.environ, master_port)
    previous = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(previous)
