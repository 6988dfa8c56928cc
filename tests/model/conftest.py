import numpy as np
import pytest

from conjecture.model.task import Example, Signature, compute_tree_mask

ARITIES = np.array([0, 0, 0, 1, 2])


class BitTreeTask:
    """Write a list of bits as a tree: 0, 1, 1 is `pair zero pair one one`."""

    signature = Signature("spelling", 2, ("<end>", "zero", "one", "wrap", "pair"), 4, 8)

    def __init__(self):
        self.settings = {}

    def sample_examples(self, rng, count):
        bit_lists = [rng.integers(2, size=rng.integers(1, 5)) for _ in range(count)]
        targets = [
            [t for bit in bits[:-1] for t in (4, 1 + bit)] + [1 + bits[-1]] for bits in bit_lists
        ]
        return [
            Example(bits[:, None], target) for bits, target in zip(bit_lists, targets, strict=True)
        ]

    def get_validation_examples(self):
        return self.sample_examples(np.random.default_rng(99), 30)

    def compute_token_mask(self, prefixes, remaining_length):
        return compute_tree_mask(ARITIES, prefixes, remaining_length)

    def is_correct(self, example, hypotheses):
        return list(hypotheses[0].tokens) == example.target


@pytest.fixture
def task():
    return BitTreeTask()
