"""`conjecture evaluate` for a statement model: edit accuracy, BLEU and self-BLEU."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from conjecture.errors import InputError
from conjecture.model.beam import beam_search
from conjecture.model.config import MAX_BEAM, check_range
from conjecture.statements.conjecturing import bleu
from conjecture.statements.conjecturing.features import compute_token_mask
from conjecture.statements.conjecturing.inference import ModelProposer
from conjecture.statements.conjecturing.shortlist import build_shortlist
from conjecture.statements.conjecturing.task import StatementTask
from conjecture.statements.edits.analogies import Analogies
from conjecture.statements.edits.analogy_file import ANALOGIES_FILE, read_analogies
from conjecture.statements.edits.corpus import TRAINING_SPLIT, Statement, read_statements
from conjecture.statements.edits.edit import Edit, apply_edit
from conjecture.statements.edits.prefix_form import PrefixForm
from conjecture.statements.edits.retyping import enumerate_typings

BLEU_SAMPLE_SIZE = 300
OVERSAMPLING = 5  # edits for each proposal that is scored, since many repeat a theorem


@dataclass(frozen=True)
class Accuracy:
    """The BLEU scores are None if the corpus has no statements held out at random."""

    examples: int
    accuracy: float  # of the top hypothesis
    beam_accuracy: float
    majority_baseline: float  # the accuracy of always selecting the first shortlist item
    bleu: float | None = None
    self_bleu: float | None = None
    copy_bleu: float | None = None  # the BLEU of the unchanged prompts

    def to_json(self) -> dict[str, Any]:
        return {
            "examples": self.examples,
            "accuracy": self.accuracy,
            "beam_accuracy": self.beam_accuracy,
            "majority_baseline": self.majority_baseline,
            "bleu": self.bleu,
            "self_bleu": self.self_bleu,
            "copy_bleu": self.copy_bleu,
        }


def _format_form(form: PrefixForm) -> str:
    return " ".join(form.tokens)


def _list_new_statements(
    prompt: PrefixForm, edits: Iterable[Edit], analogies: Analogies, known: set[str]
) -> list[str]:
    """Return the distinct results of `edits` that are not in `known`.

    They are not type-checked, because a corpus does not contain its library.
    """
    texts: dict[str, None] = {}
    for edit in edits:
        formula = next(enumerate_typings(apply_edit(edit, prompt), prompt, analogies), None)
        if formula and (text := _format_form(PrefixForm.from_formula(formula))) not in known:
            texts[text] = None
            if len(texts) == bleu.PROPOSALS_PER_PROMPT:
                break
    return list(texts)


def _propose_texts(
    proposer: ModelProposer, prompts: Sequence[PrefixForm], statements: Sequence[Statement]
) -> list[list[str]]:
    if not prompts:
        return []
    known = {_format_form(x.form) for x in statements if x.split == TRAINING_SPLIT}
    shortlists = [build_shortlist(prompt, proposer.analogies) for prompt in prompts]
    beam = OVERSAMPLING * bleu.PROPOSALS_PER_PROMPT
    edit_lists = proposer.propose_edits(prompts, shortlists, beam)
    return [
        _list_new_statements(prompt, edits, proposer.analogies, known)
        for prompt, edits in zip(prompts, edit_lists, strict=True)
    ]


def evaluate_model(
    model_directory: Path,
    corpus_directory: Path | None,
    beam: int,
    limit: int | None,
    report: Callable[[str], None],
) -> Accuracy:
    """Score the model on the corpus: accuracy on validation examples, BLEU on held-out theorems.

    `limit` caps the size of both samples.
    """
    check_range("beam", beam, 1, MAX_BEAM)
    if corpus_directory is None:
        raise InputError(
            f"{model_directory} is a model of statements. Give its corpus directory after it."
        )
    proposer = ModelProposer(model_directory, read_analogies(model_directory / ANALOGIES_FILE))
    task = StatementTask(corpus_directory, report)
    if not (total := len(task.validation_examples)):
        raise InputError(
            f"{corpus_directory}: the corpus has too few pairs for a validation set. Add theorems."
        )
    count = min(limit or total, total)
    examples = [task.validation_examples[index * total // count] for index in range(count)]
    beams = beam_search(proposer.model, [x.source for x in examples], compute_token_mask, beam)
    decoded = list(zip(examples, beams, strict=True))

    report("computing BLEU")
    statements = read_statements(corpus_directory)
    pairs = bleu.sample_test_pairs(statements, min(limit or BLEU_SAMPLE_SIZE, BLEU_SAMPLE_SIZE))
    prompts = [prompt.form for prompt, _ in pairs]
    references = [_format_form(reference.form) for _, reference in pairs]
    proposal_lists = _propose_texts(proposer, prompts, statements)
    return Accuracy(
        examples=count,
        accuracy=fmean(task.is_correct(example, hypotheses[:1]) for example, hypotheses in decoded),
        beam_accuracy=fmean(
            task.is_correct(example, hypotheses) for example, hypotheses in decoded
        ),
        majority_baseline=fmean(list(example.target) == [1] for example in examples),
        bleu=bleu.compute_bleu(proposal_lists, references),
        self_bleu=bleu.compute_self_bleu(proposal_lists),
        copy_bleu=bleu.compute_bleu([[_format_form(prompt)] for prompt in prompts], references),
    )
