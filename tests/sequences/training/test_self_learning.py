import json
import lzma
import math
import shutil
from pathlib import Path

import pytest
import torch

import conjecture
from conjecture.model.checkpoint import load_model
from conjecture.model.collation import pad_sources, pad_targets
from conjecture.sequences.config import DEFAULT_MODEL_DIRECTORY
from conjecture.sequences.entry import Entry
from conjecture.sequences.guessing import catalog
from conjecture.sequences.programs.program import Program
from conjecture.sequences.tasks import corpus, features
from conjecture.sequences.tasks.vocabulary import build_signature
from conjecture.sequences.training import attempts
from conjecture.sequences.training.datasets import load_dataset
from conjecture.sequences.training.solutions import Solution, SolutionStore
from conjecture.sequences.training.warm_start import extend_model

FORMULAS = {
    "A000001": "n^2 + 7",
    "A000002": "sigma(n+1)^2 mod 97",
    "A000003": "sigma(prime(n+1)+1)^2 mod 97",
    "A000004": "3*prime(n+1) + 11",
    "A000005": "phi(n+1) + 5*tau(n+1)",
    "A000006": "(3^(n^3) mod 1009) + phi(n+50)",
}
NAMES = "A000002 a(n) = sigma(n)^2 mod 97.\nA000003 a(n) = A000002(prime(n)+1).\n"


@pytest.fixture(scope="module")
def options(tmp_path_factory, format_formula_terms):
    directory = tmp_path_factory.mktemp("learning")
    lines = [f"{name} ,{format_formula_terms(text, 40)},\n" for name, text in FORMULAS.items()]
    (directory / "stripped").write_text("".join(lines))
    (directory / "names").write_text(NAMES)
    start = directory / "start"
    start.mkdir()
    shutil.copy(DEFAULT_MODEL_DIRECTORY / "model.safetensors", start)
    programs = b"# programs, format 1\nterms1 prime n |\n"
    (start / corpus.PROGRAMS_FILE).write_bytes(lzma.compress(programs))
    return {
        "files": directory / "stripped",
        "formulas": [directory / "names"],
        "out": directory / "out",
        "start": start,
        "mutants": 1000,
        "examples": 32,
        "batch": 32,
        "jobs": 1,
    }


@pytest.fixture(scope="module")
def reports(options):
    return conjecture.learn(rounds=1, **options)


def test_each_stage_solves_its_sequences_and_the_model_is_retrained(reports):
    first, second = reports
    assert first.new == {"templates": 1, "programs": 1, "formulas": 1, "references": 1}
    assert (second.solved, second.sequences) == (5, 6)
    (result,) = conjecture.generate([n * n for n in range(15)], model=second.model)
    assert result.candidates[0].next[0] == 225


def test_interrupted_run_resumes_with_the_same_reports(options, reports):
    state_path = options["out"] / "learning.json"
    state = json.loads(state_path.read_text())
    state["stages"].remove("round-0/templates")
    state_path.write_text(json.dumps(state))
    journal = options["out"] / "round-0" / "templates.jsonl"
    journal.write_bytes(journal.read_bytes()[:200])
    assert conjecture.learn(rounds=1, **options) == reports


def test_run_with_other_settings_is_refused(options, reports):
    with pytest.raises(conjecture.InputError, match=r"other settings \(seed\)"):
        conjecture.learn(rounds=1, seed=3, **options)


def test_later_round_takes_new_effort_and_architecture(options, reports, tmp_path):
    output_directory = shutil.copytree(options["out"], tmp_path / "run")
    changes = {"out": output_directory, "beam": 3, "width": 16, "layers": 1, "fresh": 0.9}
    *earlier, last = conjecture.learn(rounds=2, **options | changes)
    assert [each.new for each in earlier] == [each.new for each in reports]
    efforts = json.loads((output_directory / "learning.json").read_text())["efforts"]
    assert [effort["beam"] for effort in efforts.values()] == [10, 3]
    card = json.loads((Path(last.model) / "model.json").read_text())
    assert (card["architecture"]["width"], card["training"]["settings"]["fresh"]) == (16, 0.9)


def test_sequence_is_labelled_with_the_first_solver_that_predicts_its_next_terms():
    digits = tuple(int(digit) for digit in str(math.isqrt(73 * 10**78)))
    beam = [(Program.from_solver_hole(hole), 0) for hole in catalog.CHEAP_HOLES]
    (solution,) = attempts.fit_beam(attempts.Attempt(Entry(digits), beam=beam))
    assert Solution.from_json(solution.to_json()).program == Program.parse("terms0 ?constant")
    assert attempts.find_solver_label(attempts.Attempt(Entry(digits), beam=beam)) == [solution]
    altered = (*digits[:30], digits[30] + 1, *digits[31:])
    assert attempts.fit_beam(attempts.Attempt(Entry(altered), beam=beam)) == []


def test_round_without_a_count_for_the_families_resumes(options, reports, tmp_path):
    output_directory = shutil.copytree(options["out"], tmp_path / "run")
    state = json.loads((output_directory / "learning.json").read_text())
    del state["efforts"]["1"]["family-sequences"]
    state["stages"].remove("round-1/families")
    (output_directory / "learning.json").write_text(json.dumps(state))
    (output_directory / "round-1" / "families.jsonl").unlink()
    _, report = conjecture.learn(rounds=1, **options | {"out": output_directory})
    assert (report.new["families"], report.accuracy) == (0, reports[1].accuracy)


def test_store_keeps_the_shortest_and_the_fastest_program():
    store = SolutionStore()
    texts = ["terms0 sum_range add j 0 0 n", "terms0 sum_range j 0 n", "terms0 binomial add n 1 2"]
    for text in texts:
        store.add_solution("A000217", Solution(text, Program.parse(text)))
    assert [solution.formula for solution in store.iter_solutions("A000217")] == texts[1:]


def test_sequence_reserved_in_one_file_is_not_trained_on_from_another(tmp_path):
    def write_sequences(name, first_number):
        rows = (",".join(str(c * n * n + c + n) for n in range(30)) for c in range(1, 200))
        lines = (f"A{number:06} ,{row},\n" for number, row in enumerate(rows, first_number))
        (tmp_path / name).write_text("".join(lines))
        return tmp_path / name

    dataset = load_dataset([write_sequences("first", 1), write_sequences("second", 1001)], ())
    assert dataset.reserved
    assert {e.terms for e in dataset.reserved}.isdisjoint(e.terms for e in dataset.training)


def test_extended_model_gives_the_same_logits_for_the_old_tokens():
    model = load_model(DEFAULT_MODEL_DIRECTORY)
    old_tokens = model.signature.vocabulary
    extended = extend_model(model, build_signature((*old_tokens, "neg neg")))
    batch = pad_sources(features.encode_sequences([[1, 2, 4, 8, 16]])), pad_targets([[1, 20]])
    logits = extended.compute_logits(*batch)
    torch.testing.assert_close(logits[..., : len(old_tokens)], model.compute_logits(*batch))
    torch.testing.assert_close(logits[..., len(old_tokens)], logits[..., old_tokens.index("neg")])
