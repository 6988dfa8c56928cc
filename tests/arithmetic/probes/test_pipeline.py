"""Probes of tasks, tables and texts, through the command and the API."""

import numpy as np
import pytest

import conjecture
from conjecture import InputError
from conjecture.arithmetic.probes.features import HADAMARD
from conjecture.arithmetic.probes.results import PROBE_FILENAME, Probe


def test_codes_of_bytes_differ_in_half_their_bits():
    distances = (HADAMARD[:, None] != HADAMARD).sum(axis=2)
    assert (distances == 128 * (1 - np.eye(256))).all()


def test_the_squarefreeness_rule_uses_only_the_prime_2(run_json_command, tmp_path):
    options = "--inputs", "residues", "--examples", 10_000, "--passes", 4, "--out", tmp_path
    (probe,) = run_json_command("probe", "squarefree", *options)
    assert probe["rules"][0]["words"] == "Say that the answer is 1 unless n mod 2 is 0."
    assert probe["accuracy"] == pytest.approx(0.7026, abs=0.01)
    assert probe["lookup"][-1]["held_out"] < 0.7 < 0.99 < probe["lookup"][-1]["training"]
    assert Probe.load(tmp_path / PROBE_FILENAME).accuracy == probe["accuracy"]


def test_a_text_is_predicted_from_its_context(write_file):
    probe = conjecture.probe(write_file("aabb" * 600), text=2)
    assert probe.bits == 512 and probe.accuracy == 1
    assert [row["training"] for row in probe.lookup] == pytest.approx([0.5, 0.5, 1], abs=0.01)
    with pytest.raises(InputError, match="too short"):
        conjecture.probe(write_file("abc"), text=2)


def test_a_table_is_probed_by_its_digits(write_file):
    path = write_file("".join(f"{n},{int(n % 5 == 0)}\n" for n in range(3000)), "fives.csv")
    (rule,) = conjecture.probe(path, base=10).rules
    assert rule.accuracy == 1 and "n mod 10 is 5" in rule.format_sentence()
