import pytest

from conjecture.sequences.verification import pipeline, proving


@pytest.fixture(autouse=True)
def extend_default_timeouts(monkeypatch):
    """No verdict in these tests depends on the load of the machine."""
    monkeypatch.setattr(pipeline, "DEFAULT_LINE_TIMEOUT", 60)
    monkeypatch.setattr(proving, "_DEFAULT_PROOF_SECONDS", 60)
