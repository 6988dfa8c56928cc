"""An entry's lines are classified, and checked with the data that they refer to."""

import json

import pytest
from typer.testing import CliRunner

from conjecture import verify
from conjecture.cli.commands import app
from conjecture.sequences.io import oeis

POWERS = [1, *(2**n for n in range(14))]


def write_entry(directory, lines, name="A sequence."):
    path = directory / "entry.json"
    entry = {"number": 11782, "name": name, "offset": "0", "data": ",".join(map(str, POWERS))}
    path.write_text(json.dumps(entry | {"formula": lines}))
    return path


@pytest.mark.parametrize(
    ("line", "verdict", "kind"),
    [
        ("See the link for a proof.", "unknown", "prose"),
        ("Cf. A000079.", "unknown", "prose"),
        ("a(n) = the permanent of M.", "unknown", "unread"),
        ("Binomial transform of A059841.", "unknown", "unread"),
        ("a(n) = ceiling(2^(n-1)). Also a(n) = det(M).", "unknown", "unread"),
        ("a(n) = ceiling(2^(n-1)) is false.", "unknown", "unread"),
        ("a(n) ~ 2^(n-1).", "unknown", "asymptotic"),
        ("Also a(n) = ceiling(2^(n-1)) (Euler). G.f.: (1-x)/(1-2*x).", "holds", "claim"),
        ("a(n) = ceiling(2^(n-1)). G.f.: 1/(1-2*x).", "fails", "claim"),
        ("a(n) = 2^(n-1), except for the first term.", "unknown", "claim"),
        ("G.f. (with offset 1): x*(1-x)/(1-2*x).", "holds", "claim"),
        ("a(n) = T(n,5/4)/2^(-n) - 4^n/2 + ceiling(2^(n-1)) - 1/2, where T(n,x) is the "
         "Chebyshev polynomial of the first kind.", "holds", "claim"),
        ("E.g.f.: Sum_{k>=0} ceiling(2^(k-1))*x^(2*k)/(2*k)!.", "holds", "claim"),
    ],
)  # fmt: skip
def test_line_is_classified(line, verdict, kind, tmp_path):
    (result,) = verify(write_entry(tmp_path, [line]), lookup=False)
    assert (result.verdict, result.kind) == (verdict, kind), result.message


def test_recurrence_without_a_range_reports_where_it_starts_to_hold(tmp_path):
    lines = ["a(n) = 2*a(n-1).", "a(n) = 2*a(n-1) for n > 0."]
    free, restricted = verify(write_entry(tmp_path, lines), lookup=False)
    assert (free.verdict, free.holds_from, restricted.verdict) == ("holds", 2, "fails")


@pytest.mark.parametrize(("data", "verdict"), [("1,2,3,4,5", "holds"), ("1,2,3,4,6", "unknown")])
def test_line_may_give_the_fractions_whose_denominators_are_listed(data, verdict, tmp_path):
    entry = {"number": 27, "name": "Denominators of a series.", "offset": "1", "data": data}
    (tmp_path / "entry.json").write_text(json.dumps(entry | {"formula": ["G.f.: -log(1-x)."]}))
    (result,) = verify(tmp_path / "entry.json", lookup=False)
    assert result.verdict == verdict


def test_heading_and_continuation_lines_apply(tmp_path):
    lines = ["From _A. B_: (Start)", "For n >= 1:", "a(n) = b(n)/2, where", "b(n) = 2^n. (End)"]
    results = verify(write_entry(tmp_path, [*lines, "a(n) = 2^n/2."]), lookup=False)
    assert [result.verdict for result in results] == ["unknown", "holds", "holds", "fails"]


def test_prose_is_counted_and_does_not_change_the_exit_code(tmp_path):
    path = write_entry(tmp_path, ["G.f.: (1-x)/(1-2*x).", "See the link."])
    outcome = CliRunner().invoke(app, ["verify", str(path), "--no-lookup"])
    assert (outcome.exit_code, outcome.stdout.splitlines()[-1]) == (0, "2 lines: 1 holds, 1 prose")


def test_results_stored_before_a_name_was_readable_still_resume(tmp_path):
    path = write_entry(tmp_path, ["G.f.: (1-x)/(1-2*x).", "a(n) <= 2^n."], "a(n) < 3^n + 1.")
    output_path = tmp_path / "results.jsonl"
    list(verify(path, lookup=False, out=output_path))
    record = json.loads(output_path.read_text().splitlines()[1])
    del record["kind"]
    output_path.write_text(json.dumps(record) + "\n")
    assert [r.claim for r in verify(path, lookup=False, out=output_path)] == ["a(n) <= 2^n."]


@pytest.fixture
def oeis_server(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CONJECTURE_OEIS_URL", server.url)
    monkeypatch.setenv("CONJECTURE_CACHE", str(tmp_path))
    monkeypatch.setattr(oeis, "REQUEST_INTERVAL", 0)
    entries = [
        {"number": 1, "offset": "0", "data": "0,1,2,3,4", "link": ["/A000001/b000001.txt"]},
        {"number": 2, "offset": "5", "data": "10,12,14,16,18"},
    ]
    entries[0]["formula"] = ["a(n) = A000002(n+5)/2 - 5.", "a(n) = n.", "a(n) = A000003(n)."]
    for entry in entries:
        server.pages[f"/A{entry['number']:06}?fmt=json"] = json.dumps(entry).encode()
    rows = (f"{n} {n if n < 90 else 0}\n" for n in range(100))
    server.pages["/A000001/b000001.txt"] = "".join(rows).encode()
    return server


def test_references_and_the_bfile_are_fetched(oeis_server):
    reference, identity, missing = verify("A000001")
    assert (reference.verdict, missing.verdict) == ("holds", "unknown")
    assert (identity.verdict, identity.counterexample.index) == ("fails", 90)
    request_count = len(oeis_server.requests)
    list(verify("A000001"))
    assert [path for path, _ in oeis_server.requests[request_count:]] == ["/A000003?fmt=json"]


def test_a_file_of_several_entries_causes_no_request(oeis_server, tmp_path):
    entries = [{"number": n, "data": "1,2", "formula": ["a(n) = A000002(n)."]} for n in (7, 8)]
    (tmp_path / "entries.jsonl").write_text("\n".join(map(json.dumps, entries)))
    assert len(list(verify(tmp_path / "entries.jsonl"))) == 2 and not oeis_server.requests
