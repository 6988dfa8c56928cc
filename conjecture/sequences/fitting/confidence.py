"""The probability that a fitting formula also predicts the next ten terms.

Candidates are mutually exclusive, so this is a softmax over them and "none of these". The score
of a candidate is linear in its features: how many terms it predicted, its description length, and
how much its next terms resemble the given ones. The weights are fitted on held-out sequences.
Under any weights, the support of a formula bounds its confidence from above, and the evidence for
the best candidate bounds the probability of "none of these".
"""

import itertools
import json
import math
from collections.abc import Collection, Sequence
from enum import StrEnum
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from conjecture.errors import InputError
from conjecture.files import check_format_version, write_text
from conjecture.sequences.config import DEFAULT_MODEL_DIRECTORY, Proposer
from conjecture.sequences.fitting.fit import Family, Fit, SearchMethod
from conjecture.sequences.fitting.invariants import count_broken_invariants
from conjecture.sequences.fitting.support import SUFFICIENT_SUPPORT, Support
from conjecture.sequences.formulas.operators import OPERATORS
from conjecture.sequences.formulas.values import Exact, get_bit_size

FORMAT = 1
CALIBRATION_PATH = DEFAULT_MODEL_DIRECTORY / "calibration.json"
_SYMBOL_BITS = 3.5
_TABLE_BITS = 25  # for the choice of a table, a member and its first index
_TABLE_FAMILIES = (Family.CLASSIC, Family.CONDITION)
_COMMON_WEIGHT = 4  # of an operator that `_SYMBOL_BITS` pays for
_MAX_SCORED_TERMS = 100
_MAX_CONFIDENCE = 0.999
_MAX_CONFIDENCE_BY_SUPPORT = {0: 0.3, 1: 0.3, 2: 0.6}
_MAX_AMBIGUOUS_CONFIDENCE = 0.6
_MAX_PATCHED_CONFIDENCE = 0.85

type Features = dict[str, float]  # by key in `calibration.json`


class Feature(StrEnum):
    """The numeric features of an exact candidate. Each value is a key in `calibration.json`."""

    BIAS = "constant"
    LOG_SPARE_COUNT = "spare"
    INVERSE_SPARE_COUNT = "scarce"
    LOG_TERM_COUNT = "terms"
    LOG_EXPLAINED_BITS = "explained"
    LOG_DESCRIPTION_LENGTH = "length"
    DESCRIPTION_LENGTH = "bits"
    SAVED_BITS = "saved"
    LOG_FINAL_SURPRISAL = "late"
    LOG_INITIAL_COUNT = "stated"
    LOG_IRREGULAR_COUNT = "irregular"
    LOG_CONSTANT_COUNT = "filled"
    MODEL_LOG_PROBABILITY = "likelihood"
    SURPRISAL_INCREASE = "livelier"
    SURPRISAL_DECREASE = "duller"
    STOPS_INCREASING = "stops rising"
    TURNS_NEGATIVE = "turns negative"
    BROKEN_INVARIANTS = "broken invariants"
    HAS_SIGNED_START = "signed start"
    RARE_OPERATOR_BITS = "rare operators"
    LOG_GROUP_SIZE = "agreeing"
    LOG_GROUP_COUNT = "rivals"
    MISSING_SUPPORT = "missing support"
    IS_AMBIGUOUS = "ambiguous"
    TEMPLATE_PRIOR = "template prior"
    MODEL_SURPRISAL_INCREASE = "model surprisal increase"
    MODEL_PEAK_SURPRISAL = "model peak surprisal"


# The keys of the categorical features. A candidate has one key from each map.
_PROPOSER_KEYS = {proposer: f"source {proposer}" for proposer in Proposer}
_FAMILY_KEYS = {family: f"family {family}" for family in Family}
_FAMILY_SPARE_KEYS = {family: f"spare in {family}" for family in Family}
_METHOD_KEYS = {method: f"method {method}" for method in SearchMethod}  # at most one of these
# A calibration may predate a family or a method, whose weights are then 0.
_OPTIONAL_KEYS = frozenset(
    [*_FAMILY_KEYS.values(), *_FAMILY_SPARE_KEYS.values(), *_METHOD_KEYS.values()]
)
_CATEGORICAL_KEYS = _OPTIONAL_KEYS.union(_PROPOSER_KEYS.values())


