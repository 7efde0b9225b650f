"""Fit a model's confidence and its refusals to `val` photos."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from leafscout.datasets.sample import Sample
from leafscout.datasets.truth import has_doubtful_name, must_refuse
from leafscout.diagnosis.decide import leaf_probability, softmax
from leafscout.diagnosis.network import Outputs
from leafscout.diagnosis.spec import Calibration, ModelSpec

# Above the 90% promised, because new farms are harder than the ones in `val`.
_TARGET_PRECISION = 0.95
_LOWEST_CONFIDENCE = 0.7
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
    for threshold in np.arange(_LOWEST_CONFIDENCE, _TARGET_PRECISION, 0.01):
        answered = right[confidence >= threshold]
        if answered.size and answered.mean() >= _TARGET_PRECISION:
            return round(float(threshold), 2)
    return _TARGET_PRECISION


def _refusal(leaves: Sequence[Outputs], others: Sequence[Outputs]) -> dict[str, float]:
    bounds = {}
    if on_leaves := _leaf_probabilities(leaves):
        bounds["refuse_below"] = float(np.clip(np.quantile(on_leaves, _LEAVES_REFUSED), 0.1, 0.5))
    if on_others := _leaf_probabilities(others):
        doubt_below = np.quantile(on_others, 1 - _OTHERS_UNDOUBTED)
        bounds["doubt_below"] = float(np.clip(doubt_below, 0.5, 0.95))
    if familiarity := [float(o.familiarity) for o in leaves if o.familiarity is not None]:
        # A margin, since a few photos show little of how far real leaves can stray.
        low = float(np.quantile(familiarity, _LEAVES_REFUSED))
        bounds["unfamiliar_below"] = low - 0.25 * (1 - low)
    return bounds


def _leaf_probabilities(outputs: Sequence[Outputs]) -> list[float]:
    logits = [output.subject_logits for output in outputs]
    return [leaf_probability(softmax(row)) for row in logits if row is not None]
