"""A t-SNE plot of the embeddings that an integer model has learned for its numeric input tokens."""

import re

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE
from sklearn.metrics import calinski_harabasz_score

from conjecture.arithmetic.training.predictor import IntegerPredictor
from conjecture.reporting import plots

MIN_TOKEN_COUNT = 8
MAX_TOKEN_COUNT = 300
_MODULI = range(2, 11)


def find_clustering_modulus(numbers: np.ndarray, vectors: np.ndarray) -> int:
    """Return the modulus whose residue classes of `numbers` best cluster `vectors`."""
    moduli = [m for m in _MODULI if 1 < len(set(numbers % m)) <= len(numbers) // 2]
    return max(moduli, key=lambda m: calinski_harabasz_score(vectors, numbers % m), default=2)


def plot_number_embeddings(predictor: IntegerPredictor) -> Figure | None:
    """Return the plot, or None if `predictor` has too few numeric tokens or non-finite weights."""
    token_ids = predictor.codec.source.token_ids
    numeric = [token for token in token_ids if re.fullmatch("-?[0-9]{1,18}", token)]
    tokens = sorted(sorted(numeric, key=lambda token: abs(int(token)))[:MAX_TOKEN_COUNT], key=int)
    embeddings = predictor.model.source_embedding.weight.detach().cpu().numpy()
    vectors = embeddings[[token_ids[token] for token in tokens]]
    if len(tokens) < MIN_TOKEN_COUNT or not np.isfinite(vectors).all():
        return None
    tsne = TSNE(perplexity=min(30, len(tokens) / 4), init="random", max_iter=500, random_state=0)
    numbers = np.array(list(map(int, tokens)))
    modulus = find_clustering_modulus(numbers, vectors)
    return plots.plot_number_map(numbers.tolist(), tsne.fit_transform(vectors), modulus)
