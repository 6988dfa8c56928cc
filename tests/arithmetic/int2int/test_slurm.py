"""Int2Int's launchers: `srun`, `torch.distributed.launch` and `--debug`."""

import os
import socket
import subprocess
import sys

import pytest

from conjecture.arithmetic.int2int import flags
from conjecture.arithmetic.int2int.slurm import translate_environment

SRUN = {"SLURM_PROCID": "5", "SLURM_NTASKS": "8", "SLURM_LOCALID": "1", "SLURM_JOB_ID": "7"}


def test_an_srun_task_gets_its_rank_and_the_first_node():
    variables = translate_environment(SRUN | {"SLURM_JOB_NODELIST": "gpu[03-04,9],cpu1"}, 12345)
    assert list(variables.values()) == ["5", "8", "1", "gpu03", "12345"]


@pytest.mark.parametrize(
    "variables", [{"ENVIRONMENT": "BATCH"}, {"SLURM_STEP_ID": "4294967290"}, {"RANK": "0"}]
)
def test_a_batch_script_a_shell_and_torchrun_are_not_srun_tasks(variables):
    assert translate_environment(SRUN | variables, -1) == {}


def test_launcher_flags_are_accepted():
    arguments = "--debug --operation gcd --exp_name x --local-rank=0 --max_len 0"
    parsed = flags.parse_flags(arguments.split())
    assert (parsed.exp_name, parsed.debug_slurm, parsed.local_rank) == ("debug", True, 0)
    assert flags.build_task_config(parsed).max_len is None


def test_srun_tasks_train_one_model(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
    arguments = (
        "-m conjecture int2int --operation gcd --maxint 30 --cpu true --max_epoch 1 --epoch_size 64"
        " --enc_emb_dim 16 --dec_emb_dim 16 --n_enc_layers 1 --n_dec_layers 1 --eval_size 9"
        f" --master_port {port}"
    )
    environment = os.environ | {"SLURM_NTASKS": "2", "SLURM_JOB_ID": "7", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, *arguments.split(), "--dump_path", tmp_path]
    tasks = [subprocess.Popen(command, env=environment | {"SLURM_PROCID": rank}) for rank in "01"]
    try:
        assert [task.wait(timeout=300) for task in tasks] == [0, 0]
    finally:
        for task in tasks:
            task.kill()
    log = (tmp_path / "debug/7/train.log").read_text()
    assert log.count("__log__") == 1 and "world_size: 2" in log
