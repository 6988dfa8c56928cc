"""The figures of docs/conjectures.md and docs/embeddings.md, for each ensemble of proposers.

    python benchmarks/conjectures.py rediscovery LIBRARY CORPUS MODEL --count 1000
    python benchmarks/conjectures.py bleu LIBRARY CORPUS MODEL --count 300
    python benchmarks/conjectures.py verdicts LIBRARY CORPUS MODEL --count 1000

MODEL must have been trained on CORPUS, which `build-pairs --hold-out` wrote. With `--ensembles
solvers` it may be CORPUS itself. The top 10 of a prompt are its first ten proposals that are not
training theorems and that evaluation does not refute.
"""

import argparse
import gc
import json
import multiprocessing
import sys
import time
from collections import Counter
from functools import cache
from itertools import batched, filterfalse, islice
from pathlib import Path
from random import Random

import numpy as np

from conjecture.statements.checker import Checker
from conjecture.statements.config import Effort
from conjecture.statements.conjecturing import bleu
from conjecture.statements.conjecturing.config import TIMEOUT, ConjectureConfig, ProposerName
from conjecture.statements.conjecturing.proposer import Proposer, interleave_edits
from conjecture.statements.conjecturing.search import SCREENING_TRIALS
from conjecture.statements.edits.corpus import (
    ARTICLE_SPLIT,
    RANDOM_SPLIT,
    TRAINING_SPLIT,
    read_statements,
)
from conjecture.statements.edits.deduplication import StatementSet, hash_symbol_counts
from conjecture.statements.edits.edit import apply_edit, get_edit_size
from conjecture.statements.edits.mining import mine_translations
from conjecture.statements.edits.pairing import Pairing, pair_by_patterns
from conjecture.statements.edits.prefix_form import PrefixForm, encode_term
from conjecture.statements.edits.retyping import enumerate_typings
from conjecture.statements.embeddings.vector_offset import OffsetProposer
from conjecture.statements.embeddings.vectors import extract_words, train_vectors
from conjecture.statements.loading import disable_garbage_collection, load_library

TOP_K = 10
HELD_OUT_SPLITS = (RANDOM_SPLIT, ARTICLE_SPLIT)
CHUNK_SIZE = 100
MAX_NEAR_EDIT_SIZE = 10
TOPIC_PROMPT_COUNT = 2  # for each held-out theorem, in the measure of `patterns`
ENSEMBLES = {
    "default": (ProposerName.MODEL, ProposerName.SOLVERS),
    "model": (ProposerName.MODEL,),
    "solvers": (ProposerName.SOLVERS,),
    "embeddings": (ProposerName.EMBEDDINGS,),
    "all": (ProposerName.MODEL, ProposerName.SOLVERS, ProposerName.EMBEDDINGS),
}


class Benchmark:
    """The state of a run. It is the global `benchmark`, which forked workers inherit."""

    def __init__(self, arguments):
        self.arguments = arguments
        self.ensembles = arguments.ensembles
        self.library = load_library(arguments.library)
        self.checker = Checker(self.library, Effort(timeout=arguments.timeout))
        names = tuple({name for ensemble in self.ensembles for name in ENSEMBLES[ensemble]})
        config = ConjectureConfig(proposers=names, model=arguments.model)
        self.statements = read_statements(arguments.corpus)
        self.training = [x for x in self.statements if x.split == TRAINING_SPLIT]
        self.held_out = [x for x in self.statements if x.split != TRAINING_SPLIT]
        mask = np.ones(len(self.library.facts), dtype=bool)
        mask[[self.library.tables.fact_indices[x.name] for x in self.held_out]] = False
        self.proposer = Proposer(self.checker.typer, config, mask)
        self.signature = self.proposer.analogies.signature
        if arguments.measure == "rediscovery":
            Random(0).shuffle(self.held_out)
            splits = ([x for x in self.held_out if x.split == y] for y in HELD_OUT_SPLITS)
            self.held_out = [x for split in splits for x in split[: arguments.count]]
        if ProposerName.EMBEDDINGS in names:  # the library's vectors include held-out theorems
            vectors = train_vectors([extract_words(x.form) for x in self.training])
            self.proposer.offset_proposer = OffsetProposer(vectors, self.signature)
        self.training_set = StatementSet(self.proposer.canonicaliser)
        for statement in self.training:
            self.training_set.add(self.get_formula(statement))
        self.held_out_by_hash = {}
        for statement in self.held_out:
            body_hash = hash_symbol_counts(statement.form.get_subterm(0))
            self.held_out_by_hash.setdefault(body_hash, []).append(statement)
        self.canonical_forms = {}
        self.judgements = {}
        self.is_refuted = cache(self.is_refuted)
        self.rediscovered = set()  # of (ensemble, theorem name)

    def get_formula(self, statement):
        return self.library.get_fact(statement.name).formula

    def format_formula(self, formula):
        return " ".join(encode_term(self.proposer.canonicaliser(formula)))

    def generate_top_k(self, prompt, edits_by_proposer, ensemble):
        edits = interleave_edits({name: edits_by_proposer[name] for name in ENSEMBLES[ensemble]})
        return self.select_top_k(prompt, self.proposer.apply_edits(prompt.form, edits))

    def is_refuted(self, formula):
        return self.checker.check_on_values(formula, SCREENING_TRIALS)[1].truth_value is False

    def select_top_k(self, prompt, proposals):
        proposals = self.proposer.filter_proposals(self.get_formula(prompt), proposals)
        formulas = (x.formula for x in proposals if x.formula not in self.training_set)
        return islice(filterfalse(self.is_refuted, formulas), TOP_K)

    def match_held_out(self, formula):
        """Return the names of the held-out theorems with the canonical form of `formula`."""
        body_hash = hash_symbol_counts(PrefixForm.from_formula(formula).get_subterm(0))
        if not (bucket := self.held_out_by_hash.get(body_hash)):
            return set()
        canonicaliser = self.proposer.canonicaliser
        for statement in bucket:
            if statement.name not in self.canonical_forms:
                self.canonical_forms[statement.name] = canonicaliser(self.get_formula(statement))
        canonical_form = canonicaliser(formula)
        return {x.name for x in bucket if self.canonical_forms[x.name] == canonical_form}

    def find_reachable(self, form, edit):
        """Return the held-out theorems that `edit` can give, without type checking."""
        body_hash = hash_symbol_counts(apply_edit(edit, form, include_types=False))
        if body_hash not in self.held_out_by_hash:
            return set()
        formulas = enumerate_typings(apply_edit(edit, form), form, self.proposer.analogies)
        return set().union(*map(self.match_held_out, formulas))


