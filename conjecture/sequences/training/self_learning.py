"""Self-learning: propose programs for the unsolved sequences, check them exactly, and retrain.

The method is that of Gauthier, Olšák and Urban (arXiv 2301.11479). Round 0 collects what is already
known. Each later round runs mining, each solver, the model, and all proposers together, then trains
the next model.

Each stage appends its outcomes to `round-N/STAGE.jsonl`, and `learning.json` lists the finished
stages and each round's effort. The state is rebuilt from these files, so a repeated command resumes
the run, possibly on another machine and with another effort for the remaining rounds.
"""

import hashlib
import itertools
import json
import math
import os
import random
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from conjecture.errors import InputError
from conjecture.files import check_format_version, write_text
from conjecture.model.config import TrainConfig
from conjecture.model.corpus import METADATA_FILE
from conjecture.model.devices import choose_device
from conjecture.model.progress import Progress
from conjecture.outputs import check_replaceable
from conjecture.parallel import ExecutionConfig
from conjecture.sequences.config import GenerateConfig, LearnConfig, Proposer
from conjecture.sequences.entry import Entry
from conjecture.sequences.generation import inference
from conjecture.sequences.guessing import catalog
from conjecture.sequences.programs import mining, opcodes
from conjecture.sequences.programs.program import Program
from conjecture.sequences.search.systematic import generate_systematic_bodies
from conjecture.sequences.tasks import corpus
from conjecture.sequences.training import attempts, labels, references
from conjecture.sequences.training.attempts import Attempt
from conjecture.sequences.training.datasets import get_id, load_dataset
from conjecture.sequences.training.round_report import RoundReport
from conjecture.sequences.training.solutions import SolutionStore
from conjecture.sequences.training.train import read_finished_progress, train_sequence_model

STATE_FILE = "learning.json"
_BEAM_BATCH_SIZE = 1024


@dataclass(frozen=True)
class _Stage:
    name: str
    generate_attempts: Callable[[], Iterable[Attempt]]
    solver: attempts.Solver = attempts.check_programs
    chunk_size: int = 500


def _compute_file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


