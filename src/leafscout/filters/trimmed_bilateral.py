"""A bilateral filter that first drops each window's outliers, and two measures of a filter."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

type Plane = NDArray[np.float32]

_LARGEST_EXPONENT = 10


def trimmed_bilateral(
    image: NDArray[np.uint8],
    threshold: float | None = 0.5,
    window: int = 5,
    sigma_space: float = 2,
    sigma_range: float = 25,
) -> NDArray[np.uint8]:
    """Filter each channel of (H, W, channels). With no `threshold`, nothing is trimmed."""
    settings = threshold, window, sigma_space, sigma_range
    planes = [_filter(plane.astype(np.float32), *settings) for plane in np.moveaxis(image, 2, 0)]
    return np.stack(planes, 2).round().astype(np.uint8)


def _filter(
    plane: Plane,
    threshold: float | None,
    window: int,
    sigma_space: float,
    sigma_range: float,
) -> Plane:
    (height, width), reach = plane.shape, window // 2
    # Flattened, each shifted copy is one run of memory. The spare row feeds the spare columns.
    padded = np.pad(plane, ((reach, reach + 1), (reach, reach)), "reflect").ravel()
    stride = width + 2 * reach
    offsets = list(product(range(window), repeat=2))
    samples = [padded[top * stride + left :][: height * stride] for top, left in offsets]
    centre = samples[len(samples) // 2]
    low, high = _bounds(samples, threshold, float(plane.var()))
    if len(trimmed := np.flatnonzero((centre < low) | (centre > high))):
        around = np.stack([sample[trimmed] for sample in samples])
        centre = centre.copy()
        centre[trimmed] = around.mean(0, where=(around >= low[trimmed]) & (around <= high[trimmed]))
    total, mass, weight = (np.zeros_like(centre) for _ in range(3))
    for (top, left), sample in zip(offsets, samples, strict=True):
        np.square(np.subtract(sample, centre, out=weight), out=weight)
        weight *= -0.5 / sigma_range**2
        weight -= ((top - reach) ** 2 + (left - reach) ** 2) / (2 * sigma_space**2)
        np.exp(weight, out=weight)
        weight *= (sample >= low) & (sample <= high)
        mass += weight
        weight *= sample
        total += weight
    filtered: Plane = np.divide(total, mass, out=centre.copy(), where=mass > 0)
    return filtered.reshape(height, stride)[:, :width]


def _bounds(samples: list[Plane], threshold: float | None, whole: float) -> tuple[Plane, Plane]:
    """The levels that each window keeps. They widen where it varies as much as the whole image."""
    sums, squares = np.zeros_like(samples[0]), np.zeros_like(samples[0])
    for sample in samples:
        sums += sample
        squares += sample * sample
    mean = sums / len(samples)
    if threshold is None:
        return mean - 256, mean + 256
    variance = (len(samples) * squares.astype(float) - sums.astype(float) ** 2) / len(samples) ** 2
    depth = np.exp(np.minimum(threshold * variance / (whole or 1), _LARGEST_EXPONENT))
    # The margin keeps samples that lie exactly on a bound, whatever the rounding.
    spread = (depth * np.sqrt(variance.clip(min=0)) + 1e-4).astype(np.float32)
    return mean - spread, mean + spread


def equivalent_looks(flat_region: NDArray[np.uint8]) -> float:
    """ENL: the squared mean over the variance. Higher is smoother."""
    variance = float(flat_region.var())
    return float(flat_region.mean()) ** 2 / variance if variance else np.inf


def edge_saving_index(before: NDArray[np.uint8], after: NDArray[np.uint8]) -> float:
    """ESI: the share of the differences between neighbours that a filter leaves."""
    was, now = (
        sum(int(np.abs(np.diff(image.astype(int), axis=axis)).sum()) for axis in (0, 1))
        for image in (before, after)
    )
    return now / was if was else 1
