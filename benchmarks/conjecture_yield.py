"""How many conjectures `generate` proves for random theorems that the model was not trained on.

    python benchmarks/conjecture_yield.py LIBRARY CORPUS results.jsonl --count 100

The prompts are a sample of the random split of CORPUS, which `build-pairs --hold-out` wrote. Seed 0
is for tuning. Each result is appended to the file, and a rerun resumes it. `--mizar` prints each
prompt's first proved conjectures, as docs/found-conjectures.md lists them.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from random import Random
from statistics import fmean, median, stdev

import conjecture
from conjecture.statements.conjecturing.config import ConjectureConfig
from conjecture.statements.conjecturing.search import get_cpu_seconds
from conjecture.statements.edits.corpus import RANDOM_SPLIT, read_statements
from conjecture.statements.loading import disable_garbage_collection

SHOWN_COUNT = 3


def generate_results(arguments):
    with disable_garbage_collection():
        names = [x.name for x in read_statements(arguments.corpus) if x.split == RANDOM_SPLIT]
    Random(arguments.seed).shuffle(names)
    options = {"library": arguments.library, "time_limit": arguments.time_limit, "jobs": 1}
    with arguments.results.open("a+", encoding="utf-8") as file:
        file.seek(0)
        for name in names[len(file.readlines()) : arguments.count]:
            start, wall_start = get_cpu_seconds(), time.monotonic()
            (result,) = conjecture.generate(name, **options)
            record = result.to_json()  # the first prompt's times include loading
            record["cpu_seconds"] = round(get_cpu_seconds() - start, 1)
            record["wall_seconds"] = round(time.monotonic() - wall_start, 1)
            print(json.dumps(record), file=file, flush=True)


def summarize_records(records):
    verdicts = [Counter(x["verdict"] for x in record["candidates"]) for record in records]
    total = sum(verdicts, Counter())
    candidates = [x for record in records for x in record["candidates"]]
    proved_counts = [x["proved"] for x in verdicts]
    return {
        "prompts": len(records),
        "proved per prompt": fmean(proved_counts),
        "95% half-width": records[1:] and 1.96 * stdev(proved_counts) / len(records) ** 0.5,
        "median proved": median(proved_counts),
        "median CPU seconds": median(x["cpu_seconds"] for x in records),
        "median wall seconds": median(x["wall_seconds"] for x in records),
        "prompts with one proved": sum(x["proved"] > 0 for x in verdicts) / len(records),
        "proved among proved and open": total["proved"] / max(total["proved"] + total["open"], 1),
        "verdicts": total,
        "tested open": sum(
            x["verdict"] == "open" and x.get("tested_cases", 0) > 0 for x in candidates
        ),
        "proved by source": Counter(x["source"] for x in candidates if x["verdict"] == "proved"),
    }


def print_proved(records):
    for record in records:
        proved = [x for x in record["candidates"] if x["verdict"] == "proved"]
        print(f":: from {record['id']}: {len(proved) or 'none'} proved")
        for candidate in proved[:SHOWN_COUNT]:
            print(f"{candidate['statement']};")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("library")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--time-limit", type=float, default=ConjectureConfig.time_limit)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--mizar", action="store_true")
    parsed = parser.parse_args()
    generate_results(parsed)
    lines = parsed.results.read_text(encoding="utf-8").splitlines()
    results = list(map(json.loads, lines[: parsed.count]))
    if parsed.mizar:
        print_proved(results)
    else:
        print(json.dumps(summarize_records(results), indent=1))
