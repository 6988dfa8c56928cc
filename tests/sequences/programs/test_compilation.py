import subprocess
import sys
import time

from conjecture import cache
from conjecture.sequences.fitting.deadline import Deadline

SCRIPT = """
import sys
import numpy as np
from conjecture.sequences.guessing import order_basis

rng = np.random.default_rng(0)
prime = 67_108_859
system = order_basis.System(rng.integers(prime, size=(3, 8)), np.arange(8), prime)
interpreted = order_basis.compute_solutions(system, 3, 8)
assert "numba" not in sys.modules
order_basis.find_erasure_degrees(system, np.ones((1, 8), bool), 1)
assert "numba" in sys.modules
assert interpreted.size and np.array_equal(order_basis.compute_solutions(system, 3, 8), interpreted)
"""


def test_interpreted_and_compiled_kernels_agree():
    subprocess.run([sys.executable, "-c", SCRIPT], check=True)


def test_filling_a_cache_does_not_count_toward_a_timeout(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(cache, "_computation_durations", [])

    def compute_slowly():
        clock[0] += 100
        return {}

    deadline = Deadline(10)
    cache.load_or_compute_arrays("slow", compute_slowly)
    assert not deadline.check_expired()
    clock[0] += 10
    assert deadline.check_expired()
