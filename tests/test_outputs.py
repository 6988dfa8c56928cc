"""No command overwrites a file that is not its own earlier output for the same job."""

import json
import re

import pytest

import conjecture
from conjecture import InputError
from conjecture.outputs import lock_directory

TRAINING = {"examples": 64, "width": 16, "layers": 1, "threads": 1, "device": "cpu"}
THEORY = "".join(
    f"fof({name}_{law}, axiom, {formula.replace('f', name)}).\n"
    for name in ("plus", "times", "join")
    for law, formula in {
        "commutes": "![X,Y]: f(X,Y) = f(Y,X)",
        "associates": "![X,Y,Z]: f(f(X,Y),Z) = f(X,f(Y,Z))",
    }.items()
)


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def assert_refused_unchanged(directory, run_command):
    before = read_files(directory)
    with pytest.raises(InputError, match="already exists"):
        run_command()
    assert read_files(directory) == before


def export_int2int(output_directory):
    flags = "--operation gcd --export_data true --epoch_size 5 --max_epoch 1 --exp_name ."
    conjecture.int2int([*flags.split(), "--exp_id", ".", "--dump_path", output_directory])


DIRECTORY_COMMANDS = {
    "pairs": lambda out: conjecture.build_pairs("gcd", out=out, count=10, maxint=99),
    "recurrences": lambda out: conjecture.build_pairs("recurrences", out=out, count=1),
    "train": lambda out: conjecture.train("gcd", out=out, maxint=30, **TRAINING),
    "probe": lambda out: conjecture.probe("gcd", out=out, maxint=30, examples=50, passes=2),
    "int2int": export_int2int,
}


@pytest.mark.parametrize(
    ("command", "file_name"),
    [
        ("pairs", "corpus.json"),
        ("pairs", "train.txt"),
        ("recurrences", "pairs.tsv"),
        ("recurrences", "reserved.txt"),
        ("train", "model.json"),
        ("train", "test.safetensors"),
        ("probe", "probe.json"),
        ("int2int", "params.pkl"),
    ],
)
def test_a_user_file_in_the_output_directory_is_kept(tmp_path, command, file_name):
    (tmp_path / file_name).write_text("my notes\n")
    assert_refused_unchanged(tmp_path, lambda: DIRECTORY_COMMANDS[command](tmp_path))


@pytest.mark.parametrize("command", DIRECTORY_COMMANDS)
def test_a_locked_output_directory_is_refused(tmp_path, command):
    with lock_directory(tmp_path), pytest.raises(InputError, match="another run is writing"):
        DIRECTORY_COMMANDS[command](tmp_path)
    assert not read_files(tmp_path)


def test_training_holds_the_lock_until_it_ends(tmp_path):
    def start_second_run(_):
        with pytest.raises(InputError, match="another run is writing"):
            conjecture.train("collatz", out=tmp_path, maxint=999, **TRAINING)

    assert conjecture.train(
        "gcd", out=tmp_path, maxint=30, report=start_second_run, **TRAINING
    ).step


def test_a_corpus_is_replaced_only_by_the_same_corpus(tmp_path):
    (library := tmp_path / "theory.p").write_text(THEORY)
    integers, statements = tmp_path / "integers", tmp_path / "statements"
    for _ in range(2):
        DIRECTORY_COMMANDS["pairs"](integers)
        conjecture.build_pairs(library, out=statements)
    assert_refused_unchanged(tmp_path, lambda: conjecture.build_pairs(library, out=integers))
    assert_refused_unchanged(tmp_path, lambda: DIRECTORY_COMMANDS["pairs"](statements))
    assert_refused_unchanged(
        tmp_path, lambda: conjecture.build_pairs("gcd", out=integers, count=11, maxint=99)
    )


def test_probes_and_reports_replace_only_the_same_job(tmp_path):
    first, second, page = tmp_path / "first", tmp_path / "second", tmp_path / "page.html"
    for directory in (first, first, second):
        DIRECTORY_COMMANDS["probe"](directory)
    assert_refused_unchanged(tmp_path, lambda: conjecture.probe("gcd", out=first, maxint=40))
    unstamped = json.loads((first / "probe.json").read_text())
    del unstamped["job"]
    (first / "probe.json").write_text(json.dumps(unstamped))
    DIRECTORY_COMMANDS["probe"](first)

    page.write_text("<html>my page</html>")
    assert_refused_unchanged(tmp_path, lambda: conjecture.report(first, out=page))
    page.unlink()
    for _ in range(2):
        conjecture.report(first, out=page)
    assert_refused_unchanged(tmp_path, lambda: conjecture.report(second, out=page))
    page.write_text(re.sub("<!-- conjecture-job.*", "", page.read_text("utf-8")), "utf-8")
    assert conjecture.report(first, out=page) == page


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_a_plot_replaces_only_a_plot_of_the_same_terms(tmp_path, suffix):
    def plot(terms):
        options = {"proposers": ["solvers"], "lookup": False, "plot": tmp_path / f"plot.{suffix}"}
        return list(conjecture.generate(terms, **options))

    for _ in range(2):
        plot("1,2,3,4,5,6,7,8")
    assert_refused_unchanged(tmp_path, lambda: plot("2,4,6,8,10,12,14,16"))


def test_an_export_replaces_only_the_same_problem(tmp_path):
    (library := tmp_path / "theory.p").write_text(THEORY)

    def export(name):
        claim = f"![X,Y]: {name}(X,Y) = {name}(Y,X)"
        return list(conjecture.verify(claim, library=library, export=tmp_path / "problem.p"))

    for _ in range(2):
        export("plus")
    assert_refused_unchanged(tmp_path, lambda: export("times"))


def test_a_completion_replaces_only_the_same_completion(tmp_path):
    (symbol := tmp_path / "symbol.tsv").write_text("bddd\t8\n")
    (notes := tmp_path / "notes.md").write_text("my notes\n")
    assert_refused_unchanged(tmp_path, lambda: conjecture.complete(symbol, out=notes))
    counts = [conjecture.complete(symbol, out=tmp_path / "whole.tsv") for _ in range(2)]
    assert counts[0] == counts[1]
