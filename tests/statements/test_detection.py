from conjecture.statements.detection import is_statement


def test_statements_are_distinguished_from_other_text():
    statements = [
        "X c= Y",
        "n divides m",
        "7 is prime",
        "![X]: p(X)",
        "fof(a, axiom, p).",
        "p => q",
    ]
    assert all(map(is_statement, statements))
    assert not any(map(is_statement, ["hello", "1,2,3", "A000045", "two words", ""]))
