"""Making and measuring sequence models.

`build_corpus` builds a corpus, using `split` and `labels`. `train` trains a model, `calibration`
fits the confidence score on `calibration_trials`, and `evaluation` measures accuracy.
"""
