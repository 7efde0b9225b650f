"""Piecewise-linear contrast stretch."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

_LEVELS = np.arange(256)


def stretch(rgb: NDArray[np.uint8], bounds: tuple[int, int] | None = None) -> NDArray[np.uint8]:
    """Map `bounds`, or else each channel's own 1st and 99th percentiles, to 0 and 255."""
    image = Image.fromarray(rgb)
    curves = []
    for below in np.reshape(image.histogram(), (-1, 256)).cumsum(1):
        low, high = bounds or np.searchsorted(below, below[-1] * np.array([0.01, 0.99]))
        curves.append(np.interp(_LEVELS, (low, high), (0, 255)) if high > low else _LEVELS)
    return np.asarray(image.point(np.concatenate(curves).round().astype(int).tolist()))
