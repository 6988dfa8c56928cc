"""`conjecture generate` for statements: propose analogues, check each, and rank them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, starmap
from pathlib import Path

from conjecture.errors import InputError
from conjecture.files import is_file_argument
from conjecture.parallel import SERIAL, Batch, ExecutionConfig
from conjecture.statements.checker import Checker
from conjecture.statements.claims import Claim, parse_claims, read_claims
from conjecture.statements.config import Effort
from conjecture.statements.conjecturing.config import ConjectureConfig, is_library_source
from conjecture.statements.conjecturing.interest import InterestScorer
from conjecture.statements.conjecturing.model_directory import (
    compute_model_digest,
    find_model_directory,
)
from conjecture.statements.conjecturing.proposer import Proposer
from conjecture.statements.conjecturing.results import FORMAT, Conjecture, StatementResult
from conjecture.statements.conjecturing.search import Candidate, ConjectureSearch
from conjecture.statements.edits.formatting import describe_edit
from conjecture.statements.edits.prefix_form import PrefixForm
from conjecture.statements.exploration.explorer import Explorer
from conjecture.statements.handle import LIBRARY_CACHE_SIZE, LibraryHandle
from conjecture.statements.judgement import Verdict
from conjecture.statements.syntax.export import format_tptp_formula
from conjecture.statements.types.typecheck import IllTypedError
from conjecture.statements.verification import get_cached_checker
from conjecture.terms import Term

VERDICT_ORDER = (Verdict.PROVED, Verdict.OPEN, Verdict.KNOWN, Verdict.TRIVIAL, Verdict.REFUTED)
MAX_PROMPT_TOKENS = 2000

Prompt = tuple[str | None, Term | IllTypedError]  # a name, and the formula or its type error


class Conjecturer:
    def __init__(self, checker: Checker, config: ConjectureConfig) -> None:
        self.checker = checker
        self.config = config
        self.proposer = Proposer(checker.typer, config, checker.allowed_mask)
        self.explorer = Explorer(checker)
        self.interest_scorer = InterestScorer(self.proposer.analogies.usage)

    def _build_conjecture(self, candidate: Candidate) -> Conjecture:
        proposal, judgement = candidate.proposal, candidate.judgement
        assert judgement is not None
        form = PrefixForm.from_formula(proposal.formula)
        interest = self.interest_scorer.score_conjecture(
            form, proposal.rank, len(judgement.premises)
        )
        description = describe_edit(proposal.edit, self.checker.library)
        return Conjecture(
            statement=self.checker.language.show(proposal.formula),
            tptp=format_tptp_formula(proposal.formula, self.checker.library),
            verdict=judgement.verdict,
            evidence=judgement.evidence,
            premises=judgement.premises,
            counterexample=judgement.counterexample,
            source=proposal.proposer.value,
            analogy=", ".join(filter(None, [description, proposal.note])),
            interest=round(interest * proposal.relevance, 3),
            tested_cases=candidate.passed_case_count,
        )

    def _select_conjectures(self, search: ConjectureSearch) -> list[Conjecture]:
        """Return up to `beam` proved or open conjectures, then up to `beam` other ones."""
        new = [*search.list_by_verdict(Verdict.PROVED), *search.list_shown_open()]
        others = [x for verdict in VERDICT_ORDER[2:] for x in search.list_by_verdict(verdict)]
        shown = [*new, *others[: self.config.beam]]
        return sorted(map(self._build_conjecture, shown), key=get_sort_key)

    def answer_prompt(self, name: str | None, prompt: Term | IllTypedError) -> StatementResult:
        *_, result = self.stream_results(name, prompt)
        return result

    def stream_results(
        self, name: str | None, prompt: Term | IllTypedError
    ) -> Iterator[StatementResult]:
        """Yield a partial result whenever the proved conjectures change, then the final one."""
        if isinstance(prompt, IllTypedError):
            yield StatementResult(name, None, [], f"the statement is ill-typed: {prompt}")
            return
        text = self.checker.language.show(prompt)
        if len(PrefixForm.from_formula(prompt).tokens) > MAX_PROMPT_TOKENS:
            yield StatementResult(name, text, [], f"it has over {MAX_PROMPT_TOKENS:,} symbols")
            return
        search = ConjectureSearch(self.checker, self.proposer, self.config, prompt, self.explorer)
        judgement = search.prompt_judgement
        result = StatementResult(
            name, text, [], None, judgement.verdict, judgement.evidence, judgement.premises
        )
        shown: dict[Candidate, Conjecture] | None = None
        for _ in search.iterate_steps():
            proved = search.list_by_verdict(Verdict.PROVED)
            if shown is None or proved != list(shown):
                shown = {x: (shown or {}).get(x) or self._build_conjecture(x) for x in proved}
                yield replace(result, candidates=list(shown.values()), is_partial=True)
        conjectures = self._select_conjectures(search)
        reason = "none was checked within --time-limit"
        if not search.is_out_of_time():
            reason = "no edit of it is well typed and new"
        yield replace(result, candidates=conjectures, reason=None if conjectures else reason)


def get_sort_key(conjecture: Conjecture) -> tuple[int, bool, float]:
    """Order by verdict, then tested open conjectures before untested ones, then by interest."""
    is_untested = conjecture.verdict == Verdict.OPEN and not conjecture.tested_cases
    return VERDICT_ORDER.index(Verdict(conjecture.verdict)), is_untested, -conjecture.interest


def _convert_claims(claims: Sequence[Claim]) -> Iterable[Prompt]:
    if len(claims) == 1 and isinstance(claims[0].formula, IllTypedError):
        raise InputError(f"the statement is ill-typed: {claims[0].formula}. Fix its types.")
    return ((claim.id, claim.formula) for claim in claims)


def _read_prompts(
    source: str | Path, library: str | Path | None
) -> tuple[LibraryHandle, Iterable[Prompt]]:
    """`source` is a library, the name of a theorem or article of `library`, or statements."""
    if is_library_source(source) or str(source) == str(library):
        if library is not None and Path(library).resolve() != Path(source).resolve():
            raise InputError(f"`{source}` is a library itself. Omit --library.")
        handle = LibraryHandle.load(source)
        return handle, (
            (x.name, x.formula) for x in handle.get_library().facts if x.kind == "theorem"
        )
    if isinstance(source, str) and source.isidentifier() and not is_file_argument(source):
        handle = LibraryHandle.load(library)
        loaded = handle.get_library()
        if source in loaded.tables.fact_indices:
            return handle, [(source, loaded.get_fact(source).formula)]
        article = source.lower()
        if prompts := [(x.name, x.formula) for x in loaded.theorems() if x.article == article]:
            return handle, prompts
    handle, claims = read_claims(source, library)
    return handle, _convert_claims(claims)


@dataclass(frozen=True)
class _GenerationJob:
    """Everything that the results depend on. It is sent to workers and keys their cache."""

    handle: LibraryHandle
    config: ConjectureConfig
    effort: Effort
    model_digest: str | None

    def __call__(self, prompts: Sequence[Prompt]) -> list[StatementResult]:
        return [_get_conjecturer(self).answer_prompt(*prompt) for prompt in prompts]


@lru_cache(LIBRARY_CACHE_SIZE)
def _get_conjecturer(job: _GenerationJob) -> Conjecturer:
    return Conjecturer(get_cached_checker(job.handle, job.effort), job.config)


def _build_failure_result(prompt: Prompt, cause: str) -> StatementResult:
    return StatementResult(prompt[0], None, [], f"the work on this statement failed: {cause}")


def _serialize_prompt(prompt: Prompt) -> str:
    """Return the text of `prompt` in the `run` digest of `--out`, as format 1 fixes it."""
    name, formula = prompt
    if isinstance(formula, IllTypedError):
        return f"({name!r}, IllTyped({str(formula)!r}))"
    return f"({name!r}, {formula!r})"


def _create_job(handle: LibraryHandle, config: ConjectureConfig, effort: Effort) -> _GenerationJob:
    directory = find_model_directory(config, handle.get_library())
    model_digest = compute_model_digest(directory) if directory else None
    worker_config = replace(config, model=config.model and config.model.absolute())
    return _GenerationJob(handle, worker_config, effort, model_digest)


def _answer_prompts(
    handle: LibraryHandle,
    prompts: Iterable[Prompt],
    config: ConjectureConfig,
    effort: Effort,
    execution: ExecutionConfig,
) -> Iterator[StatementResult]:
    job = _create_job(handle, config, effort)
    settings = config.to_run_settings(job.model_digest) | effort.serialize_settings()
    settings["library"] = handle.digest
    batch = Batch(job, _build_failure_result, 1, settings, FORMAT, _serialize_prompt)
    return batch.run_items(prompts, execution)


def generate_statements(
    source: str | Path,
    library: str | Path | None,
    config: ConjectureConfig,
    effort: Effort,
    execution: ExecutionConfig = SERIAL,
) -> Iterator[StatementResult]:
    """Yield one result for each prompt in `source`, in order, as soon as it is ready."""
    handle, prompts = _read_prompts(source, library)
    return _answer_prompts(handle, prompts, config, effort, execution)


def generate_from_text(
    text: str,
    library: str | Path | None,
    config: ConjectureConfig,
    effort: Effort,
    include_partial: bool = False,
) -> Iterator[StatementResult]:
    """Like `generate_statements`, but the untrusted `text` is never read as a path or a name.

    If `include_partial`, partial results precede the final one of each prompt. The library and its
    model stay loaded for the next call. Calls in one process must not overlap.
    """
    handle, claims = parse_claims(text, library)
    prompts = _convert_claims(claims)
    conjecturer = _get_conjecturer(_create_job(handle, config, effort))
    results = chain.from_iterable(starmap(conjecturer.stream_results, prompts))
    return (result for result in results if include_partial or not result.is_partial)
