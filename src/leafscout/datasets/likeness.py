"""Whether two photos show the same thing, judged by laying one over the other."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leafscout.datasets.fingerprints import SIDE, THUMBNAIL

_TURNED_CORRELATION = 0.85
_WARPED_CORRELATION = 0.5
_MIN_MATCHES = 10
_MIN_OVERLAP = 0.3


def same_picture(first: Any, second: Any) -> bool:
    """The same frame, perhaps flipped, turned, rescaled, recompressed or brightened."""
    one, other = _detail(first["thumbnail"]), _detail(second["thumbnail"])
    turns = (np.rot90(side, turn) for side in (other, other.T) for turn in range(4))
    return any(_correlation(one, turned) >= _TURNED_CORRELATION for turned in turns)


def same_leaf(first: Any, second: Any) -> bool:
    """A crop, a tilted copy or another shot: keypoints align the two, and the rest then agrees.

    Keypoints alone would also join photos that share only a watermark.
    """
    for side, thumbnail in enumerate((second["thumbnail"], second["thumbnail"][:, ::-1])):
        if (warp := _align(first, second, side)) is None:
            continue
        warp[:, 2] *= THUMBNAIL / SIDE
        size = (THUMBNAIL, THUMBNAIL)
        moved = cv2.warpAffine(first["thumbnail"], warp, size, borderMode=cv2.BORDER_REPLICATE)
        overlap = cv2.warpAffine(np.ones(size, np.uint8), warp, size) > 0
        smaller = min(abs(np.linalg.det(warp[:, :2])), 1)
        if smaller < 0.15 or overlap.mean() < _MIN_OVERLAP * smaller:
            continue
        if (
            _correlation(_detail(moved)[overlap], _detail(thumbnail)[overlap])
            >= _WARPED_CORRELATION
        ):
            return True
    return False


def _align(first: Any, second: Any, side: int) -> NDArray[np.float64] | None:
    counts = first["count"][0], second["count"][side]
    if min(counts) < _MIN_MATCHES:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(
        first["descriptors"][0, : counts[0]], second["descriptors"][side, : counts[1]], 2
    )
    # Keyed by the target, so that many points cannot all match one.
    matches = {a.trainIdx: a.queryIdx for a, b in nearest if a.distance < 0.8 * b.distance}
    if len(matches) < _MIN_MATCHES:
        return None
    warp, inliers = cv2.estimateAffine2D(
        first["points"][0, list(matches.values())].astype(np.float32),
        second["points"][side, list(matches)].astype(np.float32),
        ransacReprojThreshold=4,
        maxIters=500,
    )
    return np.asarray(warp) if warp is not None and inliers.sum() >= _MIN_MATCHES else None


def _detail(thumbnail: NDArray[Any]) -> NDArray[np.float32]:
    """Fine structure at even contrast, since any two centred leaves have a like outline."""
    image = thumbnail.astype(np.float32)
    detail = image - cv2.GaussianBlur(image, (0, 0), 1.5)
    return np.asarray(detail / (cv2.GaussianBlur(np.abs(detail), (0, 0), 2) + 2), np.float32)


def _correlation(one: NDArray[np.float32], other: NDArray[np.float32]) -> float:
    return float((one * other).sum() / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-3))
