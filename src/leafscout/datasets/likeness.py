"""Whether two photos show the same thing, judged by laying one over the other."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leafscout.datasets.fingerprints import SIDE, THUMBNAIL, Layer

_TURNED_CORRELATION = 0.85
_WARPED_CORRELATION = 0.5
_MIN_MATCHES = 10
_MIN_OVERLAP = 0.3
_PLACE = 12
# Two leaves of one variety can match in a dozen places by their teeth alone.
_MIN_PLACES = 14


def same_picture(first: Any, second: Any) -> bool:
    """The same frame, perhaps flipped, turned, rescaled, recompressed or brightened."""
    one, other = _detail(first["thumbnail"]), _detail(second["thumbnail"])
    turns = (np.rot90(side, turn) for side in (other, other.T) for turn in range(4))
    return any(_correlation(one, turned) >= _TURNED_CORRELATION for turned in turns)


def same_but_reframed(first: Any, second: Any) -> bool:
    """A crop or a tilted copy: keypoints align the two, and the rest then agrees.

    Keypoints alone would also join photos that share only a watermark.
    """
    sides = {Layer.GRAY: second["thumbnail"], Layer.MIRRORED: second["thumbnail"][:, ::-1]}
    for layer, thumbnail in sides.items():
        if (aligned := _align(first, second, layer)) is None:
            continue
        warp = aligned[0]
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


def same_leaf(first: Any, second: Any) -> bool:
    """Another shot, from another angle and in another light: the pigment's pattern matches."""
    if (aligned := _align(first, second, Layer.PIGMENT)) is None:
        return False
    warp, points = aligned
    most, least = np.linalg.svd(warp[:, :2], compute_uv=False)
    # One spot gives many keypoints, so places are counted. A watermark's lie along a line.
    places = np.unique(points // _PLACE, axis=0)
    breadth = np.sqrt(abs(np.linalg.eigvalsh(np.cov(places.T))[0])) if len(places) > 1 else 0
    # A watermark also stays where it is, which a leaf does not.
    moved = np.abs(points @ warp[:, :2].T + warp[:, 2] - points).mean()
    plausible = least > 0.5 and most < 2 and np.linalg.det(warp[:, :2]) > 0
    return bool(plausible and len(places) >= _MIN_PLACES and breadth >= 1 and moved >= 2)


def _align(
    first: Any, second: Any, layer: Layer
) -> tuple[NDArray[np.float64], NDArray[np.float32]] | None:
    """The affine map onto a layer of the second photo, and the first's points that it fits."""
    own, ratio, reach = (layer, 0.9, 6) if layer is Layer.PIGMENT else (Layer.GRAY, 0.8, 4)
    counts = first["count"][own], second["count"][layer]
    if min(counts) < _MIN_MATCHES:
        return None
    nearest = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(
        first["descriptors"][own, : counts[0]], second["descriptors"][layer, : counts[1]], 2
    )
    # Keyed by the target, so that many points cannot all match one.
    matches = {a.trainIdx: a.queryIdx for a, b in nearest if a.distance < ratio * b.distance}
    if len(matches) < _MIN_MATCHES:
        return None
    points = first["points"][own, list(matches.values())].astype(np.float32)
    targets = second["points"][layer, list(matches)].astype(np.float32)
    warp, inliers = cv2.estimateAffine2D(points, targets, ransacReprojThreshold=reach, maxIters=700)
    if warp is None or inliers.sum() < _MIN_MATCHES:
        return None
    return np.asarray(warp), points[inliers[:, 0] > 0]


def _detail(thumbnail: NDArray[Any]) -> NDArray[np.float32]:
    """Fine structure at even contrast, since any two centred leaves have a like outline."""
    image = thumbnail.astype(np.float32)
    detail = image - cv2.GaussianBlur(image, (0, 0), 1.5)
    return np.asarray(detail / (cv2.GaussianBlur(np.abs(detail), (0, 0), 2) + 2), np.float32)


def _correlation(one: NDArray[np.float32], other: NDArray[np.float32]) -> float:
    return float((one * other).sum() / (np.linalg.norm(one) * np.linalg.norm(other) + 1e-3))
