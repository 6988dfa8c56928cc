import pytest

from conjecture.statements.edits.pairing import LEVEL_NAMES, get_pair_level, pair_by_patterns
from conjecture.statements.edits.prefix_form import PrefixForm
from conjecture.statements.edits.signature import build_signature


@pytest.mark.parametrize(
    ("first", "second", "expected_levels"),
    [
        (r"X \/ Y c= Y \/ X", r"X /\ Y c= Y /\ X", ["whole"]),
        (r"X \/ Y c= Y \/ X", "x + y <= y + x", ["bare"]),
        (r"X \ Y c= X", r"X c= X \/ Y", ["mirrored"]),
        ("(x * 2) + y <= y + (x * 2)", "(- x) + y <= y + (- x)", ["open"]),
        (r"X \/ Y c= Y \/ X", "X c= X", []),
    ],
)
def test_statements_are_paired_at_their_finest_shared_pattern(
    starter, first, second, expected_levels
):
    forms = [PrefixForm.from_formula(starter.language.parse(text)) for text in (first, second)]
    pairs = pair_by_patterns(forms, build_signature(starter.library)).pairs
    assert [LEVEL_NAMES[get_pair_level(pair)] for pair in pairs.values()] == expected_levels
