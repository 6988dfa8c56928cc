"""A multilayer perceptron on step tokens: a baseline for the signs and magnitudes of a symbol.

    python benchmarks/amplitude_mlp.py SYMBOL_FILE [CPU_SECONDS]

It holds out 37% of the orbits of the highest loop, and uses the dihedral symmetry but no relation.
"""

import sys
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from conjecture.arithmetic.amplitudes import words
from conjecture.arithmetic.amplitudes.reader import read_symbols
from conjecture.arithmetic.data.steps import encode_steps, list_step_tokens

TEST_FRACTION = 0.37
WIDTH = 192
BATCH_SIZE = 512
PEAK_LEARNING_RATE = 0.012
DECAY_FRACTION = 0.5


def build_model(token_count, magnitude_count):
    """Return a model whose output 0 is the logit of a negative sign; the others are magnitudes'."""
    embedding = nn.EmbeddingBag(token_count, WIDTH, mode="sum")
    nn.init.normal_(embedding.weight, std=0.1)
    hidden_layers = nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()
    return nn.Sequential(embedding, *hidden_layers, nn.Linear(WIDTH, 1 + magnitude_count))


def run_baseline(path, budget_seconds=60):
    symbols = read_symbols(Path(path))
    symbol = symbols[max(symbols)]
    length = symbol.word_length
    orbits = np.unique(words.compute_orbit_representatives(symbol.words, length))
    sources = torch.tensor(encode_steps(words.split_letters(orbits, length)))
    is_negative = torch.tensor(symbol[orbits] < 0)
    magnitudes, labels = torch.tensor(abs(symbol[orbits])).unique(return_inverse=True)
    torch.manual_seed(1)
    test, train = torch.randperm(len(orbits)).tensor_split([int(TEST_FRACTION * len(orbits))])
    model = build_model(len(list_step_tokens(length)) + 1, len(magnitudes))
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=0.2, fused=True)
    start, example_count = time.process_time(), 0
    while (fraction := (time.process_time() - start) / float(budget_seconds)) < 1:
        rate_factor = min(1, (1 - fraction) / DECAY_FRACTION)
        optimizer.param_groups[0]["lr"] = PEAK_LEARNING_RATE * rate_factor
        rows = train[torch.randint(len(train), (BATCH_SIZE,))]
        logits = model(sources[rows])
        loss = functional.binary_cross_entropy_with_logits(logits[:, 0], is_negative[rows].float())
        (2 * loss + functional.cross_entropy(logits[:, 1:], labels[rows])).backward()
        optimizer.step()
        optimizer.zero_grad()
        example_count += BATCH_SIZE
    with torch.no_grad():
        logits = model(sources[test])
    has_sign = ((logits[:, 0] > 0) == is_negative[test]).numpy()
    has_magnitude = (logits[:, 1:].argmax(dim=1) == labels[test]).numpy()
    print(
        f"{len(train):,} orbits for training, {example_count:,} seen; of {len(test):,}, accuracy "
        f"{np.mean(has_sign & has_magnitude):.2%}, sign {has_sign.mean():.2%}, magnitude "
        f"{has_magnitude.mean():.2%}"
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    run_baseline(*sys.argv[1:])
