"""Trains the verdict ranker on the checker's verdicts for proposals from training theorems.

    python corpora/verdicts.py collect LIBRARY CORPUS verdicts.jsonl --count 200
    python corpora/verdicts.py fit verdicts.jsonl conjecture/weights/verdict_ranker.json

`collect` appends one line for each prompt, and resumes. A line has the format of `generate --json`,
with `features` added to each candidate, so `build-pairs LIBRARY verdicts.jsonl` adds its proved
conjectures to the model's training pairs. The held-out theorems of CORPUS are neither prompts,
patterns nor premises.
"""

import argparse
import gc
import json
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch.nn import functional as F

from conjecture.statements.checker import Checker, Verdict
from conjecture.statements.config import Effort
from conjecture.statements.conjecturing.config import TIMEOUT, ConjectureConfig
from conjecture.statements.conjecturing.proposer import Proposer
from conjecture.statements.conjecturing.results import FORMAT
from conjecture.statements.conjecturing.search import ConjectureSearch
from conjecture.statements.conjecturing.verdict_ranker import VerdictRanker, save_ranker
from conjecture.statements.edits.corpus import TRAINING_SPLIT, read_statements
from conjecture.statements.loading import disable_garbage_collection, load_library

PROVER_RUNS_PER_PROMPT = 16
PROPOSAL_COUNT = 240  # for each prompt; a random half of them is evaluated
CONFIG = ConjectureConfig()
VERDICTS = (Verdict.PROVED, Verdict.OPEN, Verdict.KNOWN, Verdict.TRIVIAL, Verdict.REFUTED)
L2_PENALTY = 2.0
FOLD_COUNT = 5


def judge_sample(checker, proposer, name):
    """Screen a sample of the unrefuted proposals for `name`, weighted by their priority."""
    search = ConjectureSearch(checker, proposer, CONFIG, checker.library.get_fact(name).formula)
    rng = Random(name)
    proposals = islice(search.iter_proposals(), PROPOSAL_COUNT)
    search.evaluate_proposals(x for x in proposals if rng.random() < 0.5)
    pending = sorted(search.list_by_verdict(None), key=lambda x: rng.expovariate(x.priority + 0.01))
    run_count = 0
    for candidate in pending:
        if run_count == PROVER_RUNS_PER_PROMPT:
            break
        search.screen_candidate(candidate)
        verdict = candidate.verdict if candidate in search.candidates else Verdict.TRIVIAL
        run_count += verdict in (Verdict.PROVED, Verdict.OPEN)
        is_proved = verdict == Verdict.PROVED  # the only statements that `build-pairs` reads
        statement = checker.language.show(candidate.proposal.formula) if is_proved else None
        features = {key: round(float(x), 3) for key, x in candidate.features.items()}
        yield {"statement": statement, "verdict": verdict, "features": features}


def collect_verdicts(arguments):
    with disable_garbage_collection():
        library = load_library(arguments.library)
        statements = read_statements(arguments.corpus)
        names = [x.name for x in statements if x.split == TRAINING_SPLIT]
        mask = np.ones(len(library.facts), dtype=bool)
        held_out = (x.name for x in statements if x.split != TRAINING_SPLIT)
        mask[[library.tables.fact_indices[name] for name in held_out]] = False
        checker = Checker(library, Effort(timeout=TIMEOUT), mask)
        proposer = Proposer(checker.typer, CONFIG, mask)
        gc.freeze()
    gc.set_threshold(1_000_000)
    Random(0).shuffle(names)
    with arguments.verdicts.open("a+", encoding="utf-8") as file:
        file.seek(0)
        for name in names[len(file.readlines()) : arguments.count]:
            candidates = list(judge_sample(checker, proposer, name))
            record = {"format": FORMAT, "id": name, "candidates": candidates}
            print(json.dumps(record), file=file, flush=True)


def fit_weights(features, labels):
    """Return the (features, verdicts) weights of a multinomial logistic regression."""
    weights = torch.zeros(features.shape[1], len(VERDICTS), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def compute_loss():
        optimizer.zero_grad()
        loss = F.cross_entropy(features @ weights, labels, reduction="sum")
        loss = loss + L2_PENALTY * weights.square().sum()
        loss.backward()
        return loss

    optimizer.step(compute_loss)
    return weights.detach()


def fit_ranker(arguments):
    """Write the ranker, and print its cross-validated area under the ROC curve for `proved`."""
    records = map(json.loads, arguments.verdicts.read_text(encoding="utf-8").splitlines())
    rows = [(index, x) for index, record in enumerate(records) for x in record["candidates"]]
    names = sorted({name for _, x in rows for name in x["features"]})
    features = torch.tensor([[x["features"].get(name, 0.0) for name in names] for _, x in rows])
    labels = torch.tensor([VERDICTS.index(x["verdict"]) for _, x in rows])
    folds = torch.tensor([index % FOLD_COUNT for index, _ in rows])  # by prompt
    scores = torch.zeros(len(rows))
    for fold in range(FOLD_COUNT):
        weights = fit_weights(features[folds != fold], labels[folds != fold])
        scores[folds == fold] = (features[folds == fold] @ weights).softmax(dim=1)[:, 0]
    is_proved = labels == 0
    top_quarter = scores.argsort(descending=True)[: len(rows) // 4]
    print(dict(zip(map(str, VERDICTS), labels.bincount(minlength=5).tolist(), strict=True)))
    print(f"AUC {(scores[is_proved, None] > scores[~is_proved]).float().mean():.2f}")
    print(f"proved: {is_proved.float().mean():.1%} of all", end=", ")
    print(f"{is_proved[top_quarter].float().mean():.1%} of the top quarter")
    columns = fit_weights(features, labels).T.tolist()
    ranker = VerdictRanker(
        {
            verdict: {name: round(x, 3) for name, x in zip(names, column, strict=True)}
            for verdict, column in zip(VERDICTS, columns, strict=True)
        }
    )
    save_ranker(ranker, arguments.ranker)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    collect = commands.add_parser("collect")
    collect.add_argument("library")
    collect.add_argument("corpus", type=Path)
    collect.add_argument("verdicts", type=Path)
    collect.add_argument("--count", type=int, default=200, help="number of prompts")
    collect.set_defaults(run=collect_verdicts)
    fit = commands.add_parser("fit")
    fit.add_argument("verdicts", type=Path)
    fit.add_argument("ranker", type=Path)
    fit.set_defaults(run=fit_ranker)
    parsed = parser.parse_args()
    parsed.run(parsed)
