"""Mathematics as translation: a transformer proposes, and exact checks decide."""

from conjecture.api.amplitudes import complete, relations
from conjecture.api.arithmetic import inspect, int2int, predict, probe, sweep
from conjecture.api.embeddings import analogy, neighbours
from conjecture.api.generation import fetch, generate, verify
from conjecture.api.learning import learn
from conjecture.api.reports import report
from conjecture.api.training import build_pairs, evaluate, train
from conjecture.arithmetic.problem import Problem, Vectorized
from conjecture.errors import InputError
from conjecture.web import serve

__all__ = [
    "InputError",
    "Problem",
    "Vectorized",
    "analogy",
    "build_pairs",
    "complete",
    "evaluate",
    "fetch",
    "generate",
    "inspect",
    "int2int",
    "learn",
    "neighbours",
    "predict",
    "probe",
    "relations",
    "report",
    "serve",
    "sweep",
    "train",
    "verify",
]
