"""The verdict ranker: a multinomial logistic regression that predicts a proposal's verdict.

It orders the proposals that evaluation did not refute, so that the provers' time goes to those most
likely to be proved and not trivial. No feature names a symbol, so it serves any library.
"""

import json
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from conjecture.errors import InputError
from conjecture.files import check_format_version, write_atomically
from conjecture.statements.conjecturing.proposal import Proposal
from conjecture.statements.conjecturing.shortlist import build_item
from conjecture.statements.core import logic
from conjecture.statements.edits.analogies import Analogies
from conjecture.statements.edits.candidates import EditCandidate, Origin
from conjecture.statements.edits.edit import find_sites, get_added_symbols, get_edit_size
from conjecture.statements.edits.prefix_form import PrefixForm, encode_token, is_symbol, is_type
from conjecture.terms import Term

FORMAT = 1
RANKER_PATH = Path(__file__).parents[2] / "weights" / "verdict_ranker.json"

_RARE_THEOREM_COUNT = 100  # a symbol in fewer theorems usually takes a step of a proof

Features = Mapping[str, float]


def _count_repeated_arguments(form: PrefixForm) -> int:
    """Count the subterms of the body whose last two arguments are equal, as in `x - x`."""
    arguments = (form.get_argument_starts(start)[-2:] for start in range(form.ends[0]))
    return sum(len(x) == 2 and form.get_subterm(x[0]) == form.get_subterm(x[1]) for x in arguments)


def _extract_edit_features(proposal: Proposal, analogies: Analogies) -> Features:
    edit, original = proposal.edit, proposal.original
    item = build_item(EditCandidate(edit, Origin.MINED, 1), original, analogies)
    conclusion_start = max(original.get_argument_starts(0), default=0)
    sites = [site for step in edit for site in find_sites(step, original)]
    edits_hypotheses = any(site < conclusion_start for site in sites)
    edits_conclusion = any(conclusion_start <= site < original.ends[0] for site in sites)
    edits_types = any(site >= original.ends[0] for site in sites)
    added = get_added_symbols(edit)
    added_count = min((analogies.usage.theorem_counts.get(x, 0) for x in added), default=0)
    return {
        "edit size": math.log(get_edit_size(edit) + 1),
        "step count": len(edit),
        "site count": math.log1p(len(sites)),
        "edits one occurrence": any(step.occurrence for step in edit),
        "edits a subterm": any(
            " " in x.pattern and not is_type(x.pattern.split()[0]) for x in edit
        ),
        "edits hypotheses": edits_hypotheses,
        "edits conclusion": edits_conclusion,
        "edits types": edits_types,
        "edits both sides": edits_conclusion and (edits_hypotheses or edits_types),
        "edits equality": any(step.pattern == "=/2" for step in edit),
        "adds no symbol": not added,
        "added symbol frequency": math.log1p(added_count) / 4,
        "incompatible symbols": min(item.incompatible_count, 3),
        "new seen edges": min(item.seen_edge_count, 4) / 2,
        "has seen symbol set": item.has_seen_symbol_set,
        "merges symbols": item.merged_count > 0,
    }


