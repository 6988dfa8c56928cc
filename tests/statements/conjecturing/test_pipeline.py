import pytest

import conjecture
from conjecture.errors import InputError
from conjecture.statements.conjecturing.config import ConjectureConfig
from conjecture.statements.conjecturing.pipeline import _serialize_prompt, get_sort_key
from conjecture.statements.conjecturing.proposer import Proposer
from conjecture.statements.types.typecheck import IllTypedError
from conjecture.statements.verification import verify_statements


def get_bodies(result):
    return [candidate.statement.partition(" holds ")[2] for candidate in result.candidates]


def test_new_library_uses_the_baseline_until_a_model_is_trained(
    generate_result, theory_path, model_directory, missing_law
):
    prompt = "a + (a + b) = a + b"
    untrained = generate_result(prompt, theory_path, proposers=("model", "solvers"))
    trained = generate_result(prompt, theory_path, model=model_directory, proposers=("model",))
    assert {candidate.source for candidate in untrained.candidates} == {"solvers"}
    assert {candidate.source for candidate in trained.candidates} == {"model"}
    assert missing_law in get_bodies(untrained)
    assert missing_law in get_bodies(trained)
    with pytest.raises(InputError, match="no model has been trained"):
        generate_result(prompt, theory_path, proposers=("model",))


def test_shipped_model_proposes_and_proves_the_dual_law(generate_result):
    result = generate_result(
        r"(X \/ Y) \ Z = (X \ Z) \/ (Y \ Z)", timeout=1.5, beam=3, proposers=("model",)
    )
    dual = result.candidates[get_bodies(result).index(r"(X /\ Y) \ Z = (X \ Z) /\ (Y \ Z)")]
    assert (dual.verdict, dual.analogy) == ("proved", "\\/ -> /\\")
    assert dual.premises
    proved = [x.statement for x in result.candidates if x.verdict == "proved"]
    assert dual.statement.replace(" = ", " c= ") not in proved
    assert "model" in {candidate.source for candidate in result.candidates}


def test_candidates_are_ranked_and_verify_accepts_them_as_printed(generate_result):
    result = generate_result(
        "x <= y & x is positive implies y is positive", proposers=("model", "solvers")
    )
    statements = [candidate.statement for candidate in result.candidates]
    assert "for x, y being Real st y <= x & x is negative holds y is negative" in statements
    assert result.statement not in statements
    assert len(set(statements)) == len(statements)
    sort_keys = list(map(get_sort_key, result.candidates))
    assert sort_keys == sorted(sort_keys)
    candidates = [x for x in result.candidates if "in one step" not in x.evidence]
    expected = [candidate.verdict for candidate in candidates]
    for lines in ([x.statement for x in candidates], [x.tptp for x in candidates]):
        verified = verify_statements("\n".join(lines), library="starter", timeout=0)
        assert [record.verdict for record in verified] == expected


def test_every_proposal_is_well_typed(starter):
    proposer = Proposer(starter.typer, ConjectureConfig(beam=1))
    for fact in list(starter.library.theorems())[::120]:
        formulas = [proposal.formula for proposal in proposer.propose_statements(fact.formula)]
        assert formulas
        assert all(map(starter.language.is_well_typed, formulas))


def test_steering_translates_a_set_law_to_lattices(generate_result):
    result = generate_result(r"X /\ (X \/ Y) c= X \/ Z", toward=("lattices",))
    assert all("Lattice" in candidate.statement for candidate in result.candidates)
    assert r'a "/\" (a "\/" b) [= a "\/" c' in get_bodies(result)


def test_embeddings_propose_the_dual_statement(generate_result):
    result = generate_result("dom R c= field R", proposers=("embeddings",))
    assert {candidate.source for candidate in result.candidates} == {"embeddings"}
    assert any(x.statement.endswith("rng R c= field R") for x in result.candidates)


def test_library_input_gives_one_result_per_theorem(generate_result, theory_path):
    options = {"timeout": 0, "beam": 1, "proposers": ("solvers",)}
    results = list(conjecture.generate(theory_path, library=theory_path, **options))
    assert [result.id for result in results] == [f"t{n}_things" for n in range(1, 30)]
    assert generate_result("t2_things", theory_path, **options) == results[1]


def test_false_prompt_is_reported_and_repaired(generate_result):
    result = generate_result(r"X /\ Y = X", proposers=("variants",), beam=1)
    assert result.to_json()["prompt_verdict"] == "refuted"
    assert result.prompt_evidence.startswith("false for")
    (repair,) = result.candidates
    assert repair.statement == r"for X, Y being set st X c= Y holds X /\ Y = X"


def test_open_candidates_report_their_tested_cases(generate_result):
    result = generate_result(r"(X \/ Y) \ Z = (X \ Z) \/ (Y \ Z)", proposers=("solvers",), beam=1)
    best = result.candidates[0]
    assert best.verdict == "open"
    assert f"cases tried: {best.tested_cases})" in best.evidence


@pytest.mark.parametrize(
    ("source", "option"), [("X c= X", "next"), ("1,2,3", "premises"), ("1,2,3", "time_limit")]
)
def test_option_of_the_other_subject_is_rejected(source, option):
    with pytest.raises(InputError, match=option.replace("_", "-")):
        conjecture.generate(source, **{option: 7})


def test_ill_typed_prompt_keeps_its_format_1_digest_text():
    assert _serialize_prompt(("t1", IllTypedError("cause"))) == "('t1', IllTyped('cause'))"


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("for X being set holds X + 1 = 1", {}, "ill-typed"),
        ("X c= X", {"toward": ("latices",)}, "Did you mean lattices"),
        ("X c= X", {"proposers": ("oracle",)}, "no proposer `oracle`"),
        ("X c= X", {"beam": 0}, "--beam"),
        ("X c= X", {"time_limit": 0}, "--time-limit"),
    ],
)
def test_invalid_input_is_rejected(generate_result, source, options, message):
    with pytest.raises(InputError, match=message):
        generate_result(source, **options)
