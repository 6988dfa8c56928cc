from random import Random


def test_parsing_undoes_printing(starter):
    language = starter.language
    for fact in (fact for fact in starter.library.facts if fact.kind != "rule"):
        text, uses_only_notation = language.format_statement(fact.formula)
        assert language.parse(text) == fact.formula, text
        assert uses_only_notation, text


def test_mml_theorems_type_check_and_round_trip(mml):
    library, language = mml.library, mml.language
    indices = [n for n, kind in enumerate(library.tables.fact_kinds) if kind == "theorem"]
    assert len(indices) == 51_879
    for index in Random(0).sample(indices, 50):
        formula = library.facts[index].formula
        assert language.type_check(formula) == formula
        assert language.parse(language.show(formula)) == formula