def _extract_shape_features(formula: Term, form: PrefixForm, analogies: Analogies) -> Features:
    """Return features of how `formula`, whose prefix form is `form`, uses variables and symbols."""
    _, literals = logic.split_negation(formula)
    conclusion = logic.negate(literals[-1]) if literals else logic.TRUE
    atom = logic.get_atom(conclusion)
    sides = [set(logic.iter_free_variables(x)) for x in atom.args[-2:]]
    assumed = {name for x in literals[:-1] for name in logic.iter_free_variables(x)}
    occurrences = Counter(form.get_subterm(0))
    usage = analogies.usage
    rare_count = sum(
        usage.theorem_counts.get(x, 0) < _RARE_THEOREM_COUNT for x in filter(is_symbol, occurrences)
    )
    unseen_edges = form.symbol_edges - usage.symbol_edges
    unseen_type_count = sum(is_type(child.split()[0]) for _, child in unseen_edges)
    declaration = analogies.signature.get(encode_token(atom.head, len(atom.args)))
    return {
        "has single-use variable": any(occurrences[x] == 1 for x in form.type_starts),
        "has one-sided variable": len(sides) == 2 and bool((sides[0] ^ sides[1]) - assumed),
        "assumes an equation": any(x.head == "=" for x in literals[:-1]),
        "assumes a variable's value": any(
            x.head == "=" and any(map(logic.is_variable, x.args)) for x in literals[:-1]
        ),
        "concludes adjective": declaration is not None and declaration.kind == "adjective",
        "concludes about a variable": any(map(logic.is_variable, atom.args)),
        "conclusion depth": math.log(min(conclusion.compute_depth(), 8)) - 1,
        "rare symbol count": math.log1p(rare_count),
        "has numeral": any(map(logic.is_numeral, logic.collect_symbols(conclusion))),
        "unseen type edges": min(unseen_type_count, 2) / 2,
        "unseen symbol edges": min(len(unseen_edges) - unseen_type_count, 2) / 2,
        "has no unseen edge": not unseen_edges,
        "concludes equation": conclusion.head == "=",
        "concludes negation": conclusion.head == "not",
        "concludes conjunction": conclusion.head in ("and", "iff"),
    }


def extract_features(proposal: Proposal, passed_case_count: int, analogies: Analogies) -> Features:
    """Return the features of `proposal`, which held on `passed_case_count` cases. Others are 0."""
    form = PrefixForm.from_formula(proposal.formula)
    binders, literals = logic.split_negation(proposal.formula)
    counts = analogies.usage.theorem_counts
    return {
        "bias": 1,
        f"derivation: {proposal.derivation}": 1,
        f"proposer: {proposal.proposer}": 1,
        "rank": math.log1p(proposal.rank) / 2,
        "is tested": passed_case_count > 0,
        "passed cases": math.log1p(passed_case_count) / 3,
        "body length": math.log(form.ends[0]) - 3,
        "variable count": math.log1p(len(binders)),
        "hypothesis count": math.log1p(max(len(literals) - 1, 0)),
        "symbol count": math.log1p(len(form.symbols)) - 2,
        "rarest symbol": math.log1p(min((counts.get(x, 0) for x in form.symbols), default=0)) / 3,
        "unseen edges": min(len(form.symbol_edges - analogies.usage.symbol_edges), 4) / 2,
        "repeated arguments": _count_repeated_arguments(form) > 0,
        "has inner quantifier": any(x in ("for/3", "setof/3") for x in form.get_subterm(0)),
        **_extract_shape_features(proposal.formula, form, analogies),
        **proposal.features,
        **(_extract_edit_features(proposal, analogies) if proposal.edit else {}),
    }


@dataclass(frozen=True)
class VerdictRanker:
    weights: Mapping[str, Mapping[str, float]]  # by verdict, then by feature

    def predict_verdicts(self, features: Features) -> dict[str, float]:
        """Return the probability of each verdict for a proposal with `features`."""
        odds = {
            verdict: math.exp(sum(weights.get(name, 0) * x for name, x in features.items()))
            for verdict, weights in self.weights.items()
        }
        return {verdict: value / sum(odds.values()) for verdict, value in odds.items()}


def save_ranker(ranker: VerdictRanker, path: Path) -> None:
    with write_atomically(path) as temporary_path:
        record = {"format": FORMAT, "weights": ranker.weights}
        temporary_path.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


@cache
def load_ranker(path: Path = RANKER_PATH) -> VerdictRanker:
    try:
        record = json.loads(path.read_bytes())
        check_format_version(path, record, FORMAT)
        return VerdictRanker(record["weights"])
    except OSError, ValueError, KeyError:
        raise InputError(f"{path}: the file is missing or damaged. Reinstall conjecture.") from None
