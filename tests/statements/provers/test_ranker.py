"""The premise ranker's file format, and its training on a tiny synthetic library."""

import subprocess
import sys

import numpy as np
import pytest
import torch

from conjecture.errors import InputError
from conjecture.statements.loading import load_library
from conjecture.statements.provers.premise_selection import FEATURE_NAMES, PremiseSelector
from conjecture.statements.provers.proof_data import Chronology, get_split, read_proofs
from conjecture.statements.provers.ranker import (
    RANKER_PATH,
    load_ranker,
    save_ranker,
    score_premises,
)
from conjecture.statements.provers.ranker_training import RankerConfig, RankerNetwork, train_ranker
from conjecture.statements.types.inference import Typer

PAIR_COUNT = 60
CONFIG = RankerConfig(candidate_count=16, fold_count=2, width=8, step_count=100, learning_rate=0.03)


def test_saving_preserves_every_stored_array(tmp_path):
    save_ranker(load_ranker(RANKER_PATH), tmp_path / "copy.npz")
    with np.load(RANKER_PATH) as expected, np.load(tmp_path / "copy.npz") as actual:
        np.testing.assert_equal(dict(actual), dict(expected))


def test_an_unknown_array_is_rejected(tmp_path):
    with np.load(RANKER_PATH) as arrays:
        np.savez(tmp_path / "ranker.npz", w4=np.zeros(1), **arrays)
    with pytest.raises(InputError, match="unknown arrays: w4"):
        load_ranker(tmp_path / "ranker.npz")


def test_numpy_scores_equal_torch_scores():
    generator = torch.Generator().manual_seed(0)
    network = RankerNetwork(8, generator)
    features = torch.rand(5, len(FEATURE_NAMES), generator=generator)
    scores = score_premises(network.export_weights(), features.numpy())
    np.testing.assert_allclose(scores, network(features).numpy(force=True), atol=1e-6)


def test_training_ranks_the_premises_of_held_out_proofs_first(tmp_path):
    # The proof of each theorem bN uses only aN, the one fact that shares its constant.
    library_path = tmp_path / "facts.p"
    library_path.write_text(
        "".join(f"fof({x}{n}, theorem, {x}(c{n})).\n" for x in "ab" for n in range(PAIR_COUNT))
    )
    proofs_path = tmp_path / "proofs.tsv"
    proofs_path.write_text("".join(f"b{n}\ta{n}\n" for n in range(PAIR_COUNT)))
    library = load_library(library_path)
    chronology = Chronology(library, library_path)
    proofs = read_proofs(library, proofs_path, "training")
    assert {get_split(library.facts[theorem].name) for theorem in proofs} == {"training"}

    selector = PremiseSelector(library, train_ranker(library, chronology, proofs, CONFIG))

    assert selector.usage_statistics is not None
    test_proofs = read_proofs(library, proofs_path, "test")
    assert len(test_proofs) >= 3
    for theorem, premises in test_proofs.items():
        allowed_mask = chronology.compute_earlier_mask(theorem)
        ranking = selector.rank_facts(Typer(library), library.facts[theorem].formula, allowed_mask)
        assert ranking[:1].tolist() == premises


def test_premise_selection_does_not_import_torch():
    script = (
        "import sys, conjecture\n"
        "list(conjecture.verify('sqrt (- 1) = 0', timeout=0.2))\n"
        "assert 'conjecture.statements.provers.ranker' in sys.modules\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
