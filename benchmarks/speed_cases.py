"""The rows of `speed.py`, and their input files. `scale` is 1 or 10."""

import json
import lzma
import math
import random
import shutil
from functools import reduce
from itertools import islice

TINY = {"width": 32, "layers": 1, "batch": 64}
SERIAL = {"jobs": 1}
OFFLINE = {"lookup": False, **SERIAL}
LIST_THEORY = """mode Item; mode List; reserve x for Item, p, q for List;
func nil -> List; func cons(x, p) -> List; inductive List = nil | cons;
func p ++ q -> List; func rev p -> List priority 128;
theorem nil ++ q = q; theorem cons(x, p) ++ q = cons(x, p ++ q);
theorem rev nil = nil; theorem rev cons(x, p) = (rev p) ++ cons(x, nil);"""


def create_case(function, *args, **options):
    return function, args, options


def build_cases(scale):
    """Return row name -> (function, arguments, options). `model` is a tiny model of `gcd`."""
    case = create_case
    int2int_flags = (
        f"--operation gcd --max_epoch 1 --epoch_size {640 * scale} --eval_size 100 --dump_path dump"
        " --enc_emb_dim 32 --dec_emb_dim 32 --n_enc_layers 1 --n_dec_layers 1"
    )
    learning = {"rounds": 1, "mutants": 10**5 * scale, "solver_sequences": scale}
    learning |= {"family_sequences": 3 * scale}
    learning |= {"model_sequences": 10 * scale, "examples": 64 * scale, "out": "learned"}
    exploration = {"library": "lists.miz", "proposers": ["exploration"], "time_limit": 1}
    training = {"examples": 2000 * scale, "out": "trained", **TINY}
    return {
        "generate: 25 Catalan numbers": case("generate", "catalan.txt"),
        "generate: 25 terms, a typo": case("generate", "typo.txt"),
        "generate: 25 terms, no answer": case("generate", "noise.txt"),
        "generate: 25 terms of 100 digits, no answer": case("generate", "wide.txt"),
        "generate: 25 decimals": case("generate", "reals.txt"),
        "generate: 45 terms of a triangle": case("generate", "triangle.txt"),
        "generate: 1,000 terms": case("generate", "long.txt"),
        "generate: 30 sequences, model": case(
            "generate", "batch.txt", proposers=["model"], **OFFLINE
        ),
        "generate: 1 statement, 1 s": case("generate", "prompts.miz", time_limit=1, **SERIAL),
        "generate: exploring lists from 1 law, 1 s": case(
            "generate", "laws.miz", **exploration, **SERIAL
        ),
        "verify: 1,000 terms": case("verify", "a(n) = n^3 + (n mod 2)", "long.txt"),
        "verify: 30 sequences": case("verify", "a(n) = n^2", "batch.txt", **OFFLINE),
        "verify: auditing 5 entries": case("verify", "entries.jsonl", **OFFLINE),
        "verify: proving 1 recurrence from a sum": case("verify", "proofs.jsonl", **OFFLINE),
        "verify: 1 false statement": case("verify", "false.miz", **SERIAL),
        "verify: 3 true statements": case("verify", "claims.miz", **SERIAL),
        "verify: 1 induction on lists": case("verify", "laws.miz", library="lists.miz", **SERIAL),
        "verify: 1 TPTP theorem": case("verify", "theorems.p", **SERIAL),
        "verify: 1 TPTP countermodel": case("verify", "models.p", **SERIAL),
        "neighbours: 5": case("neighbours", "divides", count=5 * scale),
        "analogy: 5": case("analogy", "positive : negative :: <= : ?", count=5 * scale),
        "build-pairs: 1,000 recurrences": case(
            "build_pairs", "recurrences", count=1000 * scale, out="pairs"
        ),
        "build-pairs: 100,000 Moebius": case(
            "build_pairs", "moebius", count=10**5 * scale, out="mu"
        ),
        "build-pairs: 26,000 words": case("build_pairs", "amplitudes", "symbol.tsv", out="words"),
        "train: 2,000 examples of gcd": case("train", "gcd", **training),
        "train: 2,000 examples of sort": case("train", "sort", **training | {"out": "sorter"}),
        "train: reading 20,000 rows": case("train", "table.csv", examples=64, out="table", **TINY),
        "sweep: 2 runs of 320": case(
            "sweep", "gcd", base=[6, 7], examples=320 * scale, out="sweep", **TINY
        ),
        "int2int: 640 examples": case("int2int", int2int_flags.split()),
        "learn: 30 sequences": case("learn", "batch.txt", **learning, **SERIAL),
        "evaluate: 5,000 examples": case("evaluate", "model", limit=5000 * scale),
        "predict: 20,000 inputs": case("predict", "model", "inputs.txt"),
        "inspect: 1 input": case("inspect", "model", "12,18"),
        "probe: 10,000 examples": case(
            "probe", "squarefree", inputs="residues", examples=10_000 * scale
        ),
        "relations: 26,000 words": case("relations", "symbol.tsv"),
        "complete: 26,000 words": case("complete", "symbol.tsv", out="whole.tsv"),
        "report: 1 run": case("report", "runs"),
    }


