import json
import shutil
import subprocess
import sys

import pytest

import conjecture
from conjecture.statements.conjecturing.config import SplitConfig
from conjecture.statements.conjecturing.splitting import split_facts
from conjecture.statements.core.library import Fact
from conjecture.statements.edits import corpus
from conjecture.statements.edits.analogy_file import ANALOGIES_FILE, read_analogies

DECLARATION_LINE_COUNT = 7  # at the top of `theory_path`


def test_no_statement_is_in_two_splits(starter):
    facts = list(starter.library.theorems())[:60]
    duplicates = [Fact(f"{fact.name}_again", "theorem", "other", fact.formula) for fact in facts]
    statements = split_facts(starter.library, facts + duplicates, SplitConfig(hold_out=0.5))
    assert {statement.split for statement in statements} == {"training", "random"}
    assert len({x.form.tokens for x in statements}) == len(statements) <= len(facts)


def test_held_out_statements_are_not_mined(theory_path, tmp_path):
    conjecture.build_pairs(theory_path, out=tmp_path / "split", hold_out=0.3)
    statements = corpus.read_statements(tmp_path / "split")
    training = [x for x in statements if x.split == corpus.TRAINING_SPLIT]
    assert 0 < len(training) < len(statements)
    lines = theory_path.read_text().splitlines()
    theorem_numbers = [int(x.name[1:].partition("_")[0]) for x in training]
    training_lines = [lines[DECLARATION_LINE_COUNT + number - 1] for number in theorem_numbers]
    reduced_path = tmp_path / theory_path.name
    reduced_path.write_text("\n".join([*lines[:DECLARATION_LINE_COUNT], *training_lines]))
    conjecture.build_pairs(reduced_path, out=tmp_path / "reduced")
    actual = read_analogies(tmp_path / "split" / ANALOGIES_FILE)
    expected = read_analogies(tmp_path / "reduced" / ANALOGIES_FILE)
    assert dict(actual.by_pattern) == dict(expected.by_pattern)
    assert (actual.usage, actual.default_types) == (expected.usage, expected.default_types)


def test_proved_conjectures_join_the_corpus(
    generate_result, theory_path, corpus_directory, missing_law, tmp_path
):
    record = generate_result("a + (a + b) = a + b", theory_path, proposers=("solvers",)).to_json()
    (candidate,) = (x for x in record["candidates"] if x["statement"].endswith(missing_law))
    candidate["verdict"] = "proved"  # it has a proof of two steps, which `generate` calls trivial
    results_path = tmp_path / "results.jsonl"
    results_path.write_text(json.dumps(record))
    metadata = conjecture.build_pairs(theory_path, results_path, out=tmp_path / "extended")
    assert metadata["fed_back"] == 1
    assert metadata["edits"] > json.loads((corpus_directory / "corpus.json").read_text())["edits"]


def test_interrupted_rebuild_preserves_the_corpus(
    theory_path, corpus_directory, tmp_path, monkeypatch
):
    directory = shutil.copytree(corpus_directory, tmp_path / "pairs")
    expected = {path.name: path.read_bytes() for path in directory.iterdir()}

    def raise_interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(corpus, "compute_corpus_digest", raise_interrupt)
    with pytest.raises(KeyboardInterrupt):
        conjecture.build_pairs(theory_path, out=directory, hold_out=0.3)
    assert {path.name: path.read_bytes() for path in directory.iterdir()} == expected


def test_next_build_removes_the_staging_directory_of_a_killed_build(
    theory_path, corpus_directory, tmp_path
):
    script = (
        "import psutil, sys, conjecture\n"
        "from conjecture.statements.edits import corpus\n"
        "corpus.compute_corpus_digest = lambda _: psutil.Process().kill()\n"
        "conjecture.build_pairs(sys.argv[1], out=sys.argv[2])"
    )
    assert subprocess.run([sys.executable, "-c", script, theory_path, tmp_path]).returncode != 0
    assert any(path.is_dir() for path in tmp_path.iterdir())
    conjecture.build_pairs(theory_path, out=tmp_path)
    assert {x.name for x in tmp_path.iterdir()} == {x.name for x in corpus_directory.iterdir()}


def test_building_and_verifying_do_not_import_torch(theory_path, tmp_path):
    script = (
        "import sys, conjecture\n"
        "conjecture.build_pairs(sys.argv[1], out=sys.argv[2])\n"
        "list(conjecture.verify('a = a', library=sys.argv[1]))\n"
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, theory_path, tmp_path]).returncode == 0
