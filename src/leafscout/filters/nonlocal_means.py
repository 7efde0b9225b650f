"""Non-local means: each pixel becomes a mean of its neighbours, weighted by how alike patches are.

Weights come from grey and apply to every channel, so symptoms keep their colour.
"""

from collections.abc import Callable, Iterator
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import DTypeLike, NDArray
from PIL import Image

type Floats = NDArray[np.floating]
type Levels = NDArray[np.int32]
# Each offset, down and right, with each pixel's summed squared difference from the patch there.
type Distances = Iterator[tuple[int, int, Levels]]


def integral_nlm(
    rgb: NDArray[np.uint8], patch: int = 5, search: int = 11, h: float = 10, dtype: DTypeLike = "f4"
) -> Floats:
    """(H, W, RGB), unrounded. The time does not depend on `patch`."""
    return _average(rgb, patch, search // 2, h, dtype, _by_integral_image)


def plain_nlm(
    rgb: NDArray[np.uint8], patch: int = 5, search: int = 11, h: float = 10, dtype: DTypeLike = "f4"
) -> Floats:
    """The same result by comparing each pair of patches in full: the paper's yardstick."""
    return _average(rgb, patch, search // 2, h, dtype, _by_patches)


def _average(
    rgb: NDArray[np.uint8],
    patch: int,
    reach: int,
    h: float,
    dtype: DTypeLike,
    distances: Callable[[Levels, int, int], Distances],
) -> Floats:
    height, width, _ = rgb.shape
    grey = np.asarray(Image.fromarray(rgb).convert("L"), np.int32)
    own = rgb.transpose(2, 0, 1).astype(dtype, order="C")
    planes = np.pad(own, ((0, 0), (reach, reach), (reach, reach)), "reflect")
    total = np.zeros_like(own)
    mass, largest = np.zeros((2, height, width), dtype)
    padded = np.pad(grey, reach + patch // 2, "reflect")
    for down, right, distance in distances(padded, patch, reach):
        weight = distance.astype(dtype)
        weight *= -1 / (patch * h) ** 2
        np.exp(weight, out=weight)
        total += weight * planes[:, reach + down :, reach + right :][:, :height, :width]
        mass += weight
        np.maximum(largest, weight, out=largest)
    # The centre counts as much as its best match, or alone where nothing matches.
    centre = np.where(largest >= np.finfo(largest.dtype).tiny, largest, 1)
    averaged: Floats = (total + centre * own) / (mass + centre)
    return averaged.transpose(1, 2, 0)


def _by_patches(grey: Levels, patch: int, reach: int) -> Distances:
    patches = sliding_window_view(grey, (patch, patch))
    own = patches[reach:-reach, reach:-reach]
    for down, right in product(range(-reach, reach + 1), repeat=2):
        if down or right:
            gaps = own - patches[reach + down :, reach + right :][: own.shape[0], : own.shape[1]]
            yield down, right, np.einsum("yxij,yxij->yx", gaps, gaps)


def _by_integral_image(grey: Levels, patch: int, reach: int) -> Distances:
    """Likeness is mutual, so one integral image serves an offset and its opposite."""
    height, width = (side - 2 * reach - patch + 1 for side in grey.shape)
    for down, right in product(range(reach + 1), range(-reach, reach + 1)):
        if (down, right) <= (0, 0):
            continue
        # The pixels of the photo, and those from which this offset lands on it.
        before = max(right, 0)
        top, left = reach - down, reach - before
        rows, columns = height + down + patch - 1, width + abs(right) + patch - 1
        gaps = grey[top:, left:][:rows, :columns] - grey[reach:, left + right :][:rows, :columns]
        # The running sums may wrap around. Their differences are small, and so still exact.
        integral = np.zeros((rows + 1, columns + 1), np.int32)
        np.square(gaps, out=integral[1:, 1:])
        integral.cumsum(1, np.int32, integral).cumsum(0, np.int32, integral)
        strips = integral[patch:] - integral[:-patch]
        distance = strips[:, patch:] - strips[:, :-patch]
        yield down, right, distance[down:, before : before + width]
        yield -down, -right, distance[:height, before - right : before - right + width]
