def test_subsumption_respects_types_and_hypotheses(any_checker, check_text):
    for text in (
        "for i, j being Integer holds i <= i + j",
        "for x, y being real number st x < y holds x + 1 <= y",
        r"for R being Relation holds R " + r'" (X /\ Y) = R " X /\ R " Y',
        "ex m being Nat st for n being Nat holds n < m",
    ):
        assert any_checker.check_known_or_trivial(any_checker.language.parse(text)) is None
