"""LabelMe JSON: one file a photo."""

import math
from pathlib import Path
from typing import Any

from leafscout.datasets.annotations.drawn import Drawing, Shape, box, polygon

_WITHOUT_AREA = {"point", "points", "line", "linestrip"}


def read_labelme(file: Path, content: dict[str, Any]) -> Drawing:
    def shapes() -> list[Shape]:
        return [_shape(s) for s in content["shapes"] if s.get("shape_type") not in _WITHOUT_AREA]

    names = (f"{file.stem}.*", content.get("imagePath") or file.stem)
    return Drawing(file, names, shapes, (content.get("imageWidth"), content.get("imageHeight")))


def _shape(shape: dict[str, Any]) -> Shape:
    points = [value for point in shape["points"] for value in point]
    match shape.get("shape_type"):
        case "rectangle" | "mask":
            return box(shape["label"], points)
        case "circle":
            (x, y), radius = points[:2], math.dist(*shape["points"])
            return box(shape["label"], (x - radius, y - radius, x + radius, y + radius))
        case _:
            return polygon(shape["label"], points)