def rediscover_chunk(prompt_indices):
    """Return the (ensemble, theorem name) pairs that these prompts add to `rediscovered`."""
    rediscovered = benchmark.rediscovered
    before = set(rediscovered)
    prompts = [benchmark.training[index] for index in prompt_indices]
    forms = [PrefixForm(x.form.tokens, x.form.ends) for x in prompts]  # their caches are freed
    all_edits = benchmark.proposer.propose_edits(forms)
    for prompt, form, edits in zip(prompts, forms, all_edits, strict=True):
        reachable = {x: benchmark.find_reachable(form, x) for x in set().union(*edits.values())}
        for ensemble in benchmark.ensembles:
            names = set().union(*(reachable[x] for p in ENSEMBLES[ensemble] for x in edits[p]))
            rediscovered |= {(f"{ensemble} at any rank", name) for name in names}
            remaining = {name for name in names if (ensemble, name) not in rediscovered}
            for formula in benchmark.generate_top_k(prompt, edits, ensemble) if remaining else ():
                matches = benchmark.match_held_out(formula)
                rediscovered |= {(ensemble, name) for name in matches}
                if not (remaining := remaining - matches):
                    break
    return rediscovered - before


@disable_garbage_collection()
def find_near_prompts():
    """Return the indices of the training theorems within a small edit of a held-out theorem."""
    forms = [statement.form for statement in benchmark.training + benchmark.held_out]
    training_count = len(benchmark.training)
    pairs = pair_by_patterns(forms, benchmark.signature).pairs
    cross_split = {(i, j): pair for (i, j), pair in pairs.items() if i < training_count <= j}
    return {
        source
        for source, _, edit in mine_translations(
            forms, Pairing(cross_split, {}), benchmark.signature
        )
        if source < training_count and get_edit_size(edit) <= MAX_NEAR_EDIT_SIZE
    }


def rediscover_by_patterns(theorem):
    """Return hits for `theorem`, from random training theorems that share its rarest symbol."""
    finder = benchmark.proposer.pattern_finder
    topic = [
        x for x in finder.find_topic(theorem.form)[:1] if x in finder.analogies.usage.theorem_counts
    ]
    prompts = [x for x in benchmark.training if topic and topic[0] in x.form.tokens]
    hits = set()
    for prompt in Random(0).sample(prompts, min(len(prompts), TOPIC_PROMPT_COUNT)):
        proposals = list(benchmark.proposer.fill_patterns(prompt.form))
        if any(theorem.name in benchmark.match_held_out(x.formula) for x in proposals):
            hits.add(("patterns at any rank", theorem.name))
            top_k = benchmark.select_top_k(prompt, proposals)
            if any(theorem.name in benchmark.match_held_out(x) for x in top_k):
                return hits | {("patterns", theorem.name)}
    return hits


def format_rate(count, total):
    """Return the percentage, with the half-width of its 95% confidence interval."""
    rate = count / total
    return f"{rate:.1%} +- {196 * (rate * (1 - rate) / total) ** 0.5:.1f}"


