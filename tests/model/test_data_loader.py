"""Worker processes load the same batches as the main process."""

import sys
from contextlib import closing

import pytest
import torch

import conjecture
from conjecture import InputError
from conjecture.arithmetic.config import TaskConfig
from conjecture.arithmetic.data.generator import ExampleGenerator
from conjecture.arithmetic.data.operations import OPERATIONS
from conjecture.arithmetic.training.task import GeneratedTask
from conjecture.model.collation import BatchDataset
from conjecture.model.data_loader import load_batches
from conjecture.sequences.tasks.numeric import NumericTask
from conjecture.sequences.tasks.reals import RealsTask
from conjecture.sequences.tasks.recurrences import RecurrencesTask
from conjecture.statements.conjecturing.task import StatementTask

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="workers run only on Linux")


def assert_workers_match_main_process(task):
    batches = BatchDataset(task, 0, 4, fixed_shape=True)
    expected = [batches[3], batches[4]]
    with closing(load_batches(batches, 3, worker_count=1)) as loader:
        torch.testing.assert_close([next(loader), next(loader)], expected)


@needs_fork
@pytest.mark.parametrize("name", [*OPERATIONS, "operator:add"])
def test_workers_load_every_integer_task(name):
    assert_workers_match_main_process(GeneratedTask(ExampleGenerator(name, TaskConfig())))


@needs_fork
@pytest.mark.parametrize("create_task", [RealsTask, NumericTask, lambda: RecurrencesTask(None)])
def test_workers_load_every_sequence_task(create_task):
    assert_workers_match_main_process(create_task())


@needs_fork
def test_workers_load_the_statement_task(tmp_path):
    conjecture.build_pairs("starter", out=tmp_path)
    assert_workers_match_main_process(StatementTask(tmp_path))


@needs_fork
def test_an_input_error_in_a_worker_keeps_its_message(task):
    def raise_input_error(rng, count):
        raise InputError("bad example")

    task.sample_examples = raise_input_error
    with pytest.raises(InputError, match=r"^bad example$"):
        next(load_batches(BatchDataset(task, 0, 4, fixed_shape=True), 0, worker_count=1))
