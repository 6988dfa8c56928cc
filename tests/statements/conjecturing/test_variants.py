import pytest

from conjecture.statements.conjecturing.variants import (
    drop_adjectives,
    drop_hypotheses,
    iter_converses,
)


@pytest.mark.parametrize(
    ("generate_variants", "text", "expected"),
    [
        (
            iter_converses,
            "X c= Y & Y c= Z implies X c= Z",
            ["Y c= Z & X c= Z implies X c= Y", "X c= Y & X c= Z implies Y c= Z"],
        ),
        (
            drop_hypotheses,
            "X c= Y & Y c= Z implies X c= X",
            ["for X, Y, Z being set st Y c= Z holds X c= X", "X c= Y implies X c= X"],
        ),
        (drop_adjectives, "for X being finite set holds X c= X", ["X c= X"]),
        (drop_adjectives, "for R being Relation holds R~ = R", []),
        (iter_converses, "X c= X", []),
    ],
)
def test_variants_are_well_typed_and_complete(starter, generate_variants, text, expected):
    variants = list(generate_variants(starter.language.parse(text), starter.typer))
    assert len(variants) == len(expected)
    for variant, expected_text in zip(variants, expected, strict=True):
        expected_formula = starter.language.parse(expected_text)
        assert starter.subsumer.subsumes(variant, expected_formula)
        assert starter.subsumer.subsumes(expected_formula, variant)