class SelfLearning:
    """A run in `directory`. `training` configures the training in each round."""

    def __init__(
        self,
        directory: Path,
        config: LearnConfig,
        training: TrainConfig,
        execution: ExecutionConfig,
        report: Callable[[str], None],
    ) -> None:
        self.directory = directory
        self.config = config
        self.training = training
        self.execution = execution
        self.report = report
        self.device = choose_device(training.device)
        inference.check_recurrences_model(config.start)
        report("reading the sequences")
        self.dataset = load_dataset(config.paths, config.exclude)
        self.entries = [e for e in self.dataset.training if len(e.terms) >= labels.MIN_TERM_COUNT]
        if not self.entries:
            raise InputError(
                f"no training sequence has {labels.MIN_TERM_COUNT} terms. Give longer sequences."
            )
        self.state = self._load_state()
        self.store = SolutionStore()
        self.start_rows = corpus.read_programs(corpus.locate_programs(config.start))

    def _load_state(self) -> dict[str, Any]:
        """Return the stored state, after checking that it has this run's settings and inputs."""
        config = self.config
        files = [*config.paths, *config.formulas, *config.exclude]
        settings = {
            "start": config.start.name,
            "seed": config.seed,
            "inputs": [_compute_file_digest(path) for path in files if path.is_file()],
        }
        path = self.directory / STATE_FILE
        if not path.exists():
            check_replaceable(self._get_round_directory(0))
            state = {"format": attempts.FORMAT_VERSION, "settings": settings, "stages": []}
            write_text(path, json.dumps(state, indent=1) + "\n")
        try:
            state = json.loads(path.read_text(encoding="utf-8"))
            check_format_version(path, state, attempts.FORMAT_VERSION)
            changed_names = [name for name in settings if state["settings"][name] != settings[name]]
        except ValueError, KeyError, TypeError:
            raise InputError(f"{path}: the file is damaged. Choose another --out.") from None
        if changed_names:
            raise InputError(
                f"{self.directory} holds a run with other settings ({', '.join(changed_names)}). "
                "Repeat its command to resume it, or choose another --out."
            )
        return state

    def _save_state(self) -> None:
        write_text(self.directory / STATE_FILE, json.dumps(self.state, indent=1) + "\n")

    def _record_effort(self, number: int) -> dict[str, int]:
        """Return the effort with which round `number` began. A new round takes the options'."""
        efforts = self.state.setdefault("efforts", {})
        if str(number) not in efforts:
            efforts[str(number)] = self.config.serialize_effort()
            self._save_state()
        return efforts[str(number)]

    def _get_round_directory(self, number: int) -> Path:
        return self.directory / f"round-{number}"

    def _get_model_directory(self, number: int) -> Path:
        return self._get_round_directory(number) / "model" if number else self.config.start

    def run_rounds(self) -> Iterator[RoundReport]:
        """Yield the report of round 0 and of each of `config.rounds`, running unfinished ones."""
        for number in range(self.config.rounds + 1):
            new = {
                stage.name: self._run_stage(number, stage) for stage in self._list_stages(number)
            }
            counts = len(self.store.solved_ids), len(self.store.shortest), len(self.entries)
            report = RoundReport(number, new, *counts)
            if number:
                accuracy = self._train_model(number).history[-1]["accuracy"]
                model = str(self._get_model_directory(number))
                report = replace(report, accuracy=accuracy, model=model)
            yield report

    def _list_stages(self, number: int) -> list[_Stage]:
        if number == 0:
            return [
                _Stage(
                    "templates", lambda: map(Attempt, self.entries), attempts.fit_common_templates
                ),
                _Stage("programs", partial(self._mine_programs, 0, 0)),
                _Stage("formulas", self._extract_formulas),
                _Stage("references", self._compose_references),
            ]
        effort = self._record_effort(number)
        model = self._get_model_directory(number - 1)
        settings = GenerateConfig(
            beam=effort["beam"], model=model.resolve(), lookup=False, find_equivalents=False
        )
        model_settings = replace(settings, proposers=(Proposer.MODEL,))
        # A round of an earlier release has no count for the families.
        family_count = effort.get("family-sequences", 0)
        return [
            _Stage("mining", partial(self._mine_programs, number, effort["mutants"])),
            _Stage(
                "families",
                partial(self._list_solvers, f"{number} families", family_count),
                attempts.find_solver_label,
                chunk_size=32,
            ),
            _Stage(
                "model",
                partial(
                    self._predict_beams,
                    f"{number} model",
                    effort["model-sequences"],
                    model_settings,
                ),
                attempts.fit_beam,
                chunk_size=64,
            ),
            _Stage(
                "solvers",
                partial(
                    self._predict_beams, f"{number} solvers", effort["solver-sequences"], settings
                ),
                partial(attempts.run_proposers, settings),
                chunk_size=4,
            ),
        ]

    def _run_stage(self, number: int, stage: _Stage) -> int:
        """Finish `stage` and store its solutions. Return how many sequences it solved first."""
        key = f"round-{number}/{stage.name}"
        path = self.directory / f"{key}.jsonl"
        if key not in self.state["stages"]:
            self.report(f"round {number}, {stage.name}")
            execution = replace(self.execution, output_path=path)
            outcomes = attempts.run_attempts(
                stage.solver, stage.generate_attempts(), stage.chunk_size, execution
            )
            for count, _ in enumerate(outcomes, 1):
                if count % stage.chunk_size == 0:
                    self.report(f"round {number}, {stage.name}: {count:,} sequences checked")
            self.state["stages"].append(key)
            self._save_state()
        previous_count = len(self.store.solved_ids)
        for a_number, solution in attempts.read_solutions(path):
            self.store.add_solution(a_number, solution)
        return len(self.store.solved_ids) - previous_count

    @cached_property
    def _formula_texts(self) -> dict[str, list[str]]:
        return labels.collect_formula_texts(self.entries, self.config.formulas)

    def _generate_program_attempts(
        self, convert: Callable[[str], list[Program]], entries: Iterable[Entry]
    ) -> Iterator[Attempt]:
        for entry in entries:
            texts = self._formula_texts.get(get_id(entry), ())
            programs = dict.fromkeys(program for text in texts for program in convert(text))
            if instances := [attempts.add_initial_values(p, entry) for p in programs]:
                yield Attempt(entry, instances)

    def _extract_formulas(self) -> Iterator[Attempt]:
        return self._generate_program_attempts(labels.extract_programs, self.entries)

    def _compose_references(self) -> Iterator[Attempt]:
        closed_forms = {
            a_number: program
            for a_number, shortest in self.store.shortest.items()
            if (program := shortest.solution.program) and references.is_closed_form(program)
        }
        entries = (entry for entry in self.entries if entry.id not in self.store.shortest)
        convert = partial(references.compose_references, programs=closed_forms)
        return self._generate_program_attempts(convert, entries)

    @cached_property
    def _mining_targets(self) -> list[Entry]:
        return list(filter(labels.is_mining_target, self.entries))

    def _collect_rows(self) -> opcodes.Row:
        """Return the best programs, and the starting ones that no sequence has superseded."""
        target_ids = set(map(get_id, self._mining_targets))
        rows = [row for row in self.start_rows if row.tobytes() not in self.store.seen_rows]
        rows += [
            each.row
            for a_number in self.store.shortest
            for each in self.store.get_programs(a_number)
            if a_number in target_ids or each.row[opcodes.SIZE] <= labels.MAX_KEPT_SIZE
        ]
        return np.unique(opcodes.stack_rows(rows), axis=0)

    def _mine_programs(self, number: int, mutant_count: int) -> Iterator[Attempt]:
        """Yield the programs that are new for their sequence, after `mutant_count` mutants."""
        # Mining depends on the thread count, so a resumed stage must read the stored result.
        path = self._get_round_directory(number) / "mined.json"
        if not path.exists():
            systematic_rows = opcodes.encode_bodies(generate_systematic_bodies())
            rows = mining.mine_programs(
                [opcodes.take_int64_prefix(entry.terms) for entry in self._mining_targets],
                seeds=np.concatenate([self._collect_rows(), systematic_rows]),
                seconds=math.inf,
                rng=np.random.default_rng([self.config.seed, number]),
                thread_count=self.execution.jobs or os.process_cpu_count() or 1,
                report=lambda tried_count, solved_count: self.report(
                    f"round {number}, mining: {tried_count:,} mutants, {solved_count:,} sequences"
                ),
                max_mutant_count=mutant_count,
            )
            programs = {
                get_id(self._mining_targets[index]): corpus.format_program(row)
                for index, row in rows.items()
                if get_id(self._mining_targets[index]) not in self.store.shortest
                or row.tobytes() not in self.store.seen_rows
            }
            path.parent.mkdir(exist_ok=True)
            write_text(path, json.dumps(programs, indent=0) + "\n")
        programs = json.loads(path.read_text(encoding="utf-8"))
        for entry in self.entries:
            if entry.id in programs:
                row = corpus.parse_program(programs[get_id(entry)], str(path))
                yield Attempt(entry, [opcodes.decode_program(row)])

    def _sample_entries(self, key: str, count: int, excluded_ids: Container[str]) -> list[Entry]:
        """Return up to `count` random training sequences. `key` seeds them."""
        entries = [entry for entry in self.entries if entry.id not in excluded_ids]
        return random.Random(f"{self.config.seed} {key}").sample(entries, min(count, len(entries)))

    def _list_solvers(self, key: str, count: int) -> Iterator[Attempt]:
        """Yield `count` sequences, each with its own template and then the holes of all solvers.

        The template may need more terms than the model reads, and a solver then does better.
        """
        holes = list(map(Program.from_solver_hole, (*catalog.CHEAP_HOLES, *catalog.COSTLY_HOLES)))
        for entry in self._sample_entries(key, count, self.store.solver_labels):
            known = self.store.templates.get(get_id(entry))
            templates = [known.program, *holes] if known and known.program else holes
            yield Attempt(entry, beam=[(template, 0) for template in templates])

    def _predict_beams(self, key: str, count: int, config: GenerateConfig) -> Iterator[Attempt]:
        """Yield `count` unsolved sequences with the model's templates."""
        sample = self._sample_entries(key, count, self.store.solved_ids)
        for entries in itertools.batched(sample, _BEAM_BATCH_SIZE, strict=False):
            beams = inference.predict_templates([e.terms for e in entries], config, self.device)
            for entry, beam in zip(entries, beams, strict=True):
                yield Attempt(entry, beam=beam)

    def _write_corpus(self, directory: Path) -> None:
        pairs = (
            corpus.Pair(
                get_id(entry), entry.terms[: labels.CHECKED_TERM_COUNT], each.program, each.formula
            )
            for entry in self.entries
            for each in self.store.iter_solutions(get_id(entry))
            if each.program
        )
        rows = self._collect_rows()
        summary = corpus.BuildSummary(
            training_count=len(self.dataset.training),
            reserved_count=len(self.dataset.reserved),
            excluded_count=self.dataset.excluded_count,
            mined_count=len(self.store.shortest),
            program_count=len(rows),
            seed=self.config.seed,
        )
        directory.mkdir(parents=True, exist_ok=True)
        corpus.write_corpus(directory, pairs, rows, self.dataset.reserved, summary)

    def _has_requested_architecture(self, model_directory: Path) -> bool:
        """Return whether each size that the options give is that of the model there."""
        actual = inference.load_sequence_model(model_directory).architecture
        return (
            self.training.width in (None, actual.width)
            and self.training.layers in (None, actual.encoder_layers)
            and self.training.decoder_layers in (None, actual.decoder_layers)
        )

    def _train_model(self, number: int) -> Progress:
        """Train the model of round `number` from the previous one, or resume that."""
        model_directory = self._get_model_directory(number)
        if progress := read_finished_progress(model_directory):
            return progress
        corpus_directory = self._get_round_directory(number) / "corpus"
        if not (corpus_directory / METADATA_FILE).exists():
            self._write_corpus(corpus_directory)
        previous = self._get_model_directory(number - 1)
        start = str(previous) if self._has_requested_architecture(previous) else None
        model_directory.mkdir(exist_ok=True)
        return train_sequence_model(
            corpus_directory,
            self.config.fresh_fraction,
            replace(self.training, start=start, seed=self.config.seed + number, validations=1),
            model_directory,
            lambda progress: self.report(
                f"round {number}, training: {progress.budget_fraction:.0%}, "
                f"loss {progress.loss:.3f}"
            ),
        )
