import asyncio
import time

import pytest

from conjecture.web.worker import JobError, Worker


def create_job(seconds):
    def yield_then_sleep():  # a local function is pickled by value, so the worker imports no test
        yield {"result": seconds}
        time.sleep(seconds)

    return yield_then_sleep


@pytest.mark.parametrize(
    ("timeout", "is_cancelled", "message"),
    [(1, False, "timed out after 1 s"), (600, True, "cancel")],
)
def test_stopped_job_keeps_its_results_and_frees_the_worker(timeout, is_cancelled, message):
    worker, items = Worker(timeout), []

    async def run_job(seconds):
        async def check_cancelled():
            return is_cancelled and seconds > 0 and len(items) > 0

        worker.warm_up(create_job(0))  # so that start-up cannot cause a timeout
        async for item in worker.run_job(create_job(seconds), check_cancelled):
            items.append(item)

    try:
        with pytest.raises(JobError, match=message):
            asyncio.run(run_job(600))
        asyncio.run(run_job(0))
    finally:
        worker.close()
    assert items == [{"result": 600}, {"result": 0}]
