"""Faults of the photo itself, which no model should answer through."""

from typing import Literal

import numpy as np
from PIL import Image

from leafscout.diagnosis.preprocess import Pixels

type Flaw = Literal["blank", "dark", "bright", "blurred", "small"]

# The bounds hold at this size, whatever the model's own.
_SIDE = 224
_MIN_PHOTO_SIDE = 64
_BLANK_RANGE = 8
_DARK_HIGHLIGHTS = 70
_BRIGHT_SHADOWS = 170
_BLURRED_SHARPNESS = 0.62


def find_flaw(pixels: Pixels, width: int, height: int) -> Flaw | None:
    image = Image.fromarray(pixels).convert("L").resize((_SIDE, _SIDE))
    share_below = np.cumsum(image.histogram()) / _SIDE**2
    shadows, highlights = np.searchsorted(share_below, (0.01, 0.99))
    if highlights - shadows < _BLANK_RANGE:
        return "blank"
    if min(width, height) < _MIN_PHOTO_SIDE:
        return "small"
    if highlights < _DARK_HIGHLIGHTS:
        return "dark"
    if shadows > _BRIGHT_SHADOWS:
        return "bright"
    return "blurred" if sharpness(image) < _BLURRED_SHARPNESS else None


def sharpness(image: Image.Image) -> float:
    """How abruptly the strongest edges bend, in the softer of the two directions.

    A ratio of second to first differences ignores contrast. High powers let the sharpest parts
    decide, so a leaf in focus before a soft background passes.
    """
    # Averaged as floats: rounding to whole levels would pass for detail in a very soft photo.
    gray = np.asarray(image.convert("F").reduce(2))
    ratios = []
    for lines in (gray, gray.T):
        slope = np.diff(lines)
        bend = np.square(np.diff(slope)).ravel()
        slope = np.square(slope).ravel()
        ratios.append((float(bend @ bend) / (float(slope @ slope) or 1)) ** 0.25)
    return float(min(ratios))
