"""Fuzz the readers of integer tasks with atheris (`pip install atheris`).

    python benchmarks/fuzz_arithmetic.py -runs=100000 -artifact_prefix=runs/

The first byte chooses the reader. Any text must be read or refused with InputError. The arguments
are libFuzzer's.
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["conjecture"]):
    from conjecture.arithmetic.amplitudes.reader import read_endings, read_symbols
    from conjecture.arithmetic.data import csv_reader
    from conjecture.arithmetic.data.codecs import parse_data_types
    from conjecture.arithmetic.data.tokenizer import Tokenizer
    from conjecture.arithmetic.data.value_tokens import ValueTokenizer
    from conjecture.arithmetic.data.values import format_value, normalize_value, parse_value
    from conjecture.arithmetic.int2int.log import LOG_HEADER, read_log
    from conjecture.arithmetic.probes.results import Probe
    from conjecture.arithmetic.problems.reader import read_value_examples
    from conjecture.errors import InputError
    from conjecture.files import read_lines
    from conjecture.model.optimizer_spec import OptimizerSpec

RECORD = "INFO - 01/04/27 18:23:55 - 0:00:03 - "
LOG = [
    LOG_HEADER,
    "batch_size: 3",
    "200 - x - A: 0.59 - LR: 3",
    '__log__:{"epoch": 0, "examples": 1}',
]
PROBE = """{"format": 1, "source": "a", "examples": 1, "bits": 1, "accuracy": 1, "interval": [0, 1],
"majority_baseline": 1, "history": [], "lookup": [], "rules": [{"target": "a", "plus": ["b"],
"minus": [], "threshold": 1, "accuracy": 1, "majority_baseline": 1}]}"""


def fuzz_table(path):
    csv_reader.is_table(path)
    assert len({len(row) for _, row in csv_reader.read_integer_rows(path)}) == 1


def fuzz_tokens(path):
    """The first line gives the types."""
    lines = read_lines(path)
    codec = parse_data_types(next(lines, (0, ""))[1], 10)
    for ids, lengths in Tokenizer("file", codec).tokenize_lines(lines):
        assert codec.source.decode_row(ids[: lengths[0, 0]].tolist())


def fuzz_values(path):
    """A value that is accepted must survive both printing and tokenization."""
    tokenizer = ValueTokenizer(10, 3, ["sin", "x"])
    for _, raw_value, _ in read_value_examples(path, 10):
        try:
            value = normalize_value(raw_value, 3)
            ids = tokenizer.encode(value)
        except ValueError:
            continue
        assert tokenizer.decode(ids) == value
        assert normalize_value(parse_value(format_value(value)), 3) == value


def fuzz_optimizer_spec(path):
    parsed = OptimizerSpec.parse(path.read_text(errors="replace"))
    assert all((parsed.compute_learning_rate(step) or 0) >= 0 for step in (0, 10, 10**4, 10**8))


READERS = [
    (fuzz_table, 'Title\n"a";b;c\n12;-18;6.0\n# note\n5;"7";1\n'),
    (fuzz_tokens, "int[2][1]:range(-1,2)\n3|V2 V1 + 1 2 - 7\t-1\n"),
    (read_symbols, "word,coefficient\naaae,16\nbd,-2\n"),
    (read_symbols, "Esymb[1] := -2*SB(a,\\\ne)+SB(a,f):\nEsymbquad[2] := [1,0,0,0,0,0,0,-4];"),
    (fuzz_values, "[[1, -2/3], [4.5e3, 1+2j]]\t7\n(sin, ('x',))\t[1 2 3]\n"),
    (fuzz_values, "V2 V1 INT+ 1 2 INT- 7\tRe FLOAT+ 3 1 4 E-2 Im FLOAT- 1 E0\n"),
    (read_endings, "aaaadddd, bbbbdddd\n"),
    (read_log, "".join(f"{RECORD}{message}\n" for message in LOG)),
    (Probe.load, PROBE),
    (
        fuzz_optimizer_spec,
        "adam_cosine,lr=1e-4,init_period=9,period_mult=2,lr_shrink=0.5,warmup_updates=5",
    ),
    (fuzz_optimizer_spec, "adam_inverse_sqrt,exp_factor=0.5,warmup_updates=5"),
]


def main():
    with tempfile.TemporaryDirectory() as directory:
        corpus = Path(directory, "corpus")
        path = Path(directory, "input")
        corpus.mkdir()
        for index, (_, seed) in enumerate(READERS):
            (corpus / str(index)).write_text(chr(index) + seed)

        def fuzz_input(data):
            path.write_bytes(data[1:])
            with suppress(InputError):
                READERS[sum(data[:1]) % len(READERS)][0](path)

        atheris.Setup([sys.argv[0], str(corpus), "-seed=1", *sys.argv[1:]], fuzz_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
