"""YOLO text: one file a photo, and the class names in data.yaml or classes.txt."""

from pathlib import Path

import yaml

from leafscout.datasets.annotations.drawn import Drawing, Shape, box, number, polygon

NAME_LISTS = ("classes.txt", "obj.names", "_darknet.labels")


def read_class_names(file: Path) -> dict[int, str]:
    """Empty for a YAML file that is about something else."""
    text = file.read_text("utf-8-sig")
    if file.name.lower() in NAME_LISTS:
        return dict(enumerate(text.splitlines()))
    try:
        content = yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        raise ValueError("it is not valid YAML") from None
    names = content.get("names", ()) if isinstance(content, dict) else ()
    return (
        {int(k): v for k, v in names.items()} if isinstance(names, dict) else dict(enumerate(names))
    )


def read_yolo(file: Path, names: dict[int, str]) -> Drawing:
    def shapes() -> list[Shape]:
        rows = map(str.split, file.read_text("utf-8-sig").splitlines())
        return [_shape([number(cell) for cell in row], names) for row in rows if row]

    return Drawing(file, (f"{file.stem}.*",), shapes, relative=True)


def _shape(row: list[float], names: dict[int, str]) -> Shape:
    index, *numbers = row
    if not names:
        raise ValueError("no data.yaml or classes.txt gives the names of its classes")
    if index not in names:
        raise ValueError(f"the class {index:g} is not among the {len(names)} that are named")
    if len(numbers) in {4, 5}:  # A fifth number is a detector's confidence.
        x, y, width, height = numbers[:4]
        return box(
            names[int(index)], (x - width / 2, y - height / 2, x + width / 2, y + height / 2)
        )
    if len(numbers) < 6 or len(numbers) % 2:
        raise ValueError("a row is neither a box nor a polygon")
    return polygon(names[int(index)], numbers)
