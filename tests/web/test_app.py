"""The JSON API of `conjecture serve`, and its guards."""

import pytest


def test_untrusted_text_opens_no_file(client, tmp_path):
    (tmp_path / "terms.txt").write_text("0,1,4,9,16,25")
    (tmp_path / "claim.txt").write_text("a(n) = n^2")
    (tmp_path / "axioms.p").write_text("fof(secret, axiom, p).")
    for route, body in [
        ("generate", {"input": str(tmp_path / "terms.txt")}),
        ("generate", {"input": "-"}),
        ("verify", {"input": "0,1,4", "claim": str(tmp_path / "claim.txt")}),
        ("verify", {"input": f"include('{tmp_path}/axioms.p'). fof(goal, conjecture, p)."}),
    ]:
        assert client.post(f"api/{route}", json=body).status_code == 400


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        ({"Host": "example.test"}, {"input": "1,2"}, 403),
        ({"Origin": "http://example.test"}, {"input": "1,2"}, 403),
        ({"Origin": "null"}, {"input": "1,2"}, 403),
        ({"Content-Type": "text/plain"}, {"input": "1,2"}, 415),
        ({}, {"input": "1,2", "next": 10**6}, 400),
        ({}, {"input": "1,2", "library": "mine"}, 400),
        ({}, {"input": "1,2,3\n" * 50}, 400),
        ({}, {"input": "1," * 1_000_001}, 413),
    ],
)
def test_cross_origin_and_oversized_requests_are_rejected(client, headers, body, status):
    response = client.post("api/generate", json=body, headers=headers)
    assert response.status_code == status and response.json()["error"]


@pytest.mark.parametrize(("field", "verdict"), [("offset", "fails"), ("default_offset", "holds")])
def test_only_offset_replaces_the_indices_of_a_bfile(client, field, verdict):
    body = {"input": "1 1\n2 4\n3 9\n4 16", "claim": "a(n) = n^2", field: 5}
    assert client.post("api/verify", json=body).json()["results"][0]["verdict"] == verdict


def test_advice_names_the_field_and_not_the_command(client):
    response = client.post("api/verify", json={"input": "0,1,4,9"})
    assert response.json()["error"].endswith("Type one in the field Formula.")