def _format_proof_entry(weight):
    """Return an OEIS entry with a binomial sum, and a recurrence that follows from it."""
    terms = [sum(math.comb(n, k) ** 2 * weight**k for k in range(n + 1)) for n in range(20)]
    lines = [
        f"a(n) = Sum_{{k=0..n}} binomial(n,k)^2*{weight}^k.",
        f"Conjecture: n*a(n) = {weight + 1}*(2*n-1)*a(n-1) - {(weight - 1) ** 2}*(n-1)*a(n-2).",
    ]
    data = ",".join(map(str, terms))
    return json.dumps({"number": weight, "offset": "0", "data": data, "formula": lines})


def _iterate_statement_files(indices):
    """Yield each file's name and lines. `indices` make the statements differ between calls."""
    quantifier = "for a, b being Integer holds"
    yield "false.miz", (f"{quantifier} a + b = a * b + {n};" for n in indices)
    yield "prompts.miz", (f"{quantifier} a * (b + {n}) = a * b + a * {n};" for n in indices)
    yield (
        "claims.miz",
        (f"{quantifier} a * a + b * b + {3 * n + i} >= 2 * a;" for n in indices for i in range(3)),
    )
    yield "lists.miz", [LIST_THEORY]
    tails = (
        reduce(lambda p, bit: f"cons({'xy'[int(bit)]}, {p})", f"{n:b}", "nil") for n in indices
    )
    yield (
        "laws.miz",
        (
            f"for p being List, x, y being Item holds rev (p ++ {t}) = rev {t} ++ rev p;"
            for t in tails
        ),
    )
    group_axioms = [
        "fof(associative, axiom, ![X,Y,Z]: m(m(X,Y),Z) = m(X,m(Y,Z))).",
        "fof(unit, axiom, ![X]: m(e,X) = X).",
        "fof(inverse, axiom, ![X]: m(i(X),X) = e).",
    ]
    yield (
        "theorems.p",
        group_axioms + [f"fof(g{n}, conjecture, m(c{n},e) = c{n})." for n in indices],
    )
    yield "models.p", group_axioms + [f"fof(g{n}, conjecture, i(c{n}) = c{n})." for n in indices]


def write_inputs(directory, scale, seed, data):
    """Write the input files to `directory`. Those of another `seed` miss the library's caches."""
    from conjecture.sequences.formulas.values import format_number
    from conjecture.sequences.io.reader import read_entries

    rng = random.Random(seed)
    indices = range(2 + 10 * seed, 2 + 10 * seed + scale)
    pairs = [(rng.randrange(1, 10**6), rng.randrange(1, 10**6)) for _ in range(20_000 * scale)]
    entries = islice(read_entries(data / "oeis/stripped.gz"), 0, 30 * scale * 20, 20)
    with lzma.open(data / "amplitudes/loop5.tsv.xz", "rt") as file:
        words = rng.sample(file.read().splitlines(), 26_000 * scale)
    with lzma.open(data / "oeis/entries.jsonl.xz", "rt") as file:
        audited = file.read().splitlines()[min(seed, 1) :: 40][: 5 * scale]
    files = {
        "catalan.txt": (math.comb(2 * n, n) // (n + 1) for n in range(25 * scale)),
        "typo.txt": (3**n + n + (n == 17) for n in range(25 * scale)),
        "triangle.txt": islice(
            (math.comb(n, k) * (k + 2) for n in range(45) for k in range(n + 1)), 45 * scale
        ),
        "long.txt": (f"{n} {n**3 + n % 2}" for n in range(1000 * scale)),
        "wide.txt": (rng.randrange(10 ** (100 * scale)) for _ in range(25)),
        "noise.txt": (rng.randrange(99) for _ in range(25 * scale)),
        "reals.txt": (f"{(n + 2) ** 0.5 / (n + 7):.9f}" for n in range(25 * scale)),
        "batch.txt": (f"{e.id} ,{','.join(map(format_number, e.terms[:25]))}," for e in entries),
        "entries.jsonl": audited,
        "proofs.jsonl": map(_format_proof_entry, indices),
        "inputs.txt": (f"{a} {b}" for a, b in pairs),
        "table.csv": (f"{a},{b},{a * b % 97}" for a, b in pairs),
        "symbol.tsv": words,
        **dict(_iterate_statement_files(indices)),
    }
    directory.mkdir()
    for name, lines in files.items():
        (directory / name).write_text("".join(f"{line}\n" for line in lines))


def copy_model(model_directory, directory, scale):
    """Copy the model to `directory`: once as `model`, and `scale` times into `runs`."""
    for name in ("model", *(f"runs/{index}" for index in range(scale))):
        shutil.copytree(model_directory, directory / name)
