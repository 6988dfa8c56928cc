from conjecture.statements.clauses import Canonicaliser
from conjecture.statements.edits.alignment import align_statements
from conjecture.statements.edits.analogies import mine_analogies
from conjecture.statements.edits.edit import apply_edit, format_edit, parse_edit
from conjecture.statements.edits.pairing import pair_by_patterns
from conjecture.statements.edits.prefix_form import PrefixForm
from conjecture.statements.edits.retyping import find_well_typed_formula
from conjecture.statements.edits.signature import build_signature


def test_aligned_edit_turns_source_into_target(starter):
    signature = build_signature(starter.library)
    canonicaliser = Canonicaliser(starter.library)
    analogies = mine_analogies([], [], signature)
    formulas = [fact.formula for fact in starter.library.theorems()][:80]
    forms = list(map(PrefixForm.from_formula, formulas))
    aligned_count = 0
    for (i, j), (source, target) in pair_by_patterns(forms, signature).pairs.items():
        variable_pairs = list(zip(source.variables, target.variables, strict=False))
        if edit := align_statements(forms[i], forms[j], variable_pairs, signature):
            assert parse_edit(format_edit(edit)) == edit
            tokens = apply_edit(edit, forms[i])
            actual = find_well_typed_formula(tokens, forms[i], analogies, starter.typer)
            assert actual is not None
            assert canonicaliser(actual) == canonicaliser(formulas[j])
            aligned_count += 1
    assert aligned_count > 100
