"""Fuzz the readers of statements with atheris (`pip install atheris`).

    python benchmarks/fuzz_statements.py TARGET -runs=20000 -artifact_prefix=runs/

TARGET is `statement`, `tptp`, `theory`, `claims` or `article`. Any text must parse or raise
InputError or IllTypedError, and printing then parsing a formula must return it unchanged. The last
two also run every check except the provers. The other arguments are passed to libFuzzer.
"""

import sys
import tempfile
import warnings
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["conjecture"]):
    from conjecture.errors import InputError
    from conjecture.statements.config import Effort
    from conjecture.statements.core.index import build_index
    from conjecture.statements.core.library import Library
    from conjecture.statements.core.source import Source
    from conjecture.statements.loaders.theory import read_theory
    from conjecture.statements.loading import load_library
    from conjecture.statements.syntax import tptp
    from conjecture.statements.syntax.export import format_tptp_formula
    from conjecture.statements.syntax.language import Language
    from conjecture.statements.syntax.tptp_signature import add_entries
    from conjecture.statements.types.typecheck import IllTypedError
    from conjecture.statements.verification import verify_text

PROBLEM = """% a comment
fof(a, axiom, ! [X, Y] : (p(X) => (X = f(Y, 1) | ~ 'q r'(Y))), file('a.p', [b])).
cnf(2, hypothesis, ~ p(X) | X != c). fof(c, conjecture, ? [X : v1_a] : (p(X) <=> $true))."""
SORTED_PROBLEM = """tff(s, type, cat: $tType). tff(f, type, age: (cat * $int) > $real).
tff(c, type, tom: cat). tff(a, axiom, ! [X: cat, N: $int] : $less(age(X, $sum(N, -1)), 2.5e3)).
fof(d, axiom, $distinct(a, "b", c)). tff(g, negated_conjecture, $quotient(1/2, 3/4) != 2/3)."""
INDUCTIVE_THEORY = """mode List; reserve p, q for List; func nil -> List; func cons(p) -> List;
inductive List = nil | cons; func p ++ q -> List; theorem nil ++ q = q;"""
TEXTBOOK_STATEMENTS = [
    "for all real x, y > 0: 0 < |x - 2y| <= x^3 + 3(y + 1)",
    "there exists a natural number n such that if 3 | n then -n mod 2 == 1",
    "∀n∈\N{DOUBLE-STRUCK CAPITAL N}. n² ≥ √n ↔ ¬ n ∈ ∅",
]
ARTICLE = """environ vocabularies A; begin reserve X, Y for set;
definition let X; func twice X -> set equals :Def1: X \\/ X; coherence; end;
registration let X be empty set; cluster twice X -> empty; coherence by Def1; end;
scheme S { P[set] }: P[{}] provided A1: for X holds P[X] proof thus thesis by A1; end;
theorem :: A:1
  twice X c= X proof let x be set; per cases; suppose x in X; hence thesis; end; end;
Lm1: X = Y implies Y = X by TARSKI:2;"""
THEORY = """mode M; reserve a, b for M; func a * b -> M priority 32; commutativity;
func e -> M equals the M; attr a is small means a * a = a; pred a sees b; symmetry;
antonym a is big for a is small; mode Part of a -> M means it sees a; numerals -> M;
definition let c be Part of a; func [: a, c :] -> small M; end; cluster small for M;
cluster a * e -> small; theorem T: a sees b implies ex c being big M st c <> a * 1;"""
CLAIMS = """:: a comment
reserve a, b for Integer; theorem Wrong: a |^ 2 <= a div b; {x where x is Element of 3: x <> 1} = 2;
let L be Lattice; for a being Element of L holds a [= a;"""


def fuzz_statement(text, language):
    formula = language.parse(text)
    try:
        assert language.parse(language.show(formula)) == formula
    except (InputError, IllTypedError) as error:
        raise AssertionError("the printed formula does not parse") from error


def fuzz_tptp(text, _):
    library = Library.create_empty("fuzz", is_typed=False)
    add_entries(library, tptp.EntryReader().read_source(Source(text)))
    build_index(library)
    for fact in library.facts:
        tptp.parse_formula(Source(format_tptp_formula(fact.formula, library)))


def fuzz_theory(text, _):
    build_index(read_theory([Source(text, "fuzz.miz")], "fuzz")[0])


def fuzz_claims(text, _):
    for verdict in verify_text(text, None, Effort(timeout=0, trials=10)):
        assert "failed:" not in verdict.evidence, verdict.evidence


def main():
    warnings.simplefilter("ignore")  # an article warns of what it skips
    language = Language(load_library())
    formulas = [fact.formula for fact in language.library.theorems()][::8]
    texts = [
        *map(language.show, formulas),
        *(format_tptp_formula(formula, language.library) for formula in formulas[::4]),
        *TEXTBOOK_STATEMENTS,
    ]
    targets = {
        "statement": (fuzz_statement, texts),
        "tptp": (fuzz_tptp, [PROBLEM, SORTED_PROBLEM]),
        "theory": (fuzz_theory, [THEORY, INDUCTIVE_THEORY]),
        "claims": (fuzz_claims, [CLAIMS, PROBLEM, SORTED_PROBLEM, *texts[::-4]]),
        "article": (fuzz_claims, [ARTICLE]),
    }
    fuzz, seeds = targets[sys.argv[1]]

    def run_input(data):
        text = data.decode(errors="replace")
        # An `include` would read whatever file the fuzzer happens to name.
        with suppress(InputError, IllTypedError):
            fuzz(text.replace("include", ""), language)

    with tempfile.TemporaryDirectory() as directory:
        corpus_directory = Path(directory, "corpus")
        dictionary_path = Path(directory, "words")
        corpus_directory.mkdir()
        for index, seed in enumerate(seeds):
            fuzz(seed, language)
            (corpus_directory / str(index)).write_text(seed)
        hex_words = (f" {word} ".encode().hex(" ").split() for word in set(" ".join(seeds).split()))
        dictionary_path.write_text(
            "".join('"\\x' + "\\x".join(hex_bytes) + '"\n' for hex_bytes in sorted(hex_words))
        )
        options = [str(corpus_directory), f"-dict={dictionary_path}", "-seed=1", *sys.argv[2:]]
        atheris.Setup([sys.argv[0], *options], run_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
