"""Training of the premise ranker on recorded proofs. `corpora/ranker.py` is the shipped recipe.

The loss is the cross-entropy between a softmax over the facts that precede a theorem and the
uniform distribution on the premises of its proof. The softmax is estimated by importance sampling.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from conjecture.errors import InputError
from conjecture.statements.core.library import Library
from conjecture.statements.provers.premise_selection import (
    FEATURE_NAMES,
    USAGE_FEATURE_COUNT,
    FeatureExtractor,
    compute_library_fingerprint,
)
from conjecture.statements.provers.proof_data import Chronology, Proofs
from conjecture.statements.provers.ranker import (
    FREQUENCY_LEVELS,
    Ranker,
    RankerWeights,
    UsageStatistics,
)
from conjecture.statements.types.inference import Typer

_MAX_FACTS_PER_SYMBOL = 250
# Negative candidates are sampled in proportion to exp(this linear function of their features).
_PROPOSAL_WEIGHTS = {
    "similarity": 5.0,
    "coverage_by_definitions": 3.0,
    "use_count": 2.0,
    "max_frequency": 4.0,
}


@dataclass(frozen=True)
class RankerConfig:
    theorem_count: int = 4000
    candidate_count: int = 400  # facts for each theorem, including the premises of its proof
    fold_count: int = 8
    width: int = 48
    step_count: int = 6000
    batch_size: int = 18
    learning_rate: float = 0.006
    seed: int = 0


class RankerNetwork(nn.Module):
    """The trainable form of `ranker.score_premises`."""

    def __init__(self, width: int, generator: torch.Generator) -> None:
        super().__init__()
        self.input = nn.Linear(len(FEATURE_NAMES), width)
        self.hidden = nn.Linear(width, width)
        self.output = nn.Linear(width, 1, bias=False)
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=0.15, generator=generator)

    def forward(self, features: Tensor) -> Tensor:  # (..., features) -> (...)
        return self.output(self.hidden(self.input(features).relu()).relu()).squeeze(-1)

    def export_weights(self) -> RankerWeights:
        return RankerWeights(
            input_weight=self.input.weight.T.numpy(force=True).copy(),
            input_bias=self.input.bias.numpy(force=True).copy(),
            hidden_weight=self.hidden.weight.T.numpy(force=True).copy(),
            hidden_bias=self.hidden.bias.numpy(force=True).copy(),
            output_weight=self.output.weight[0].numpy(force=True).copy(),
        )


def train_ranker(
    library: Library, chronology: Chronology, proofs: Proofs, config: RankerConfig
) -> Ranker:
    """Return a ranker for `library`, trained on `proofs`. It is deterministic given `config`."""
    examples = list(_iter_examples(library, chronology, proofs, config))
    if not examples:
        raise InputError(
            f"none of the {len(proofs)} proofs has a premise and {config.candidate_count} other "
            "facts before its theorem. Give more proofs, or a lower candidate_count."
        )
    features, targets, log_weights = (
        torch.from_numpy(np.array(arrays, dtype=np.float32))
        for arrays in zip(*examples, strict=True)
    )
    network = _fit_network(features, targets, log_weights, config)
    return Ranker(network.export_weights(), compute_usage_statistics(library, proofs))


def compute_usage_statistics(library: Library, proofs: Proofs) -> UsageStatistics:
    """Count the uses of each fact in `proofs`, in total and for each symbol of their theorems."""
    symbol_ids = library.arrays["symbols_ids"]
    symbol_offsets = library.arrays["symbols_starts"]
    cooccurrences = [Counter[int]() for _ in library.arrays["symbols_codes"]]
    theorem_counts = np.zeros(len(cooccurrences))
    use_counts = np.zeros(len(library.facts))
    for theorem, premises in proofs.items():
        use_counts[premises] += 1
        for symbol_id in symbol_ids[symbol_offsets[theorem] : symbol_offsets[theorem + 1]]:
            cooccurrences[symbol_id].update(premises)
            theorem_counts[symbol_id] += 1

    row_offsets = [0]
    fact_deltas: list[int] = []
    quantized_frequencies: list[int] = []
    for counts, theorem_count in zip(cooccurrences, theorem_counts, strict=True):
        # Frequencies are smoothed, and those of at most 2% are dropped.
        row = sorted(
            (fact, count / (theorem_count + 2))
            for fact, count in counts.most_common(_MAX_FACTS_PER_SYMBOL)
            if count > theorem_count / 50
        )
        fact_deltas += np.diff([0, *(fact for fact, _ in row)]).tolist()
        quantized_frequencies += [round(FREQUENCY_LEVELS * frequency**0.5) for _, frequency in row]
        row_offsets.append(len(fact_deltas))
    return UsageStatistics(
        library_fingerprint=np.array(compute_library_fingerprint(library)),
        log_use_counts=np.round(8 * np.log1p(use_counts)).astype(np.uint8),
        row_offsets=np.array(row_offsets, dtype=np.int32),
        fact_deltas=np.array(fact_deltas, dtype=np.int32),
        quantized_frequencies=np.array(quantized_frequencies, dtype=np.uint8),
    )


def _iter_examples(
    library: Library, chronology: Chronology, proofs: Proofs, config: RankerConfig
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Yield each theorem's candidates: their features, targets and log importance weights.

    Usage statistics come from the other folds only, so that a theorem's own proof does not leak.
    """
    rng = np.random.default_rng(config.seed)
    typer = Typer(library)
    extractor = FeatureExtractor(library)
    proposal_columns = [FEATURE_NAMES.index(name) for name in _PROPOSAL_WEIGHTS]
    proposal_weights = np.array(list(_PROPOSAL_WEIGHTS.values()))
    theorems = rng.permutation(list(proofs))
    for fold in range(config.fold_count):
        held_out = theorems[fold :: config.fold_count].tolist()
        other_proofs = {theorem: proofs[theorem] for theorem in sorted(proofs.keys() - held_out)}
        statistics = compute_usage_statistics(library, other_proofs)
        for theorem in held_out[: config.theorem_count // config.fold_count]:
            allowed_mask = chronology.compute_earlier_mask(theorem)
            premise_mask = np.isin(np.arange(len(allowed_mask)), proofs[theorem]) & allowed_mask
            positives = np.flatnonzero(premise_mask)
            negatives = np.flatnonzero(allowed_mask & ~premise_mask)
            if not len(positives) or len(negatives) < config.candidate_count:
                continue
            goal = library.facts[theorem].formula
            features = extractor.compute_features(typer, goal, allowed_mask, statistics)
            proposal = np.exp(features[negatives][:, proposal_columns] @ proposal_weights)
            proposal /= proposal.sum()
            sample_count = config.candidate_count - len(positives)
            samples = rng.choice(len(negatives), sample_count, p=proposal)
            rows = np.concatenate([positives, negatives[samples]])
            importance = np.concatenate(
                [np.ones(len(positives)), 1 / (proposal[samples] * sample_count)]
            )
            yield features[rows], premise_mask[rows] / len(positives), np.log(importance)


def _fit_network(
    features: Tensor,  # (theorems, candidates, features)
    targets: Tensor,  # (theorems, candidates), each row sums to 1
    log_weights: Tensor,  # (theorems, candidates), log of the number of facts that each represents
    config: RankerConfig,
) -> RankerNetwork:
    generator = torch.Generator().manual_seed(config.seed)
    network = RankerNetwork(config.width, generator)
    optimizer = torch.optim.Adam(network.parameters(), config.learning_rate, betas=(0.9, 0.99))
    scheduler = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, config.step_count)
    for _ in range(config.step_count):
        batch = torch.randint(len(features), (config.batch_size,), generator=generator)
        inputs = features[batch]
        # Other libraries have no usage statistics, so a third of each batch is trained without.
        inputs[: config.batch_size // 3, :, -USAGE_FEATURE_COUNT:] = 0
        loss = nn.functional.cross_entropy(network(inputs) + log_weights[batch], targets[batch])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        scheduler.step()
    return network
