import numpy as np

from conjecture.reporting.number_embeddings import find_clustering_modulus


def test_modulus_matches_the_clusters():
    numbers = np.arange(60)
    vectors = np.eye(3)[numbers % 3] + np.random.default_rng(0).normal(0, 0.1, (60, 3))
    assert find_clustering_modulus(numbers, vectors) == 3
