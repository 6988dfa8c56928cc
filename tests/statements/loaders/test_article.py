import pytest

from conjecture.errors import InputError
from conjecture.statements.claims import read_claims
from conjecture.statements.loading import load_library
from conjecture.statements.verification import verify_statements

ARTICLE = """environ
 vocabularies NAT_1; notations NAT_1;
begin :: Doubling
reserve n, m for Nat;
scheme Ind { P[Nat] } : for n holds P[n] provided A1: P[0] and A2: for n st P[n] holds P[n + 1]
proof thus thesis; end;
definition let n;
  func twice n -> Nat equals :Def1: n + n; coherence;
  attr n is prime means :Def2: n = 4;
  func clip n -> Nat equals n if n < 3 otherwise 3; correctness;
end;
theorem Th1: twice n = 2 * n
proof per cases; suppose n = 0; hence thesis; end; suppose n > 0; now thus thesis; end; end; end;
theorem Th2: 4 is prime by Def2, NAT_1:def 3;
Lm1: clip 5 = 5 from NAT_1:sch 2(A1, A2);
set k = 3;
Lm2: k = 3;
theorem Th3: n frobs m;
"""


def test_an_article_is_checked_with_its_own_definitions(write_file):
    with pytest.warns(UserWarning, match="skipped|assumed") as record:
        results = list(verify_statements(write_file("double.miz", ARTICLE), timeout=4))
    verdicts = {result.id: result.verdict for result in results}
    assert {verdicts.pop("Th1"), verdicts.pop("Th2")} <= {"proved", "trivial", "known"}
    assert verdicts == {"Lm1": "refuted", "Lm2": "ill-typed", "Th3": "ill-typed"}
    message = str(record[0].message)
    assert "1 environment, 1 scheme (line 5), 1 proof, 2 justifications" in message


def test_an_article_can_be_a_library(write_file):
    text = """environ vocabularies SETS; begin reserve x, X, Y for set;
    definition let x, X be set; pred x in X; end;
    definition let X, Y; pred X c= Y means :Def1: x in X implies x in Y; reflexivity proof end; end;
    theorem Th1: X c= Y & Y c= X implies X = Y by TARSKI:1;"""
    with pytest.warns(UserWarning, match="skipped 1 environment, 1 proof, 1 justification"):
        library = load_library(write_file("sets.miz", text))
    assert {"d1_sets", "Th1"} <= library.tables.fact_indices.keys()


def test_an_unclosed_proof_is_reported():
    with pytest.raises(InputError, match="line 2, column 1: this block is not closed"):
        read_claims("theorem 1 = 1\nproof thus thesis;\ntheorem 2 = 2;")


def test_a_statement_continues_over_lines():
    text = "for n being Nat\n  st n > 1\n  holds n > 0\nforall x,\n x <\n x + 1\n1 = 1\n-1 < 0"
    assert [claim.source.line for claim in read_claims(text)[1]] == [1, 4, 7, 8]


def test_a_deep_include_chain_is_not_a_loop(write_file):
    paths = [write_file(f"t{index}.miz", f"include t{index + 1}.miz;") for index in range(205)]
    write_file("t205.miz", "mode Point;")
    assert "Point" in load_library(paths[100]).tables.vocabulary
    with pytest.raises(InputError, match="nest over 200 deep"):
        load_library(paths[0])
