import json
import pickle

import pytest

from conjecture.errors import InputError
from conjecture.parallel import ExecutionConfig
from conjecture.statements.checker import Checker
from conjecture.statements.config import Effort
from conjecture.statements.conjecturing.config import ConjectureConfig
from conjecture.statements.conjecturing.pipeline import generate_from_text, generate_statements
from conjecture.statements.handle import LibraryHandle
from conjecture.statements.verification import verify_statements, verify_text

NO_PROVER = Effort(timeout=0)
CONFIG = ConjectureConfig(beam=2, proposers=("solvers",))
DEEP_TERM = "1" + " + 1" * 140
CLAIMS = f"X c= X\nn <= m\nfor X being set holds X + 1 = 1\n{DEEP_TERM} = 141\n"
PROBLEM = "fof(a, axiom, ![X]: p(X)). fof(g, conjecture, p(c)). fof(h, conjecture, q(c))."


@pytest.mark.parametrize("text", [CLAIMS, PROBLEM])
def test_parallel_verdicts_equal_serial_verdicts(text):
    serial_results = list(verify_statements(text, timeout=0))
    assert (
        list(verify_statements(text, timeout=0, execution=ExecutionConfig(jobs=2)))
        == serial_results
    )
    assert len({result.verdict for result in serial_results}) > 1


def test_parallel_conjectures_equal_serial_conjectures(write_file):
    path = write_file("facts.p", "".join(f"fof(a{x}, axiom, ![X]: p({x}(X)))." for x in "fgh"))
    serial_results = list(generate_statements(path, path, CONFIG, NO_PROVER))
    assert (
        list(generate_statements(path, path, CONFIG, NO_PROVER, ExecutionConfig(jobs=2)))
        == serial_results
    )
    assert all(result.candidates for result in serial_results)


def test_a_worker_rejects_a_modified_library(write_file):
    pickled_handle = pickle.dumps(LibraryHandle.load(write_file("facts.p", "fof(a, axiom, p).")))
    assert list(pickle.loads(pickled_handle).get_library().tables.fact_indices) == ["a"]
    write_file("facts.p", "fof(a, axiom, ~ p).")
    with pytest.raises(InputError, match="another library"):
        pickle.loads(pickled_handle).get_library()


def test_an_interrupted_run_resumes_without_loss_or_duplicates(tmp_path):
    output_path = tmp_path / "out.jsonl"
    execution = ExecutionConfig(jobs=1, output_path=output_path)
    prompts = "X c= X \\/ Y\nX /\\ Y c= X\nX \\ Y c= X"
    all_results = list(generate_statements(prompts, None, CONFIG, NO_PROVER, execution))
    complete_bytes = output_path.read_bytes()
    output_path.write_bytes(complete_bytes[: complete_bytes.index(b"\n") + 40])
    assert list(generate_statements(prompts, None, CONFIG, NO_PROVER, execution)) == all_results[1:]
    assert output_path.read_bytes() == complete_bytes
    with pytest.raises(InputError, match="same input and options"):
        list(generate_statements(prompts, None, CONFIG, Effort(timeout=1), execution))


def test_verdicts_are_not_resumed_on_another_library(write_file, tmp_path):
    execution = ExecutionConfig(jobs=1, output_path=tmp_path / "out.jsonl")
    library = write_file("a.p", "fof(a, axiom, p).")
    list(verify_statements("p", library=library, execution=execution))
    assert json.loads(execution.output_path.read_text())["verdict"] == "known"
    assert not list(verify_statements("p", library=library, execution=execution))
    write_file("a.p", "fof(a, axiom, ~ p).")
    with pytest.raises(InputError, match="same input and options"):
        list(verify_statements("p", library=library, execution=execution))


def test_an_exception_leaves_only_its_statement_open(monkeypatch):
    check = Checker.check

    def check_or_raise(self, formula):
        return check(self, formula) if formula.head == "for" else 1 / 0

    monkeypatch.setattr(Checker, "check", check_or_raise)
    first, second = verify_statements("1 = 1\nx = x", timeout=0)
    assert (first.verdict, second.verdict) == ("open", "trivial")
    assert "ZeroDivisionError" in first.evidence


def test_untrusted_text_gets_the_same_results():
    text = "\ufeffX c= X \\/ Y\r\nn <= m\r\n"
    normalized_text = "X c= X \\/ Y\nn <= m"
    assert list(verify_text(text, None, NO_PROVER)) == list(
        verify_statements(normalized_text, timeout=0)
    )
    assert list(generate_from_text(text, None, CONFIG, NO_PROVER)) == list(
        generate_statements(normalized_text, None, CONFIG, NO_PROVER)
    )


@pytest.mark.parametrize(
    "text",
    ["secret.p", "-", "starter", "t1_sets", "include('secret.p').", "include secret.p; x = x;"],
)
def test_untrusted_text_opens_no_file(text, write_file, tmp_path, monkeypatch):
    write_file("secret.p", "fof(hidden, conjecture, p | ~ p).")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"^column \d+: "):
        verify_text(text, None, NO_PROVER)
    with pytest.raises(InputError, match=r"^column \d+: "):
        generate_from_text(text, None, CONFIG, NO_PROVER)
