from conjecture.sequences.tasks import features


def test_feature_ids_are_in_range_for_extreme_terms():
    (source,) = features.encode_sequences([[0, -1, 10**5000, -(10**400), 2**63, *range(40)]])
    assert source.shape[0] == features.MAX_INPUT_TERMS
    assert source.min() >= 0
    assert source.max() < features.count_features()
