import gzip
import json

import pytest

from conjecture import InputError, fetch, generate, verify
from conjecture.sequences.io import oeis

SQUARES = {"number": 290, "data": "0,1,4,9,16", "offset": "0,3", "formula": ["a(n) = n^2."]}
PRIMES = {"number": 40, "data": "2,3,5,7,11,13,17,19,23", "offset": "1,1"}
STRIPPED = "# terms\nA000040 ,2,3,5,7,11,13,17,19,23,\nA000290 ,0,1,4,9,16,\n"


@pytest.fixture(autouse=True)
def configure_server(server, tmp_path, monkeypatch):
    monkeypatch.setenv("CONJECTURE_OEIS_URL", server.url)
    monkeypatch.setenv("CONJECTURE_CACHE", str(tmp_path))
    monkeypatch.setattr(oeis, "REQUEST_INTERVAL", 0)
    server.pages["/stripped.gz"] = gzip.compress(STRIPPED.encode())
    server.pages["/names.gz"] = gzip.compress(b"A000040 Primes.\nA000290 a(n) = n^2.\n")
    server.pages["/A000290?fmt=json"] = json.dumps(SQUARES).encode()


def test_an_entry_is_fetched_once_with_our_user_agent(server):
    assert [r.verdict for _ in range(2) for r in verify("a290")] == ["holds", "holds"]
    ((_, agent),) = server.requests
    assert agent.startswith("conjecture/")


def test_requests_are_rate_limited(monkeypatch):
    sleep_durations = []
    monkeypatch.setattr(oeis, "REQUEST_INTERVAL", 10)
    monkeypatch.setattr(oeis.time, "sleep", sleep_durations.append)
    fetch("oeis", "A000290", "A000290")
    assert len(sleep_durations) == 1 and 0 < sleep_durations[0] <= 10


def get_verdicts(*arguments, **options):
    return [result.verdict for result in verify(*arguments, **options)]


def test_with_an_offset_a_numbers_resolve_from_the_bulk_file(server):
    fetch("oeis")
    server.requests.clear()
    assert get_verdicts("a(n) = n^2", "A000290", offset=0) == ["holds"]
    assert server.requests == []


def test_the_bulk_file_does_not_replace_an_entry(server):
    server.pages["/A000040?fmt=json"] = json.dumps(PRIMES).encode()
    bulk_path, _ = fetch("oeis")
    assert get_verdicts("a(n) = 2*A000040(n)", "4,6,10,14,22", offset=1) == ["holds"]
    assert get_verdicts("a(n) = prime(n)", "A000040") == ["holds"]
    assert get_verdicts("a(n) = prime(n+1)", "A000040") == ["fails"]
    assert get_verdicts("a(n) = prime(n+1)", bulk_path) == ["fails", "unknown"]


def test_an_offset_dependent_claim_is_unknown_from_the_bulk_file():
    fetch("oeis")
    (result,) = verify("a(n) = prime(n)", "A000040")
    assert (result.verdict, result.fits_offset) == ("unknown", 1)
    assert get_verdicts("a(n) = prime(n+1)", "A000040") == ["unknown"]
    assert get_verdicts("a(n) = prime(n+20)", "A000040") == ["unknown"]
    assert get_verdicts("a(n) = A000040(n-1)", "2,3,5,7,11", offset=1) == ["unknown"]


def test_a_claim_that_ignores_the_offset_is_decided_from_the_bulk_file():
    fetch("oeis")
    assert get_verdicts("a(n) = nextprime(a(n-1))", "A000040") == ["holds"]
    assert get_verdicts("a(n) = a(n-1) + 2", "A000040") == ["fails"]


@pytest.mark.parametrize("body", [gzip.compress(b"<html>busy</html>"), b"<html>", None])
def test_a_failed_download_keeps_the_cached_file(server, body):
    terms, _ = fetch("oeis")
    before = terms.read_bytes()
    server.pages["/stripped.gz"] = body or before[:-9]
    with pytest.raises(InputError, match=server.url):
        fetch("oeis")
    assert terms.read_bytes() == before
    assert not list(terms.parent.glob(".*"))


def test_an_unknown_a_number_is_named():
    with pytest.raises(InputError, match=r"A999999.*404"):
        list(verify("a(n) = n", "A999999"))


def test_no_lookup_uses_neither_cache_nor_network(server):
    fetch("oeis")
    server.requests.clear()
    with pytest.raises(InputError, match="--no-lookup"):
        list(verify("a(n) = n", "A000290", lookup=False))
    assert [r.verdict for r in verify("A000290(n)", "0,1,4", lookup=False)] == ["unknown"]
    assert server.requests == []


def test_a_saved_oeis_response_is_parsed(server, data):
    response_path = data / "oeis/samples/json/old-id-A153080.json"
    server.pages["/A153080?fmt=json"] = response_path.read_bytes()
    assert [r.verdict for r in verify("a(n) = 13n + 2", "A153080")] == ["holds"]


@pytest.mark.parametrize(
    ("terms", "relation", "next_terms"),
    [
        ("2,3,5,7,11,13,17", "the terms are A000040", (19, 23)),
        ("5,7,11,13,17,19", "without its first 2", (23,)),
        ("7,10,16,22,34,40,52,58", "3 times A000040 plus 1", (70,)),
        ("0,2,5,10,17,28,41,58", "their differences", ()),
    ],
)
def test_lookup_matches_shifts_scaling_and_transforms(terms, relation, next_terms):
    fetch("oeis")
    (result,) = generate(terms, proposers=["solvers"])
    (match,) = result.matches
    assert (match.id, match.name, match.next) == ("A000040", "Primes.", next_terms)
    assert relation in match.relation
    (result,) = generate(terms, proposers=["solvers"], lookup=False)
    assert not result.matches
