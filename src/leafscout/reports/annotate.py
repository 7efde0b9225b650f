"""Copies of photos with their boxes, labels, masks and evidence drawn on."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from leafscout.advice.facts import conditions
from leafscout.diagnosis.crop import window_around
from leafscout.diagnosis.evidence import Heatmap
from leafscout.diagnosis.examination import Examination
from leafscout.diagnosis.result import Diagnosis, Leaf
from leafscout.diagnosis.severity import Outline
from leafscout.errors import LeafscoutError, UnreadablePhotoError
from leafscout.photos.decode import read_photo
from leafscout.reports.pictures import encode

_SIDE = 1200
_TEXT = 22
# Told apart from foliage, and from each other with any common colour blindness.
_SICK, _HEALTHY, _UNSURE = (255, 176, 0), (100, 200, 255), (225, 225, 225)
_LESION, _EVIDENCE = (255, 0, 200), (255, 60, 0)


def claim_folder(folder: Path, paths: Sequence[str]) -> None:
    """Refuse a folder where this search, or a later one, would take copies for photos."""
    if folder.exists() and not folder.is_dir():
        raise LeafscoutError(f"{folder} is a file: name a folder for the annotated copies")
    for path in paths:
        if folder.resolve().is_relative_to(Path(path).resolve()):
            raise LeafscoutError(f"{folder} is among the photos in {path}: choose a folder outside")
    folder.mkdir(parents=True, exist_ok=True)


def write_annotated(examined: Examination, evidence: Heatmap, folder: Path) -> None:
    """Never replaces a file: a name that is taken gets a number, unless it has this very copy."""
    path = examined.diagnosis.path
    assert path is not None
    picture = annotate(read_photo(path, min_side=_SIDE).image, examined, evidence)
    jpeg = encode(picture, "JPEG", quality=88)
    stem = os.fsdecode(os.fsencode(Path(path).stem)[:200])
    number = 1
    while True:
        file = folder / f"{stem}.annotated{f'-{number}' if number > 1 else ''}.jpg"
        try:
            with file.open("xb") as out:
                out.write(jpeg)
            return
        except FileExistsError:
            if file.is_file() and file.read_bytes() == jpeg:
                return
            number += 1


def annotate(photo: Image.Image, examined: Examination, evidence: Heatmap) -> Image.Image:
    """The leaves on the left and the evidence on the right, under the verdict. No metadata."""
    diagnosis = examined.diagnosis
    if diagnosis.width is None:
        raise UnreadablePhotoError(diagnosis.error)
    scale = _SIDE / max(photo.size)
    size = (max(round(photo.width * scale), 1), max(round(photo.height * scale), 1))
    photo = photo.resize(size, Image.Resampling.BICUBIC)
    heat = photo.convert("L").convert("RGB")
    heat.paste(_EVIDENCE, mask=_stretched(evidence**2 * 0.7, size))
    for outline in filter(None, (leaf.outline for leaf in examined.leaves)):
        _draw_masks(photo, outline)
    for leaf in reversed(diagnosis.leaves):
        left, top, right, bottom = (edge * size[0] / diagnosis.width for edge in leaf.xyxy)
        colour = _UNSURE if not leaf.label else _HEALTHY if leaf.label == "healthy" else _SICK
        draw_box(photo, (left, top, right, bottom), _finding(leaf), colour)
    panel, bar = max(size[0], _SIDE // 2), 2 * _TEXT
    sheet = Image.new("RGB", (2 * panel, size[1] + bar))
    titles = (_verdict(diagnosis), f"Evidence for {_name(diagnosis.candidates[0].label)}")
    for left, title, picture in zip((0, panel), titles, (photo, heat), strict=True):
        sheet.paste(picture, (left, bar))
        ImageDraw.Draw(sheet).text((left + 8, _TEXT), title, "white", _font(), anchor="lm")
    return sheet


def draw_box(
    image: Image.Image,
    xyxy: tuple[float, float, float, float],
    text: str,
    colour: tuple[int, int, int],
) -> None:
    draw, font = ImageDraw.Draw(image), _font()
    draw.rectangle(xyxy, outline=colour, width=3)
    width = draw.textlength(text, font) + 8
    x, y = max(min(xyxy[0], image.width - width), 0), min(xyxy[1], image.height - _TEXT - 6)
    draw.rectangle((x, y, x + width, y + _TEXT + 6), colour)
    draw.text((x + 4, y), text, "black", font)


def _draw_masks(photo: Image.Image, outline: Outline) -> None:
    left, top, right, bottom = window_around(outline.xyxy, photo.size, 0)
    size = (right - left, bottom - top)
    leaf = _stretched(outline.leaf, size).point(lambda level: 255 * (level > 127))
    rim = leaf.filter(ImageFilter.FIND_EDGES).filter(ImageFilter.MaxFilter(3))
    photo.paste(_LESION, (left, top, right, bottom), _stretched(outline.lesions * 0.5, size))
    photo.paste("white", (left, top, right, bottom), rim)


def _stretched(shares: NDArray[np.floating | np.bool_], size: tuple[int, int]) -> Image.Image:
    return Image.fromarray((shares * 255).astype(np.uint8)).resize(size, Image.Resampling.BICUBIC)


def _font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(_TEXT)


def _name(label: str) -> str:
    return conditions()[label].name if label in conditions() else " ".join(label.split())


def _finding(result: Leaf | Diagnosis) -> str:
    named = f"{_name(result.label)} {min(result.confidence or 0, 0.99):.0%}" if result.label else ""
    measured = "" if result.severity is None else f", {result.severity:.0f}% affected"
    return (named or "Unsure") + measured


def _verdict(diagnosis: Diagnosis) -> str:
    if diagnosis.status == "not_tomato_leaf":
        return "Not a leaf of this model's crop"
    others = [_name(label) for label in diagnosis.diseases if label != diagnosis.label]
    return _finding(diagnosis) + (f". On single leaves: {', '.join(others)}" if others else "")
