from conjecture.statements.syntax.export import format_tptp_formula


def test_exported_tptp_is_recognized_as_known(starter):
    for fact in list(starter.library.theorems())[::5]:
        formula = starter.language.parse(format_tptp_formula(fact.formula, starter.library))
        assert starter.check_known_or_trivial(formula).verdict == "known", fact.name
