"""From a detector's many overlapping guesses to one box an object."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafscout.diagnosis.network import Outputs

type Floats = NDArray[np.floating]

MAX_BOXES = 100
_LOWEST_SCORE = 0.01
_SOFT_NMS_SIGMA = 0.5
_SAME_OBJECT_IOU = 0.5


@dataclass(frozen=True, slots=True)
class Detection:
    """`xyxy` is in fractions of the upright frame, and `label` indexes the model's labels."""

    xyxy: tuple[float, float, float, float]
    label: int
    score: float


def overlap(first: Floats, second: Floats) -> Floats:
    """Intersection over union of each of (N, xyxy) with each of (M, xyxy), as (N, M)."""
    starts = np.maximum(first[:, None, :2], second[:, :2])
    shared = (np.minimum(first[:, None, 2:], second[:, 2:]) - starts).clip(0).prod(2)
    one, other = ((boxes[:, 2:] - boxes[:, :2]).prod(1) for boxes in (first, second))
    iou: Floats = shared / np.maximum(one[:, None] + other - shared, 1e-12)
    return iou


def detections(outputs: Outputs, *, soft: bool) -> list[Detection]:
    """Best first. A box's neighbours of its class fade (Gaussian soft-NMS), or else join it."""
    assert not (outputs.boxes is None or outputs.box_scores is None or outputs.box_labels is None)
    likely = outputs.box_scores >= _LOWEST_SCORE
    boxes, scores = outputs.boxes[likely].clip(0, 1), outputs.box_scores[likely]
    labels = outputs.box_labels[likely]
    found: list[Detection] = []
    while len(found) < MAX_BOXES and scores.max(initial=0) >= _LOWEST_SCORE:
        best = scores.argmax()
        box, score = boxes[best], float(scores[best])
        iou = overlap(box[None], boxes)[0] * (labels == labels[best])
        if soft:
            scores *= np.exp(-(iou**2) / _SOFT_NMS_SIGMA)
        elif (same := iou > _SAME_OBJECT_IOU).any():
            box = np.average(boxes[same], 0, scores[same] * iou[same] ** 2)
            scores[same] = 0
        scores[best] = 0
        if (box[2:] > box[:2]).all():
            found.append(Detection(tuple(box.tolist()), int(labels[best]), score))
    return found


def distinct(found: list[Detection], lowest: float) -> list[Detection]:
    """The boxes to show: likely ones, and one to an object whatever their classes."""
    kept: list[Detection] = []
    for one in found:
        others = np.array([other.xyxy for other in kept]).reshape(-1, 4)
        if one.score >= lowest and (overlap(np.array([one.xyxy]), others) < _SAME_OBJECT_IOU).all():
            kept.append(one)
    return kept
