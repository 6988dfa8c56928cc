from conjecture.files import get_cache_directory
from conjecture.statements.loading import load_library


def test_stale_and_corrupt_cache_entries_are_rebuilt(write_file):
    top, included = (
        write_file("top.p", "include('in.ax')."),
        write_file("in.ax", "fof(a, axiom, p)."),
    )
    assert list(load_library(top).facts) == list(load_library(top).facts)
    included.write_text("fof(b, axiom, q).")
    assert list(load_library(top).tables.fact_indices) == ["b"]
    newest = max(
        (get_cache_directory() / "libraries").iterdir(), key=lambda path: path.stat().st_mtime_ns
    )
    newest.write_bytes(newest.read_bytes()[:200])
    assert list(load_library(top).tables.fact_indices) == ["b"]
