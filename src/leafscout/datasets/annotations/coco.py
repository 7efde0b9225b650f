"""COCO JSON: one file for many photos."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from leafscout.datasets.annotations.drawn import Drawing, Shape, box, polygon


def read_coco(file: Path, content: dict[str, Any]) -> Iterator[Drawing]:
    # Ids are only keys: they may skip, start at 0, or be text in one list and numbers in another.
    names = {str(category["id"]): category["name"] for category in content.get("categories", ())}
    by_photo = defaultdict(list)
    for annotation in content.get("annotations", ()):
        by_photo[str(annotation["image_id"])].append(annotation)
    ids = {str(photo["id"]) for photo in content["images"]}
    if len(ids) < len(content["images"]):
        raise ValueError("two images have the same id")
    for photo in content["images"]:
        shapes = partial(_shapes, by_photo[str(photo["id"])], names)
        yield Drawing(
            file, (photo["file_name"],), shapes, (photo.get("width"), photo.get("height"))
        )
    for stray in by_photo.keys() - ids:
        yield Drawing(file, (f"image_id {stray}",), list)


def _shapes(annotations: list[dict[str, Any]], names: dict[str, str]) -> list[Shape]:
    # A crowd region holds many objects, so it is no example of one.
    return [_shape(one, names) for one in annotations if not one.get("iscrowd")]


def _shape(annotation: dict[str, Any], names: dict[str, str]) -> Shape:
    if (category := str(annotation["category_id"])) not in names:
        raise ValueError(f"the category {category} is not among the file's categories")
    parts = annotation.get("segmentation")
    parts = parts if isinstance(parts, list) else []
    if not annotation.get("bbox") and parts:
        return polygon(names[category], (value for part in parts for value in part))
    x, y, width, height = map(float, annotation["bbox"])
    return box(names[category], (x, y, x + width, y + height), max(parts, key=len, default=()))
