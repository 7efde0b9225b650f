"""Read one or more data sets of boxes, whatever their format."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from leafscout.datasets.annotations.boxed import Box, BoxedSample, commonest_label
from leafscout.datasets.annotations.drawn import Drawing, split_named
from leafscout.datasets.annotations.find import (
    MALFORMED,
    YAML,
    PhotoIndex,
    explain,
    files_below,
    read_drawings,
)
from leafscout.datasets.annotations.fit import fit
from leafscout.datasets.annotations.from_classes import model_labelled
from leafscout.datasets.labels import about_tomatoes, standard_label
from leafscout.datasets.manifest import read_manifest
from leafscout.datasets.sample import Split
from leafscout.errors import LeafscoutError, UnreadablePhotoError
from leafscout.parallel import map_ordered
from leafscout.photos.find import find_photos
from leafscout.progress import note, track


def read_boxed(
    locations: Iterable[Path], *, tomato: bool | None = None
) -> tuple[list[BoxedSample], list[str]]:
    """Samples with standard labels, and for each annotation that can't be used, its file and why.

    A photo is left out whole if one of its boxes is bad, since that leaf would teach "no leaf".
    """
    causes: list[str] = []
    samples = [sample for location in locations for sample in _read(location, causes)]
    for cause in causes:
        note(f"Skipped {cause}")
    if not samples:
        raise LeafscoutError("no annotation can be used")
    if tomato is None:
        tomato = about_tomatoes(box.label for sample in samples for box in sample.boxes)
    named = {}
    for sample in samples:
        boxes = tuple(
            replace(b, label=standard_label(b.label, tomato=tomato)) for b in sample.boxes
        )
        named[sample.path] = replace(sample, label=commonest_label(boxes), boxes=boxes)
    return list(named.values()), causes


def _read(location: Path, causes: list[str]) -> list[BoxedSample]:
    location = Path(os.path.abspath(location))
    if not location.exists():
        raise LeafscoutError(f"no such data folder or annotation file: {location}")
    root = location if location.is_dir() else location.parent
    one_file = location.is_file() and location.suffix.lower() not in YAML
    if root.name.lower() == "annotations":
        root = root.parent
    photos, known = list(find_photos([root])), len(causes)
    index = PhotoIndex(photos)
    drawings = list(read_drawings([location] if one_file else [*files_below(root)], index, causes))
    if not drawings:
        return model_labelled(location) if len(causes) == known else []

    def place(drawing: Drawing) -> tuple[str, tuple[Box, ...] | str]:
        path = ""
        try:
            path = index.locate(drawing)
            return path, fit(drawing, path)
        except (*MALFORMED, UnreadablePhotoError) as error:
            return path, f"{drawing.file}{f', for {path}' if path else ''}: {explain(error)}"

    placed = list(track(map_ordered(place, drawings), "Reading boxes", len(drawings)))
    manifest, lists = root / "manifest.csv", _voc_lists(root)
    listed = {s.path: s for s in read_manifest(manifest, "")} if manifest.is_file() else {}
    samples: dict[str, BoxedSample] = {}

    def add(path: str, boxes: tuple[Box, ...], split: Split | None) -> None:
        row, folders = listed.get(path), Path(path).relative_to(root.parent).parts[:-1]
        split = (row and row.split) or split or lists.get(Path(path).stem) or _split_in(folders)
        samples[path] = BoxedSample(
            path, "", root.name, row.group if row else None, split, boxes=boxes
        )

    for drawing, (path, boxes) in zip(drawings, placed, strict=True):
        if isinstance(boxes, str):
            causes.append(boxes)
        elif path in samples:
            causes.append(f"{drawing.file}: {path} has boxes from another entry already")
        else:
            shared = not drawing.names[0].endswith(".*")
            add(path, boxes, drawing.split or (_split_in([drawing.file.stem]) if shared else None))
    undrawn = sorted({*photos} - {path for path, _ in placed})
    if undrawn and all(drawing.relative for drawing in drawings):
        note(f"{len(undrawn)} photos in {root} have no label file: in YOLO, that means no boxes")
        for path in undrawn:
            add(path, (), None)
    elif undrawn and not one_file:
        note(f"{len(undrawn)} photos in {root} have no annotation, and are left out")
    return list(samples.values())


def _split_in(names: Iterable[str]) -> Split | None:
    """From names such as `valid` or `instances_train2017`. The innermost counts."""
    return split_named(reversed(re.findall("[a-z]+", " ".join(names).lower())))


def _voc_lists(root: Path) -> dict[str, Split]:
    return {
        name.strip(): split
        for file in sorted(root.glob("ImageSets/Main/*.txt"))
        if (split := split_named([file.stem]))
        for name in file.read_text("utf-8-sig", "replace").splitlines()
    }
