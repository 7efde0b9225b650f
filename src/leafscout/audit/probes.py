"""Simple classifiers whose successes and failures say something of the data."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from leafscout.audit.findings import Entry, Suspect
from leafscout.datasets.fingerprints import Fingerprints
from leafscout.datasets.sample import Sample
from leafscout.datasets.split import deal

_FOLDS = 5
_MOST_FITTED = 10_000
_LABEL_BELOW = 0.05
_RIVAL_ABOVE = 0.7


def background_accuracy(samples: Sequence[Sample], prints: Fingerprints) -> float | None:
    """Of a forest that sees eight border pixels, as in Noyan, 2022, arXiv:2206.04374."""
    forest = RandomForestClassifier(100, random_state=0, n_jobs=-1)
    held_out = _held_out(forest, prints["border"].reshape(len(samples), -1), samples)
    if held_out is None:
        return None
    _, truth, probabilities = held_out
    return float((probabilities.argmax(1) == truth).mean())


def likely_wrong_labels(samples: Sequence[Sample], prints: Fingerprints) -> list[Suspect]:
    probe = make_pipeline(StandardScaler(), LogisticRegression(alpha=30, max_iter=200))
    held_out = _held_out(probe, prints["embedding"], samples)
    if held_out is None:
        return []
    names, truth, probabilities = held_out
    suspects = [
        Suspect(photo=Entry.of(sample), looks_like=names[row.argmax()], probability=row.max())
        for sample, label, row in zip(samples, truth, probabilities, strict=True)
        # Zero means that the probe never saw the class, which is no evidence against the label.
        if 0 < row[label] < _LABEL_BELOW and row.max() > _RIVAL_ABOVE
    ]
    return sorted(suspects, key=lambda suspect: -suspect.probability)


def _held_out(
    classifier: Any, features: NDArray[Any], samples: Sequence[Sample]
) -> tuple[list[str], NDArray[np.int_], NDArray[np.float64]] | None:
    """Class names, true classes, and each photo's probabilities from a fit without its group."""
    names, truth = np.unique([sample.label for sample in samples], return_inverse=True)
    folds = np.array(deal(samples, dict.fromkeys(range(_FOLDS), 1)))
    probabilities = np.zeros((len(samples), len(names)))
    for fold in np.unique(folds):
        rest = np.random.default_rng(0).permutation(np.flatnonzero(folds != fold))[:_MOST_FITTED]
        if len(seen := np.unique(truth[rest])) < 2:
            return None
        with warnings.catch_warnings(action="ignore"):  # A probe need not converge.
            classifier.fit(features[rest], truth[rest])
        held = np.flatnonzero(folds == fold)
        probabilities[held[:, np.newaxis], seen] = classifier.predict_proba(features[held])
    return names.tolist(), truth, probabilities
