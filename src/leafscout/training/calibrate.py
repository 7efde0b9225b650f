"""Fit a model's confidence and its refusals to `val` photos."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leafscout.datasets.sample import Sample
from leafscout.datasets.truth import has_doubtful_name, must_refuse
from leafscout.diagnosis.decide import leaf_probability, softmax
from leafscout.diagnosis.network import Outputs
from leafscout.diagnosis.spec import Calibration, ModelSpec, Subject

# Above the 90% promised, because new farms are harder than the ones in `val`.
_TARGET_PRECISION = 0.92
_LOWEST_CONFIDENCE = 0.75
_HIGHEST_CONFIDENCE = 0.95
_LEAVES_REFUSED = 0.02
_OTHERS_UNDOUBTED = 0.04


def calibrate(spec: ModelSpec, outputs: dict[Sample, Outputs]) -> Calibration:
    others = [sample for sample in outputs if must_refuse(sample, spec)]
    leaves = [sample for sample in outputs if not must_refuse(sample, spec)]
    named = [s for s in leaves if s.label in spec.labels and not has_doubtful_name(s)]
    if not named:
        return Calibration(diagnose_from=_LOWEST_CONFIDENCE)
    logits = np.stack([outputs[sample].logits for sample in named])
    truth = np.array([spec.labels.index(sample.label) for sample in named])
    temperature = fit_temperature(logits, truth)
    confidence = softmax(logits, temperature).max(1)
    return Calibration(
        temperature=temperature,
        diagnose_from=fit_threshold(confidence, logits.argmax(1) == truth),
        **_refusal([outputs[s] for s in leaves], [outputs[s] for s in others]),
    )


def fit_temperature(logits: NDArray[np.float32], truth: NDArray[np.int_]) -> float:
    """By likelihood, with Platt's soft targets: a few photos all right do not prove certainty."""
    photos, classes = logits.shape
    doubt = 1 / (photos + 2)
    targets = np.eye(classes)[truth] * (1 - doubt) + doubt / classes
    choices = np.geomspace(0.1, 20, 267)
    losses = [-(targets * np.log(softmax(logits, t) + 1e-300)).sum() for t in choices]
    return float(choices[np.argmin(losses)])


def fit_threshold(confidence: NDArray[np.float64], right: NDArray[np.bool_]) -> float:
    """The lowest confidence whose answers are precise enough."""
    for threshold in np.arange(_LOWEST_CONFIDENCE, _HIGHEST_CONFIDENCE, 0.01):
        answered = right[confidence >= threshold]
        if answered.size and answered.mean() >= _TARGET_PRECISION:
            return round(float(threshold), 2)
    return _HIGHEST_CONFIDENCE


def _refusal(leaves: Sequence[Outputs], others: Sequence[Outputs]) -> dict[str, float]:
    bounds = {}
    if on_leaves := _subjects(leaves):
        leaf = np.quantile([leaf_probability(row) for row in on_leaves], _LEAVES_REFUSED)
        bounds["refuse_below"] = float(np.clip(leaf, 0.1, 0.5))
        bounds["far_above"] = _far_bound(on_leaves)
    if on_others := _subjects(others):
        leaf = np.quantile([leaf_probability(row) for row in on_others], 1 - _OTHERS_UNDOUBTED)
        bounds["doubt_below"] = float(np.clip(leaf, 0.5, 0.95))
        bounds["surely_far_above"] = max(_far_bound(on_others), _far_bound(on_leaves))
    if familiarity := [float(o.familiarity) for o in leaves if o.familiarity is not None]:
        # A margin, since a few photos show little of how far real leaves can stray.
        low = float(np.quantile(familiarity, _LEAVES_REFUSED))
        bounds["unfamiliar_below"] = low - 0.25 * (1 - low)
    return bounds


def _far_bound(subjects: Sequence[NDArray[np.float64]]) -> float:
    """Well above what close photos get.

    Distance is learnt from made-up views, so a real distant photo scores far below a half.
    """
    usual = np.quantile([row[Subject.TOO_FAR] for row in subjects], 1 - _LEAVES_REFUSED)
    # Fewer photos say less about the tail, and so need a wider margin.
    return float(min(usual * (2 + 200 / len(subjects)), 0.5))


def _subjects(outputs: Sequence[Outputs]) -> list[NDArray[np.float64]]:
    return [softmax(one.subject_logits) for one in outputs if one.subject_logits is not None]
