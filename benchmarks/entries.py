"""How much of real OEIS entries does `verify` read, and does it reject a changed term?

    python benchmarks/entries.py DATA/oeis/entries.jsonl.xz [--held-out] [--every N] [--mutate]
        [--timeout SECONDS] [--out LINES.jsonl]

A rule line is chosen without the parser: it starts with `a(n) =`, `T(n,k) =`, a generating
function, a recurrence or `Multiplicative`, possibly after a label or a range. It is self-contained
if it mentions no A-number. Without --held-out, the development entries are used.
"""

import argparse
import json
import random
import re
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

from oeis_split import is_held_out

from conjecture.sequences.io.reader import read_entries
from conjecture.sequences.verification.entry_lines import create_entry_checks
from conjecture.sequences.verification.pipeline import run_check

RULE = re.compile(
    r"(\(\d+\) )?((conjectur|empirical)\w*:? )?(for n ?>=? ?\d+[,:] )?"
    r"(a\(\d*\*?n([-+]\d+)?\) ?=(?!=)|T\(n, ?k\) ?=|([eol]\.|dirichlet )?g\.f\.|0 ?= ?\+?a\(n"
    r"|(d-finite with )?recurrence|p-recursive|multiplicative with).*[^:\s]\s*$",
    re.I,
)


def is_self_contained_rule(text):
    return bool(RULE.match(text)) and not re.search(r"A\d{6}", text)


def get_cause(result):
    """Return the message of `result`, without the parts that differ from line to line."""
    return re.sub(r"`[^`]*`|-?\d+", "_", result.message.rpartition("; but ")[2])[:70]


def mutate_covered_term(check, result, generator):
    """Return `check` with one term changed, in the second half of those that it agrees on."""
    terms = list(check.entry.terms)
    first_position = (result.holds_from or result.offset) - result.offset
    if first_position + result.checked != len(terms):
        return None  # the covered terms are not a suffix
    terms[generator.randrange(len(terms) - result.checked // 2 - 1, len(terms))] += 1
    return replace(check, entry=replace(check.entry, terms=tuple(terms)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("entries", type=Path)
    parser.add_argument("--held-out", action="store_true")
    parser.add_argument("--every", type=int, default=1, help="use every Nth entry")
    parser.add_argument("--first", type=int, default=0, help="skip this many entries first")
    parser.add_argument("--mutate", action="store_true")
    parser.add_argument("--timeout", type=float, default=20)
    parser.add_argument("--out", type=Path, help="write each line's verdict here")
    options = parser.parse_args()
    entries = [e for e in read_entries(options.entries) if is_held_out(e.id) == options.held_out]
    generator = random.Random(0)
    records, causes, mutations = [], Counter(), Counter()
    for check in create_entry_checks(entries[options.first :: options.every], lookup=False):
        start = time.process_time()
        result = run_check(check, False, options.timeout)
        record = result.to_json() | {"seconds": time.process_time() - start}
        record["is_rule"] = is_self_contained_rule(check.text)
        if record["is_rule"] and result.verdict == "unknown":
            causes[get_cause(result)] += 1
        is_mutable = options.mutate and record["is_rule"] and result.verdict == "holds"
        if is_mutable and (mutant := mutate_covered_term(check, result, generator)):
            record["mutant"] = run_check(mutant, False, options.timeout).verdict.value
            mutations[record["mutant"]] += 1
        records.append(record)
    if options.out:
        options.out.write_text("".join(json.dumps(record) + "\n" for record in records))
    rules = Counter(record["verdict"] for record in records if record["is_rule"])
    kinds = Counter(r["verdict"] if r["kind"] == "claim" else r["kind"] for r in records)
    seconds = sum(record["seconds"] for record in records)
    print(f"{len(records)} lines, {len(records) / seconds:.0f} per CPU second: {dict(kinds)}")
    print(f"{rules.total()} rule lines, {rules['holds'] / rules.total():.1%} hold: {dict(rules)}")
    if options.mutate:
        print(f"with one term changed: {dict(mutations)}")
    for cause, count in causes.most_common(15):
        print(f"{count:5}  {cause}")


if __name__ == "__main__":
    main()
