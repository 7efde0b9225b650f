"""Fit a drawing to its photo as that is seen: upright."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leafscout.datasets.annotations.boxed import Box
from leafscout.datasets.annotations.drawn import Drawing, Shape, number
from leafscout.photos.decode import read_photo
from leafscout.photos.exif import read_orientation

type Size = tuple[float, float]

# A hand overshoots the frame by a little. More than this means boxes of another photo.
_OVERSHOOT = 0.15
_SAME_SHAPE = 0.02
# For the EXIF orientations that swap width and height: whether x and y then run backwards.
_REVERSED = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


def fit(drawing: Drawing, path: str) -> tuple[Box, ...]:
    """Most tools show a photo upright, but some draw on its pixels as they are stored.

    The recorded size tells which, and where there is none, the frame that the boxes fit in.
    """
    shapes, photo = drawing.shapes(), read_photo(path, min_side=16)
    upright: Size = (photo.width, photo.height)
    with Image.open(path) as image:
        reversal = _REVERSED.get(read_orientation(image))
    frames = [(upright, None), *([(upright[::-1], reversal)] if reversal else [])]
    recorded = _recorded_size(drawing)
    if drawing.relative:
        frames = [((1, 1), None)]
    elif recorded:
        # A photo that was only scaled since keeps its boxes. One that was turned can't be told.
        alike = [(recorded, turn) for size, turn in frames if _same_shape(size, recorded)]
        if not alike:
            raise ValueError(
                "it is for a photo of {:g} x {:g} pixels, not {} x {}".format(*recorded, *upright)
            )
        frames = alike + [frame for frame in frames if frame[1] != alike[0][1]]
    overshoots = [_overshoot(shapes, size) for size, _ in frames]
    best = int(np.argmin(np.maximum(overshoots, _SAME_SHAPE)))
    if recorded and overshoots[0] <= _OVERSHOOT:
        best = 0
    if overshoots[best] > _OVERSHOOT:
        raise ValueError("a box lies far outside the photo")
    return tuple(dict.fromkeys(_box(shape, *frames[best]) for shape in shapes))


def _recorded_size(drawing: Drawing) -> Size | None:
    try:
        width, height = map(number, drawing.size)
    except ValueError:
        return None
    return (width, height) if width > 0 and height > 0 else None


def _same_shape(one: Size, other: Size) -> bool:
    return abs(one[0] * other[1] / (one[1] * other[0]) - 1) <= _SAME_SHAPE


def _overshoot(shapes: list[Shape], size: Size) -> float:
    return max((np.abs(shape.corners / size - 0.5).max() - 0.5 for shape in shapes), default=0)


def _box(shape: Shape, size: Size, reversal: tuple[bool, bool] | None) -> Box:
    def upright(points: NDArray[np.float64]) -> NDArray[np.float64]:
        points = (points / size).clip(0, 1)
        if reversal:
            points = np.where(reversal, 1 - points[:, ::-1], points[:, ::-1])
        return points.round(6)

    corners = upright(shape.corners)
    (left, top), (right, bottom) = corners.min(0).tolist(), corners.max(0).tolist()
    if left == right or top == bottom:
        raise ValueError(f"a box of {shape.label} has no area within the photo")
    outline = upright(shape.outline).ravel().tolist() if len(shape.outline) > 2 else ()
    return Box(shape.label, (left, top, right, bottom), tuple(outline))
