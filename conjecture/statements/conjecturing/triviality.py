"""Triviality: a conjecture is trivial if one known statement gives it in a step or two.

A *step* is the use of a theorem or a definition; typing rules and properties such as commutativity
are free. A proof is trivial if it has at most two steps, with the prompt counted as a theorem. So
`A c= B` is trivial beside the prompt `A = B`.
"""

from collections.abc import Iterator, Sequence

from conjecture.statements.checker import Checker, Judgement, Verdict
from conjecture.statements.conjecturing.quick_prover import Proof, QuickProver
from conjecture.statements.conjecturing.variants import build_statement
from conjecture.statements.core import logic
from conjecture.statements.core.clausal_form import split_clauses
from conjecture.statements.edits.prefix_form import PrefixForm
from conjecture.statements.proof_search import make_vacuity_claim
from conjecture.terms import Term

MAX_TRIVIAL_STEPS = 2
MAX_MINIMIZED_STEPS = 6  # a longer proof is not searched for redundant steps
STEP_KINDS = ("theorem", "definition")
_ENCODING_PREDICATES = ("=", "r2_hidden")


def denies_equality_or_membership(formula: Term) -> bool:
    """Return whether `formula` concludes `a <> b` or `not a in b`.

    Where evaluation alone proves that, it only compares encodings as sets, as in `[x, y] <> 1`.
    """
    _, literals = logic.split_negation(formula)
    return bool(literals) and literals[-1].head in _ENCODING_PREDICATES


def _get_conclusion_template(formula: Term) -> str:
    form = PrefixForm.from_formula(formula)
    return form.get_template(max(form.get_argument_starts(0), default=0))


class TrivialityJudge:
    """Judges conjectures relative to `prompt` and to the library of `checker`."""

    def __init__(self, checker: Checker, prover: QuickProver, prompt: Term) -> None:
        self.checker = checker
        self.prover = prover
        self.library = checker.library
        self.prompt = prompt

    def _iter_strengthenings(self, formula: Term) -> Iterator[Term]:
        """Yield `formula`, then its form with `=` for a reflexive relation in its conclusion."""
        yield formula
        binders, literals = logic.split_negation(formula)
        conclusion = logic.negate(literals[-1]) if literals else logic.TRUE
        if f"reflexivity_{conclusion.head}" in self.library.tables.fact_indices:
            equation = Term("=", conclusion.args[-2:])
            yield build_statement(binders, [*literals[:-1], logic.negate(equation)])

    def _split_conclusions(self, formula: Term) -> list[Term]:
        clauses = split_clauses(formula)
        if len(clauses) == 1:
            return [formula]
        return [build_statement(clause.binders, clause.literals) for clause in clauses]

    def is_weakening(self, formula: Term, general: Term) -> bool:
        """Return whether `formula` is an instance of `general`, or weakens an instance's `=`."""
        subsumer = self.checker.subsumer
        return any(subsumer.subsumes(general, x) for x in self._iter_strengthenings(formula))

    def repeats_conclusion(self, formula: Term, other: Term) -> bool:
        """Return whether `formula` concludes what `other` does, and does not generalize it."""
        is_same = _get_conclusion_template(formula) == _get_conclusion_template(other)
        return is_same and not self.checker.subsumer.subsumes(formula, other)

    def check_syntactically(self, formula: Term) -> Judgement | None:
        """Return a KNOWN or TRIVIAL judgement if facts subsume all conclusions, or else None."""
        if judgement := self.checker.check_known_or_trivial(formula):
            return judgement
        premises: list[str] = []
        for part in self._split_conclusions(formula):
            stronger = (x for x in self._iter_strengthenings(part) if x is not formula)
            judgements = map(self.checker.check_known_or_trivial, stronger)
            if (judgement := next(filter(None, judgements), None)) is None:
                return None
            premises += judgement.premises
        premises = list(dict.fromkeys(premises))
        sources = ", ".join(premises) or "logic and types"
        return Judgement(Verdict.TRIVIAL, f"it follows in one step from {sources}", premises)

    def _list_steps(self, premises: Sequence[int]) -> list[int]:
        return [x for x in premises if self.library.tables.fact_kinds[x] in STEP_KINDS]

    def _is_short_proof(self, proof: Proof) -> bool:
        return len(self._list_steps(proof.premises)) <= MAX_TRIVIAL_STEPS

    def minimize_proof(self, formula: Term, proof: Proof, ranking: Sequence[int]) -> Proof:
        """Return `proof` or a shorter one from `ranking`, without the steps that it can omit."""
        if not self._is_short_proof(proof) and (
            other := self.prover.find_other_proof(formula, ranking)
        ):
            proof = min(proof, other, key=lambda x: len(self._list_steps(x.premises)))
        if not self._is_short_proof(proof):
            proof = self.prover.replay(formula, proof.premises) or proof
        steps = self._list_steps(proof.premises)
        for step in steps if len(steps) <= MAX_MINIMIZED_STEPS else ():
            if step in proof.premises and not self._is_short_proof(proof):
                other_premises = [x for x in proof.premises if x != step]
                proof = self.prover.replay(formula, other_premises) or proof
        return proof

    def is_trivial_proof(self, formula: Term, proof: Proof) -> bool:
        """Return whether each conclusion of `formula` follows trivially from `proof`'s premises."""
        if self._is_short_proof(proof):
            return True
        parts = self._split_conclusions(formula)
        if len(parts) == 1:
            return False
        part_proofs = (self.prover.replay(part, proof.premises) for part in parts)
        return all(x is not None and self._is_short_proof(x) for x in part_proofs)

    def is_vacuous(self, formula: Term, proof: Proof) -> bool:
        """Return whether the premises of `proof` refute the hypotheses of `formula`."""
        has_hypotheses = len(logic.split_negation(formula)[1]) > 1
        claim = make_vacuity_claim(formula)
        return has_hypotheses and self.prover.replay(claim, proof.premises) is not None

    def follows_from_prompt(self, formula: Term, ranking: Sequence[int]) -> bool:
        """Return whether the prompt and at most one step among the first of `ranking` prove it."""
        kinds = self.library.tables.fact_kinds
        free_facts = [x for x in ranking[:96] if kinds[x] not in STEP_KINDS]
        definitions = [x for x in ranking[:32] if kinds[x] == "definition"][:4]
        theorems = [x for x in ranking[:32] if kinds[x] == "theorem"][:6]
        subsumes = self.checker.subsumer.subsumes
        theorems = [x for x in theorems if not subsumes(self.library.facts[x].formula, self.prompt)]
        proof = self.prover.replay(formula, [*free_facts, *definitions, *theorems], self.prompt)
        return proof is not None and len(self._list_steps(proof.premises)) < MAX_TRIVIAL_STEPS