def compute_surprisal(terms: Sequence[Exact]) -> list[float]:
    """Return the approximate bits of each of `terms`, given the two before it.

    The predictions tried are 0, either previous term, and their linear extrapolation.
    """
    bits = []
    for i, term in enumerate(terms):
        predictions = [0, *terms[max(i - 2, 0) : i]]
        predictions += [2 * terms[i - 1] - terms[i - 2]] if i > 1 else []
        bits.append(0.3 + min(get_bit_size(term - prediction) for prediction in predictions))
    return bits


def compute_description_length(fit: Fit) -> float:
    """Return the bits of the general rules of `fit`, without its initial values.

    A member of a table costs no more than its position there, however long its formula is.
    """
    rules = [equation.right for equation in fit.formula.equations if equation.initial_index is None]
    pending = rules + [fit.formula.body] * (not rules)
    bits = 0.0
    while pending:
        if (term := pending.pop()) is not None and term.head == "substitution":
            bits += sum(1 + len(word.args) for word in term.args[1::2])
        elif term is not None:
            bits += len(term.head) * 3.3 - 1.5 if term.head.isdigit() else _SYMBOL_BITS
            pending += term.args if term.head != "call" else ()
    return min(bits, _TABLE_BITS) if fit.family in _TABLE_FAMILIES else bits


def _count_rare_operator_bits(fit: Fit) -> float:
    """Return the extra bits for naming each distinct operator of `fit` that programs seldom use."""
    if fit.family in _TABLE_FAMILIES:
        return 0
    heads = {t.head for root in fit.formula.list_expressions() for t in root.iter_subterms()}
    weights = (OPERATORS[head].weight for head in heads if head in OPERATORS)
    return sum(math.log2(_COMMON_WEIGHT / w) for w in weights if 0 < w < _COMMON_WEIGHT)


def _is_nondecreasing(terms: Sequence[Exact]) -> bool:
    return all(left <= right for left, right in itertools.pairwise(terms))


def _compute_drift_features(terms: Sequence[Exact], next_terms: Sequence[Exact]) -> Features:
    """Return how `next_terms` differ in surprisal, monotonicity and sign from the last `terms`."""
    last_terms = list(terms[-len(next_terms) - 2 :])
    bits = compute_surprisal([*last_terms, *next_terms])
    mean_before = sum(bits[2 : len(last_terms)]) / (len(last_terms) - 2)
    mean_after = sum(bits[len(last_terms) :]) / len(next_terms)
    keeps_increasing = _is_nondecreasing([last_terms[-1], *next_terms])
    return {
        Feature.SURPRISAL_INCREASE: max(math.log(mean_after / mean_before), 0),
        Feature.SURPRISAL_DECREASE: max(math.log(mean_before / mean_after), 0),
        Feature.STOPS_INCREASING: _is_nondecreasing(last_terms) and not keeps_increasing,
        Feature.TURNS_NEGATIVE: min(last_terms) >= 0 > min(next_terms),
    }


def compute_features(
    fit: Fit,
    proposer: Proposer,
    terms: Sequence[Exact],
    next_terms: Sequence[Exact],
    log_probability: float,
) -> Features:
    """Return the features of `fit`, which continues `terms` with `next_terms`.

    `log_probability` is the model's for the template, and 0 for the other proposers.
    """
    bits = compute_surprisal(terms[:_MAX_SCORED_TERMS])
    spare_count = max(1, min(len(bits) - fit.initial_count - fit.constant_count, 40))
    explained_bits = sum(bits[fit.initial_count :])
    length = compute_description_length(fit)
    return {
        Feature.BIAS: 1,
        Feature.LOG_SPARE_COUNT: math.log(spare_count),
        Feature.INVERSE_SPARE_COUNT: 1 / spare_count,
        Feature.LOG_TERM_COUNT: math.log(min(len(bits), 40)),
        Feature.LOG_EXPLAINED_BITS: math.log(min(explained_bits, 2000) + 1),
        Feature.LOG_DESCRIPTION_LENGTH: math.log(min(length, 400) + 1),
        Feature.SAVED_BITS: math.tanh((explained_bits - length) / 40),
        Feature.LOG_FINAL_SURPRISAL: math.log(1 + min(sum(bits[-5:]), 30)),
        Feature.LOG_INITIAL_COUNT: math.log(1 + fit.initial_count),
        Feature.LOG_IRREGULAR_COUNT: math.log(1 + fit.irregular_count),
        Feature.LOG_CONSTANT_COUNT: math.log(1 + fit.constant_count),
        Feature.MODEL_LOG_PROBABILITY: max(log_probability, -12) / 4,
        Feature.DESCRIPTION_LENGTH: min(length, 150) / 50,
        # Arbitrary initial values, as opposed to irregular terms, suggest an invented recurrence.
        Feature.HAS_SIGNED_START: min(terms[: fit.initial_count], default=0) < 0
        and not fit.irregular_count,
        Feature.RARE_OPERATOR_BITS: min(_count_rare_operator_bits(fit), 30) / 10,
        Feature.BROKEN_INVARIANTS: count_broken_invariants(terms, next_terms),
        **_compute_drift_features(terms, next_terms),
        _PROPOSER_KEYS[proposer]: 1,
        _FAMILY_KEYS[fit.family]: 1,
        _FAMILY_SPARE_KEYS[fit.family]: math.log(spare_count) - 2,
        **({_METHOD_KEYS[fit.method]: 1} if fit.method else {}),
    }


