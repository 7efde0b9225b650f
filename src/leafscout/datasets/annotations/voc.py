"""Pascal VOC XML, as LabelImg saves it: one file a photo."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from leafscout.datasets.annotations.boxed import Box
from leafscout.datasets.annotations.drawn import Drawing, Shape, box
from leafscout.diagnosis.crop import window_around
from leafscout.progress import printable

_EDGES = ("xmin", "ymin", "xmax", "ymax")


def read_voc(file: Path, root: Element) -> Drawing:
    def shapes() -> list[Shape]:
        return [_shape(element) for element in root.iterfind("object")]

    # Renaming a pair of files leaves the old name inside, so the file's own name comes first.
    names = (f"{file.stem}.*", (root.findtext("filename") or file.stem).strip())
    return Drawing(file, names, shapes, (root.findtext("size/width"), root.findtext("size/height")))


def voc_xml(name: str, size: tuple[int, int], boxes: Iterable[Box]) -> bytes:
    """In whole pixels of the upright photo, since LabelImg takes no others."""
    root = Element("annotation")
    _add(root, {"filename": printable(name)})
    _add(SubElement(root, "size"), {"width": size[0], "height": size[1], "depth": 3})
    for one in boxes:
        _add(element := SubElement(root, "object"), {"name": printable(one.label), "difficult": 0})
        edges = window_around(one.xyxy, size, 0)
        _add(SubElement(element, "bndbox"), dict(zip(_EDGES, edges, strict=True)))
    indent(root)
    return bytes(tostring(root, "utf-8"))


def _add(parent: Element, fields: Mapping[str, object]) -> None:
    for tag, value in fields.items():
        SubElement(parent, tag).text = str(value)


def _shape(element: Element) -> Shape:
    edges = [element.findtext(f"bndbox/{edge}") for edge in _EDGES]
    if None in edges:
        raise ValueError(f"a box lacks its {_EDGES[edges.index(None)]}")
    return box(element.findtext("name"), edges)
