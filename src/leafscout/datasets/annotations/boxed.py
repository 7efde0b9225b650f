"""A photo with its boxes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from leafscout.datasets.sample import Sample

NO_BOXES = "not_a_leaf"


@dataclass(frozen=True, slots=True)
class Box:
    """In fractions of the upright frame. `outline` is x, y, x, y and so on, where one was drawn."""

    label: str
    xyxy: tuple[float, float, float, float]
    outline: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class BoxedSample(Sample):
    boxes: tuple[Box, ...] = ()


def commonest_label(boxes: Sequence[Box]) -> str:
    return Counter(box.label for box in boxes).most_common(1)[0][0] if boxes else NO_BOXES


def boxes_of(sample: Sample) -> tuple[Box, ...]:
    return sample.boxes if isinstance(sample, BoxedSample) else ()


def sample_from_json(fields: dict[str, Any]) -> Sample:
    if "boxes" not in fields:
        return Sample(**fields)
    boxes = (Box(b["label"], tuple(b["xyxy"]), tuple(b["outline"])) for b in fields["boxes"])
    return replace(BoxedSample(**fields), boxes=tuple(boxes))
