"""What export does for a detector alone."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from leafscout.datasets.annotations.boxed import Box, boxes_of
from leafscout.datasets.sample import Sample
from leafscout.diagnosis.boxes import detections, distinct
from leafscout.diagnosis.network import Outputs
from leafscout.diagnosis.spec import DetectionRules
from leafscout.evaluation.detection import Boxes, match

_BEST_GUESSES = 3


def score_difference(outputs: Sequence[Outputs], expected: NDArray[np.float32]) -> float:
    """By rank, and the median: a rounding error can reorder guesses, or part a pair of corners."""
    scores = np.array([one.box_scores for one in outputs])
    return float(np.median(np.abs(np.sort(scores) - np.sort(expected))[:, -_BEST_GUESSES:]))


def fit_rules(rules: DetectionRules, outputs: Mapping[Sample, Outputs]) -> DetectionRules:
    """Show boxes from the score that finds objects, whatever their class, with the best F1."""
    photos = []
    for sample, one in outputs.items():
        found = distinct(detections(one, soft=rules.soft_nms), 0)
        photos.append(Boxes(boxes_of(sample), [(Box("", d.xyxy), d.score) for d in found]))
    matches = match([photo.as_one_class("any") for photo in photos], "any")
    if not matches.hits.any():
        return rules
    f1 = np.cumsum(matches.hits) / (np.arange(len(matches.hits)) + 1 + matches.boxes.sum())
    # Halfway to the next guess, since a few clean photos may leave a wide gap there.
    last = int(f1.argmax())
    found_from = np.append(matches.scores, 0)[last : last + 2].mean()
    return rules.model_copy(update={"found_from": float(found_from)})