def measure_rediscovery():
    """Score `--count` theorems of each split on their near prompts, which gives lower bounds.

    The first `--pattern-count` theorems of the random split are also tried with `patterns`.
    """
    split_by_name = {statement.name: statement.split for statement in benchmark.held_out}
    split_sizes = Counter(split_by_name.values())
    near = sorted(find_near_prompts())
    found = set()
    figures = {"theorems": split_sizes, "near prompts": len(near)}
    for hits in map_parallel(rediscover_chunk, batched(near, CHUNK_SIZE, strict=False)):
        found |= hits
        counts = Counter((ensemble, split_by_name[name]) for ensemble, name in found)
        figures |= {", ".join(x): format_rate(counts[x], split_sizes[x[1]]) for x in sorted(counts)}
        yield figures
    sample = benchmark.held_out[: min(benchmark.arguments.pattern_count, split_sizes[RANDOM_SPLIT])]
    counts = Counter()
    for theorem, hits in zip(sample, map_parallel(rediscover_by_patterns, sample), strict=True):
        ensembles = {ensemble for ensemble, _ in hits}
        for suffix in ("", " at any rank"):
            by_edits = (benchmark.ensembles[0] + suffix, theorem.name) in found
            counts[f"edits{suffix}"] += by_edits
            counts[f"patterns{suffix}"] += f"patterns{suffix}" in ensembles
            counts[f"either{suffix}"] += by_edits or f"patterns{suffix}" in ensembles
        counts["theorems"] += 1
        yield figures | {"pattern sample": counts}


def measure_bleu():
    """Score type-checked proposals in canonical form, with the sample and metrics of `evaluate`."""
    references = []
    proposal_lists = {name: [] for name in ("copy", *benchmark.ensembles)}
    for prompt, target in bleu.sample_test_pairs(benchmark.statements, benchmark.arguments.count):
        references.append(benchmark.format_formula(benchmark.get_formula(target)))
        proposal_lists["copy"].append([benchmark.format_formula(benchmark.get_formula(prompt))])
        (edits,) = benchmark.proposer.propose_edits([prompt.form])
        for ensemble in benchmark.ensembles:
            formulas = benchmark.generate_top_k(prompt, edits, ensemble)
            proposal_lists[ensemble].append(list(map(benchmark.format_formula, formulas)))
    yield {
        "BLEU": {name: bleu.compute_bleu(x, references) for name, x in proposal_lists.items()},
        "self-BLEU": {x: bleu.compute_self_bleu(proposal_lists[x]) for x in benchmark.ensembles},
    }


def sample_proposals(seed, ensemble):
    """Yield random prompts with one of their top 10. Ensembles draw the same ones if they can."""
    rng = Random(seed)
    while True:
        prompt = rng.choice(benchmark.training)
        (edits,) = benchmark.proposer.propose_edits([prompt.form])
        if formulas := list(benchmark.generate_top_k(prompt, edits, ensemble)):
            yield prompt.name, min(formulas, key=lambda x: Random(f"{seed} {x}").random())


def check_sample(seed):
    """Return, for each ensemble, the verdict on one proposal that is not in the library."""
    is_compared = seed < benchmark.arguments.comparison_count
    verdicts = []
    for ensemble in benchmark.ensembles if is_compared else benchmark.ensembles[:1]:
        for prompt_name, formula in sample_proposals(seed, ensemble):  # noqa: B007
            if formula not in benchmark.judgements:
                benchmark.judgements[formula] = benchmark.checker.check(formula)
            if (judgement := benchmark.judgements[formula]).verdict != "known":
                break
        verdicts.append((ensemble, judgement.verdict))
        if benchmark.arguments.show:
            text = benchmark.checker.language.show(formula)
            fields = seed, ensemble, prompt_name, judgement.verdict, text, judgement.evidence
            print(*fields, sep="\t", flush=True)
    return verdicts


def measure_verdicts():
    counts = {}
    for verdicts in map_parallel(check_sample, range(benchmark.arguments.count)):
        for ensemble, verdict in verdicts:
            counts.setdefault(ensemble, Counter())[verdict] += 1
        yield counts


def map_parallel(function, items):
    gc.freeze()
    gc.set_threshold(200_000, 50, 1000)
    if benchmark.arguments.jobs == 1:
        yield from map(function, items)
        return
    with multiprocessing.get_context("fork").Pool(benchmark.arguments.jobs) as pool:
        yield from pool.imap(function, items)


MEASURES = {"rediscovery": measure_rediscovery, "bleu": measure_bleu, "verdicts": measure_verdicts}


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("measure", choices=MEASURES)
    for name in ("library", "corpus", "model"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--pattern-count", type=int, default=200)
    parser.add_argument(
        "--comparison-count", type=int, default=200, help="sample size after the first ensemble"
    )
    parser.add_argument(
        "--ensembles", nargs="+", choices=ENSEMBLES, default=["default", "model", "solvers"]
    )
    parser.add_argument("--show", action="store_true", help="print each checked proposal")
    parser.add_argument("--timeout", type=float, default=TIMEOUT)
    parser.add_argument("--jobs", type=int, default=1)
    return parser.parse_args()


if __name__ == "__main__":
    with disable_garbage_collection():
        benchmark = Benchmark(parse_arguments())
    last_log_time = 0.0
    for step, figures in enumerate(MEASURES[benchmark.arguments.measure](), 1):
        if time.monotonic() - last_log_time > 20:
            print(step, json.dumps(figures), file=sys.stderr, flush=True)
            last_log_time = time.monotonic()
    print(json.dumps(figures, indent=1))
