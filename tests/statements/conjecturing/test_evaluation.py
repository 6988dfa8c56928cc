import shutil

import conjecture
from conjecture.statements.conjecturing.model_directory import SHIPPED_MODELS


def test_evaluate_reports_bleu_on_held_out_theorems(tmp_path):
    corpus_directory = tmp_path / "pairs"
    conjecture.build_pairs("starter", out=corpus_directory, hold_out=0.1)
    model_directory = shutil.copytree(corpus_directory, tmp_path / "model")
    shutil.copy(SHIPPED_MODELS / "mizar" / "model.safetensors", model_directory)
    scores = conjecture.evaluate(model_directory, corpus_directory, limit=10).to_json()
    assert scores["examples"] == 10
    assert scores["accuracy"] <= scores["beam_accuracy"]
    assert all(20 < scores[key] < 100 for key in ("bleu", "self_bleu", "copy_bleu"))
