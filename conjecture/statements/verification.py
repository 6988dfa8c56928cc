"""`conjecture verify` for statements: from the user's text or file to verdicts."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from conjecture.errors import InputError
from conjecture.files import is_file_argument, write_text
from conjecture.markup import escape_text, format_code
from conjecture.outputs import check_replaceable
from conjecture.parallel import SERIAL, Batch, ExecutionConfig
from conjecture.statements.checker import Checker
from conjecture.statements.claims import (
    Claim,
    ClaimOrigin,
    parse_claims,
    read_claims,
    serialize_claim,
)
from conjecture.statements.config import DEFAULT_PREMISE_COUNT, DEFAULT_TIMEOUT, Effort
from conjecture.statements.core import logic
from conjecture.statements.core.index import build_index
from conjecture.statements.core.library import Fact
from conjecture.statements.handle import LIBRARY_CACHE_SIZE, LibraryHandle
from conjecture.statements.judgement import Judgement, SzsStatus, Verdict
from conjecture.statements.provers.models.tables import ModelTables
from conjecture.statements.syntax.export import format_tptp_formula, format_tptp_problem
from conjecture.statements.types.typecheck import IllTypedError

FORMAT_VERSION = 1  # of the verdicts in a file of results

type Job = tuple[Claim, Path | None]  # a claim, and the path to which its problem is exported


@dataclass(frozen=True)
class Satisfiability:
    """Whether the formulas of a TPTP problem without a conjecture have a common model."""

    status: SzsStatus
    evidence: str
    premises: Sequence[str] = ()  # the formulas that contradict each other
    model: ModelTables | None = None

    def to_json(self) -> dict[str, Any]:
        return {
            "status": str(self.status),
            "evidence": self.evidence,
            "premises": list(self.premises),
            "model": self.model and self.model.to_json(),
        }


@dataclass(frozen=True)
class StatementVerdict:
    id: str | None  # its label or TPTP name, or else its file and line
    statement: str  # as it was parsed, with every type written out
    verdict: Verdict
    evidence: str
    premises: Sequence[str] = ()
    counterexample: Mapping[str, str] = field(default_factory=dict)
    tptp: str | None = None
    exported: str | None = None  # the path of its TPTP problem
    model: ModelTables | None = None  # a finite model of the library in which it is false
    szs_status: SzsStatus | None = None  # of its TPTP problem
    satisfiability: Satisfiability | None = None  # of its TPTP problem, if that has no conjecture

    def _repr_markdown_(self) -> str:
        return f"**{self.verdict}** {format_code(self.statement)}<br>{escape_text(self.evidence)}"

    def to_json(self) -> dict[str, Any]:
        """Return the JSON object of this verdict. Format 1 fixes the keys."""
        return {
            "id": self.id,
            "statement": self.statement,
            "verdict": str(self.verdict),
            "evidence": self.evidence,
            "premises": list(self.premises),
            "counterexample": dict(self.counterexample),
            "tptp": self.tptp,
            "exported": self.exported,
            "model": self.model and self.model.to_json(),
            "szs_status": self.szs_status and str(self.szs_status),
            "satisfiability": self.satisfiability and self.satisfiability.to_json(),
        }


def verify_statements(
    source: str | Path,
    *,
    library: str | Path | None = None,
    premises: int = DEFAULT_PREMISE_COUNT,
    timeout: float = DEFAULT_TIMEOUT,
    export: Path | None = None,
    execution: ExecutionConfig = SERIAL,
) -> Iterator[StatementVerdict]:
    """Check the statements in `source`: their text, the path of a file, or `-` for stdin.

    The whole input is read first, so an InputError in it is raised before any verdict. `export` is
    a directory for each statement's TPTP problem, or a `.p` file if there is one statement.
    """
    effort = Effort(premises, timeout)
    handle, claims = read_claims(source, library)
    export_paths = _resolve_export_paths(export, claims, [source, library])
    batch = _make_batch(handle, effort, claims)
    return batch.run_items(zip(claims, export_paths, strict=True), execution)


def verify_text(
    text: str, library: str | Path | None, effort: Effort
) -> Iterator[StatementVerdict]:
    """Check the statements in untrusted `text`, which is never treated as a path.

    `library` stays loaded for the next call. Calls must not overlap within one process.
    """
    handle, claims = parse_claims(text, library)
    return _make_batch(handle, effort, claims).run_items(
        ((claim, None) for claim in claims), SERIAL
    )


@lru_cache(LIBRARY_CACHE_SIZE)
def get_cached_checker(handle: LibraryHandle, effort: Effort) -> Checker:
    return Checker(handle.get_library(), effort)


def check_satisfiability(
    handle: LibraryHandle, effort: Effort, claims: Sequence[Claim]
) -> Satisfiability:
    """Search for a contradiction in, or a model of, the library and all of `claims` together."""
    library = handle.get_library().copy()
    for claim in claims:
        if isinstance(claim.formula, IllTypedError):
            return Satisfiability(SzsStatus.TYPE_ERROR, str(claim.formula))
        formula = logic.renumber_variables(claim.formula)
        library.add_fact(Fact(claim.id or "", "theorem", "", formula))
    library.tables.is_trusted = False
    build_index(library)
    judgement = Checker(library, effort).run_provers(logic.FALSE)
    status = judgement.satisfiability
    premises = sorted(judgement.premises, key=library.tables.fact_indices.__getitem__)
    evidence = {
        SzsStatus.UNSATISFIABLE: f"a contradiction follows from {', '.join(premises)}",
        SzsStatus.SATISFIABLE: "all the formulas hold in one model",
    }.get(status, judgement.evidence)
    return Satisfiability(status, evidence, premises, judgement.model)


def _make_batch(
    handle: LibraryHandle, effort: Effort, claims: Sequence[Claim]
) -> Batch[Job, StatementVerdict]:
    # In a typed library, a file of axioms is only a list of statements to verify.
    is_axiom_set = (
        claims[0].origin == ClaimOrigin.AXIOM and not handle.get_library().tables.is_typed
    )
    satisfiability = check_satisfiability(handle, effort, claims) if is_axiom_set else None
    return Batch(
        process_chunk=partial(_verify_chunk, handle, effort, satisfiability),
        make_failure=_make_failure,
        chunk_size=1,
        settings={"library": handle.digest, **effort.serialize_settings()},
        format_version=FORMAT_VERSION,
        serialize_item=_serialize_job,
    )


def _serialize_job(job: Job) -> str:
    claim, export_path = job
    return f"({serialize_claim(claim)}, {export_path!r})"


def _verify_chunk(
    handle: LibraryHandle,
    effort: Effort,
    satisfiability: Satisfiability | None,
    jobs: Sequence[Job],
) -> list[StatementVerdict]:
    verdicts = [_verify_claim(get_cached_checker(handle, effort), *job) for job in jobs]
    if not satisfiability:
        return verdicts
    status = satisfiability.status
    return [replace(x, szs_status=status, satisfiability=satisfiability) for x in verdicts]


def _get_szs_status(claim: Claim, judgement: Judgement) -> SzsStatus | None:
    if claim.origin == ClaimOrigin.NEGATED_CONJECTURE:
        return judgement.satisfiability
    return None if claim.origin == ClaimOrigin.STATEMENT else judgement.szs_status


def _make_unchecked_verdict(claim: Claim, verdict: Verdict, evidence: str) -> StatementVerdict:
    """Return a verdict that quotes the source text of `claim`, not its formatted formula."""
    return StatementVerdict(claim.id, " ".join(claim.source.text.split()), verdict, evidence)


def _make_failure(job: Job, cause: str) -> StatementVerdict:
    # `journal.is_failure` recognises this wording, and retries the statement on resuming.
    evidence = f"the work on this statement failed: {cause}"
    return _make_unchecked_verdict(job[0], Verdict.OPEN, evidence)


def _verify_claim(checker: Checker, claim: Claim, export_path: Path | None) -> StatementVerdict:
    formula = claim.formula
    if isinstance(formula, IllTypedError):
        verdict = _make_unchecked_verdict(claim, Verdict.ILL_TYPED, str(formula))
        status = _get_szs_status(claim, Judgement(verdict.verdict, verdict.evidence))
        return replace(verdict, szs_status=status)
    if export_path:
        try:
            _export_problem(export_path, format_tptp_problem(checker.build_problem(formula)))
        except OSError as error:
            raise InputError(
                f"{export_path}: {error.strerror}. Set export to a writable directory."
            ) from None
    statement = checker.language.show(formula)
    judgement = checker.check(formula)
    return StatementVerdict(
        id=claim.id,
        statement=statement,
        verdict=judgement.verdict,
        evidence=judgement.evidence,
        premises=judgement.premises,
        counterexample=judgement.counterexample,
        tptp=format_tptp_formula(formula, checker.library),
        exported=str(export_path) if export_path else None,
        model=judgement.model,
        szs_status=_get_szs_status(claim, judgement),
    )


def _export_problem(path: Path, problem_text: str) -> None:
    """Write `problem_text`, replacing only a problem with the same goal and no other formula."""
    lines = problem_text.splitlines()

    def is_same_problem(existing_path: Path) -> bool:
        existing_lines = existing_path.read_text("utf-8", errors="replace").splitlines()
        return existing_lines[-1] == lines[-1] and set(existing_lines) <= set(lines)

    check_replaceable(path, is_same_problem)
    write_text(path, problem_text)


def _resolve_export_paths(
    export: Path | None, claims: Sequence[Claim], inputs: Sequence[str | Path | None]
) -> list[Path | None]:
    """Return the path of each claim's problem. None of them may be one of the `inputs`."""
    if export is None:
        return [None] * len(claims)
    if export.suffix.lower() not in (".p", ".tptp"):
        paths = [export / name for name in _make_export_names(claims)]
    elif len(claims) == 1:
        paths = [export]
    else:
        raise InputError(
            f"{export}: one file cannot hold {len(claims)} problems. Set export to a directory."
        )
    input_paths = {Path(name).resolve() for name in inputs if name and is_file_argument(str(name))}
    input_paths.update(Path(claim.source.file).resolve() for claim in claims)
    for path in paths:
        if path.resolve() in input_paths:
            raise InputError(
                f"{path}: exporting would overwrite the input. Set export to another path."
            )
    return [path.absolute() for path in paths]  # a worker may have another working directory


def _make_export_names(claims: Sequence[Claim]) -> list[str]:
    """Return a file name for each claim. All are numbered if two would differ only in case."""
    stems = [re.sub(r"\W+", "_", (claim.id or "statement").split("/")[-1])[:80] for claim in claims]
    if len({stem.lower() for stem in stems}) == len(stems):
        return [f"{stem}.p" for stem in stems]
    return [f"{number}_{stem}.p" for number, stem in enumerate(stems, 1)]
