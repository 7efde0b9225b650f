"""Score boxes with the COCO evaluator. docs/leaves.md defines each figure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from numpy.typing import NDArray
from pydantic import BaseModel

from leafscout.datasets.annotations.boxed import Box
from leafscout.diagnosis.boxes import overlap
from leafscout.evaluation.scores import Interval

MATCH_IOU = 0.5
_RESAMPLES = 200
_RECALLS = np.linspace(0, 1, 101)


@dataclass(frozen=True, slots=True)
class Boxes:
    """One photo's true boxes, and the score of each guess. `group` joins shots of one leaf."""

    truth: Sequence[Box]
    guesses: Sequence[tuple[Box, float]]
    group: object = None

    def as_one_class(self, name: str = "leaf") -> Boxes:
        truth = [replace(box, label=name) for box in self.truth]
        return Boxes(truth, [(replace(b, label=name), s) for b, s in self.guesses], self.group)


class ClassBoxScores(BaseModel):
    boxes: int
    ap50: float
    ap50_95: float
    precision: float
    recall: float
    f1: float
    mean_iou: float


class BoxScores(BaseModel):
    map50: float
    map50_interval: Interval
    map50_95: float
    mean_iou: float
    by_class: dict[str, ClassBoxScores]


def score_boxes(photos: Sequence[Boxes], found_from: float) -> BoxScores:
    """Over the classes that have true boxes. Precision, recall and IoU are of the boxes shown."""
    names = sorted({box.label for photo in photos for box in photo.truth})
    precisions = _coco_precisions(photos, names)
    matches = {name: match(photos, name) for name in names}
    by_class = {}
    for column, (name, matched) in enumerate(matches.items()):
        hits, boxes = matched.hits[matched.scores >= found_from], int(matched.boxes.sum())
        by_class[name] = ClassBoxScores(
            boxes=boxes,
            ap50=precisions[0, :, column].mean(),
            ap50_95=precisions[:, :, column].mean(),
            precision=hits.sum() / max(len(hits), 1),
            recall=hits.sum() / boxes,
            f1=2 * hits.sum() / (len(hits) + boxes),
            mean_iou=sum(_best_overlaps(photo, name, found_from) for photo in photos) / boxes,
        )
    classes = by_class.values()
    return BoxScores(
        map50=precisions[0].mean(),
        map50_interval=_interval(photos, matches),
        map50_95=precisions.mean(),
        mean_iou=np.average([c.mean_iou for c in classes], weights=[c.boxes for c in classes]),
        by_class=by_class,
    )


@dataclass(frozen=True, slots=True)
class Matches:
    """One class's guesses, best first, and the number of true boxes in each photo."""

    scores: NDArray[np.float64]
    hits: NDArray[np.bool_]
    photos: NDArray[np.int_]
    boxes: NDArray[np.int_]

    def average_precision(self, weights: NDArray[np.int_]) -> float:
        """As COCO's, with each photo counted as often as its weight."""
        counted = weights[self.photos]
        found = np.cumsum(counted * self.hits)
        precision = np.append(found / np.maximum(np.cumsum(counted), 1), 0)
        best_ahead = np.maximum.accumulate(precision[::-1])[::-1]
        return float(best_ahead[np.searchsorted(found / (weights @ self.boxes), _RECALLS)].mean())


def match(photos: Sequence[Boxes], name: str) -> Matches:
    """Each guess, best first, takes the free true box that it overlaps most."""
    rows, boxes = [], []
    for number, photo in enumerate(photos):
        scores, iou = _overlaps(photo, name)
        boxes.append(iou.shape[1])
        for guess in np.argsort(-scores, kind="stable"):
            if hit := iou[guess].max(initial=0) >= MATCH_IOU:
                iou[:, iou[guess].argmax()] = 0
            rows.append((scores[guess], hit, number))
    scores, hits, numbers = np.reshape(sorted(rows, key=lambda row: -row[0]), (-1, 3)).T
    return Matches(scores, hits.astype(bool), numbers.astype(int), np.array(boxes))


def _overlaps(photo: Boxes, name: str) -> tuple[NDArray[np.float64], NDArray[np.floating]]:
    guesses = np.reshape(
        [(*b.xyxy, score) for b, score in photo.guesses if b.label == name], (-1, 5)
    )
    truth = np.reshape([box.xyxy for box in photo.truth if box.label == name], (-1, 4))
    return guesses[:, 4], overlap(guesses[:, :4], truth)


def _best_overlaps(photo: Boxes, name: str, found_from: float) -> float:
    scores, iou = _overlaps(photo, name)
    return float(iou[scores >= found_from].max(0, initial=0).sum())


def _interval(photos: Sequence[Boxes], matches: Mapping[str, Matches]) -> Interval:
    numbers: dict[object, int] = {}
    groups = [numbers.setdefault(p.group or row, len(numbers)) for row, p in enumerate(photos)]
    draws = np.random.default_rng(0).multinomial(
        len(numbers), np.full(len(numbers), 1 / len(numbers)), _RESAMPLES
    )
    means = [
        np.mean(precisions)
        for weights in draws[:, groups]
        if (
            precisions := [
                m.average_precision(weights) for m in matches.values() if weights @ m.boxes
            ]
        )
    ]
    low, high = np.quantile(means, (0.025, 0.975))
    return float(low), float(high)


def _coco_precisions(photos: Sequence[Boxes], names: list[str]) -> NDArray[np.float64]:
    """(IoU from 0.5 to 0.95, recall, class), for boxes of any size and 100 guesses a photo."""

    def entry(number: int, box: Box) -> dict[str, Any]:
        # IoU is the same at any scale, so every frame may as well be 1000 wide and high.
        x, y, right, bottom = (1000 * edge for edge in box.xyxy)
        place = {"bbox": [x, y, right - x, bottom - y], "area": (right - x) * (bottom - y)}
        return {"image_id": number, "category_id": names.index(box.label), "iscrowd": 0} | place

    def dataset(entries: list[dict[str, Any]]) -> Any:
        return COCO(
            {
                "images": [{"id": number} for number in range(len(photos))],
                "categories": [{"id": number, "name": name} for number, name in enumerate(names)],
                "annotations": [one | {"id": number} for number, one in enumerate(entries, 1)],
            }
        )

    truth = [entry(number, box) for number, photo in enumerate(photos) for box in photo.truth]
    guesses = [
        entry(number, box) | {"score": score}
        for number, photo in enumerate(photos)
        for box, score in photo.guesses
        if box.label in names
    ]
    evaluator = COCOeval_faster(dataset(truth), dataset(guesses), "bbox")
    evaluator.evaluate()
    evaluator.accumulate()
    return np.asarray(evaluator.eval["precision"][..., 0, -1])