def compute_group_features(group_size: int, group_count: int, support: Support) -> Features:
    """Return the features of a group of fits with equal next terms, one of `group_count`."""
    return {
        Feature.LOG_GROUP_SIZE: math.log(group_size),
        Feature.LOG_GROUP_COUNT: math.log(group_count),
        Feature.MISSING_SUPPORT: 1 - support.term_count / SUFFICIENT_SUPPORT,
        Feature.IS_AMBIGUOUS: support.is_ambiguous,
        # A guide overrides these. Without the models, they stay neutral.
        Feature.TEMPLATE_PRIOR: 0,
        Feature.MODEL_SURPRISAL_INCREASE: 0,
        Feature.MODEL_PEAK_SURPRISAL: 0,
    }


def get_max_confidence(support: Support) -> float:
    """Return the upper bound on the confidence of a formula with this `support`."""
    bound = _MAX_AMBIGUOUS_CONFIDENCE if support.is_ambiguous else _MAX_CONFIDENCE
    bound = min(bound, _MAX_PATCHED_CONFIDENCE) if support.is_patched else bound
    return min(bound, _MAX_CONFIDENCE_BY_SUPPORT.get(support.term_count, _MAX_CONFIDENCE))


@cache
def _load_weights(path: Path) -> dict[str, float]:
    stored = json.loads(path.read_text(encoding="utf-8"))
    check_format_version(path, stored, FORMAT)
    weights: dict[str, float] = stored["weights"]
    is_categorical = not _CATEGORICAL_KEYS.isdisjoint(weights)
    return dict.fromkeys(_OPTIONAL_KEYS, 0.0) | weights if is_categorical else weights


def _complete_keys(keys: Collection[str]) -> set[str]:
    """Return `keys`, plus every categorical key if they include one."""
    return set(keys) if _CATEGORICAL_KEYS.isdisjoint(keys) else {*keys, *_CATEGORICAL_KEYS}


def _make_key_error(path: Path, problem: str, key: str) -> InputError:
    return InputError(
        f"{path}: the weight `{key}` is {problem}. Reinstall the package, or rerun calibration."
    )


def compute_score(features: Features, path: Path = CALIBRATION_PATH) -> float:
    """Return the logit of `features` under the weights in `path`, which must include each key."""
    weights = _load_weights(path)
    try:
        return sum(value * weights[key] for key, value in features.items())
    except KeyError as error:
        raise _make_key_error(path, "missing", error.args[0]) from None


def compute_softmax(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the softmax of `scores` and an implicit score 0 for "none of these"."""
    return np.exp(scores - np.logaddexp.reduce([0, *scores]))


def compute_probabilities(
    candidates: list[Features], path: Path = CALIBRATION_PATH, min_logits: Sequence[float] = ()
) -> list[float]:
    """Return the probability of each of the mutually exclusive `candidates`. Each is below 1.

    If the best score is below that candidate's entry in `min_logits`, all scores are raised by
    the difference, which keeps their order.
    Raises InputError unless the weights in `path` are for exactly the features of `candidates`.
    """
    if candidates:
        weights = _load_weights(path)
        if mismatched_keys := weights.keys() ^ _complete_keys(candidates[0]):
            key = min(mismatched_keys)
            raise _make_key_error(path, "unknown" if key in weights else "missing", key)
    scores = np.array([compute_score(features, path) for features in candidates])
    if min_logits:
        scores += max(min_logits[int(scores.argmax())] - scores.max(), 0)
    return np.minimum(compute_softmax(scores), _MAX_CONFIDENCE).tolist()


def save_calibration(weights: Features, case_count: int, path: Path) -> None:
    """Write `weights` to `path`. A category that occurred in no case is stored with weight 0."""
    complete = {key: weights.get(key, 0.0) for key in sorted(_complete_keys(weights))}
    stored = {"format": FORMAT, "cases": case_count, "weights": complete}
    write_text(path, json.dumps(stored, indent=1) + "\n")
