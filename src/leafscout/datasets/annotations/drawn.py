"""Annotations as a file gives them, before they are fitted to their photo."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from leafscout.datasets.sample import SPLIT_SPELLINGS, Split


@dataclass(frozen=True, slots=True)
class Shape:
    """Both are (points, xy). The box is the smallest around `corners`."""

    label: str
    corners: NDArray[np.float64]
    outline: NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Drawing:
    """One photo's shapes. They are parsed on call, so that a bad one costs only its own photo."""

    file: Path
    # What the photo may be called, the likeliest first.
    names: tuple[str, ...]
    shapes: Callable[[], list[Shape]]
    # The (width, height) that the file records, which may be missing or 0.
    size: tuple[object, object] = (0, 0)
    # Whether the points are fractions of the frame, and not pixels.
    relative: bool = False
    split: Split | None = None


def box(label: object, corners: Iterable[object], outline: Iterable[object] = ()) -> Shape:
    if label is None or not str(label).strip():
        raise ValueError("a box has no class name")
    return Shape(str(label).strip(), _points(corners), _points(outline))


def polygon(label: object, points: Iterable[object]) -> Shape:
    points = list(points)
    return box(label, points, points)


def split_named(words: Iterable[str]) -> Split | None:
    return next(filter(None, (SPLIT_SPELLINGS.get(word.lower()) for word in words)), None)


def number(value: object) -> float:
    """Some tools write a decimal comma where the locale has one."""
    return float(str(value).replace(",", "."))


def _points(numbers: Iterable[object]) -> NDArray[np.float64]:
    points = np.array([number(value) for value in numbers]).reshape(-1, 2)
    if not np.isfinite(points).all():
        raise ValueError("a coordinate is not a number")
    return points
