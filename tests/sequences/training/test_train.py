import conjecture
from conjecture.sequences.tasks.corpus import PROGRAMS_FILE, RESERVED_FILE, read_pairs


def test_model_trained_on_a_corpus_generates_formulas(corpus_directory, tmp_path):
    conjecture.train(
        corpus_directory, out=tmp_path, examples=4000, batch=32, rate=0.01, fresh=0, threads=1
    )
    terms = [n * n + 50 for n in range(15)]
    (result,) = conjecture.generate(terms, model=tmp_path, proposers=["model"])
    assert result.candidates[0].next[0] == 275
    assert conjecture.evaluate(tmp_path, corpus_directory / RESERVED_FILE).accuracy > 0


def test_results_of_generate_can_be_trained_on(tmp_path, format_formula_terms):
    rows = [format_formula_terms(f"sigma(n+1) + {c}*phi(n+1)", 30) for c in range(2, 6)]
    results_file = tmp_path / "results.jsonl"
    corpus = tmp_path / "corpus"
    model = tmp_path / "model"
    list(conjecture.generate("\n".join(rows), out=results_file))
    conjecture.build_pairs("recurrences", results_file, out=corpus, minutes=0, count=0)
    assert any("sigma" in str(pair.target) for pair in read_pairs(corpus))
    conjecture.train(corpus, start="recurrences", out=model, examples=64, batch=32, threads=1)
    assert (model / PROGRAMS_FILE).read_bytes() == (corpus / PROGRAMS_FILE).read_bytes()
    (result,) = conjecture.generate(rows[0], model=model)
    assert result.candidates[0].next[0] == 32 + 2 * 30
