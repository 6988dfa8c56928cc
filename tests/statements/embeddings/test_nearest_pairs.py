import conjecture


def test_closeness_pairs_every_statement(tmp_path):
    library_path = tmp_path / "few.p"
    library_path.write_text("".join(f"fof(a{n}, axiom, p{n}(c) | q(c))." for n in range(6)))
    metadata = conjecture.build_pairs(library_path, out=tmp_path / "pairs", pairing="closeness")
    assert (metadata["with_a_partner"], metadata["pairs"]) == (6, {"close": 30})
