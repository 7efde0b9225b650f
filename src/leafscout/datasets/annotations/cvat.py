"""CVAT for images 1.1: one XML file for many photos."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from leafscout.datasets.annotations.drawn import Drawing, Shape, box, polygon, split_named


def read_cvat(file: Path, root: Element) -> Iterator[Drawing]:
    for photo in root.iterfind("image"):
        name, subset = photo.attrib["name"], photo.get("subset", "")
        names = (f"{subset}/{name}", name) if subset else (name,)
        size = (photo.get("width"), photo.get("height"))
        yield Drawing(file, names, partial(_shapes, photo), size, split=split_named([subset]))


def _shapes(photo: Element) -> list[Shape]:
    return [
        box(one.get("label"), (one.attrib[edge] for edge in ("xtl", "ytl", "xbr", "ybr")))
        for one in photo.iterfind("box")
    ] + [
        polygon(one.get("label"), one.attrib["points"].replace(";", ",").split(","))
        for one in photo.iterfind("polygon")
    ]
