"""How much of a leaf is affected."""

from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafscout.diagnosis.crop import Xyxy

# These mottle, curl or stipple the whole leaf, and leave no lesion to outline.
WITHOUT_LESIONS = frozenset({"mosaic_virus", "yellow_leaf_curl_virus", "spider_mites"})
_HORSFALL_BARRATT_BOUNDS = (0, 3, 6, 12, 25, 50, 75, 87, 94, 97)
_LEAST_LEAF_SHARE = 0.1
_MOST_DOUBT = 0.2
_LEAF_IF_LESION = 0.2
_CLEAR_LESION = 0.85


@dataclass(frozen=True, slots=True)
class Outline:
    """Masks over `xyxy`, which is in fractions of the frame and may reach beyond it."""

    xyxy: Xyxy
    leaf: NDArray[np.bool_]
    lesions: NDArray[np.bool_]

    @property
    def severity(self) -> float:
        return float(100 * self.lesions.sum() / self.leaf.sum())

    @property
    def area(self) -> float:
        """The leaf's share of the frame."""
        left, top, right, bottom = self.xyxy
        return float((right - left) * (bottom - top) * self.leaf.mean())


def read_outline(xyxy: Xyxy, masks: NDArray[np.float32]) -> Outline | None:
    """From the (leaf and lesion, rows, columns) probabilities. None if the leaf is unclear."""
    # Dead tissue at the edge looks much like background, so a clear lesion needs less.
    leaf = (masks[0] > 0.5) | ((masks[0] > _LEAF_IF_LESION) & (masks[1] > _CLEAR_LESION))
    doubt = np.minimum(masks[0], 1 - masks[0]).sum()
    if leaf.mean() < _LEAST_LEAF_SHARE or doubt > _MOST_DOUBT * leaf.sum():
        return None
    return Outline(xyxy, leaf, leaf & (masks[1] > 0.5))


def overall_severity(outlines: Iterable[Outline]) -> float | None:
    """Percent of all their area together."""
    measured = [(outline.severity, outline.area) for outline in outlines]
    if not measured:
        return None
    percents, areas = zip(*measured, strict=True)
    return round(float(np.average(percents, weights=areas)), 1)


def horsfall_barratt(percent: float | None) -> int | None:
    """From 1 (nothing) to 12 (all of it). A bound belongs to the class below it."""
    if percent is None:
        return None
    return 12 if percent >= 100 else bisect_left(_HORSFALL_BARRATT_BOUNDS, percent) + 1
