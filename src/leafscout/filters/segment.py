"""Smooth a photo, and cut its leaf out by Otsu's threshold."""

import cv2
import numpy as np
from numpy.typing import NDArray

_SMALLEST_LEAF = 0.05


def bilateral(
    image: NDArray[np.uint8], window: int, sigma_space: float, sigma_range: float
) -> NDArray[np.uint8]:
    """Each channel of (H, W, channels) alone, in a round window."""
    planes = [cv2.bilateralFilter(p, window, sigma_range, sigma_space) for p in cv2.split(image)]
    return np.stack(planes, 2).astype(np.uint8, copy=False)


def otsu_mask(grey: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """True above the threshold that gives the largest variance between the two sides."""
    return np.asarray(cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1], bool)


def _saturation(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV)[..., 1], np.uint8)


def _yellowness(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Green over blue, which living and dead tissue share and a grey or violet card lacks.

    It is capped, or the threshold would part a leaf's vivid side from its dull one.
    """
    green, blue = rgb[..., 1].astype(np.float32), rgb[..., 2]
    return np.asarray((255 * (green - blue) / (green + blue + 40)).clip(0, 37), np.uint8)


def cut_out_leaf(rgb: NDArray[np.uint8], channel: str) -> NDArray[np.uint8]:
    """Black out the channel's lower side, but for holes: a pale lesion is one."""
    levels = {"saturation": _saturation, "yellowness": _yellowness}[channel](rgb)
    framed = np.pad(otsu_mask(levels), 1).astype(np.uint8)
    outside = 2
    cv2.floodFill(framed, None, (0, 0), (outside,))
    leaf = framed[1:-1, 1:-1] != outside
    return rgb * leaf[..., np.newaxis] if leaf.mean() >= _SMALLEST_LEAF else rgb
