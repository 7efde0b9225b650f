"""What is kept of each photo in order to compare it with the others."""

import tempfile
from collections.abc import Sequence
from enum import IntEnum
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from leafscout.datasets.sample import Sample
from leafscout.diagnosis.embedded import locate_model
from leafscout.diagnosis.network import Network
from leafscout.parallel import map_ordered
from leafscout.progress import track

SIDE = 224
THUMBNAIL = 56
_KEYPOINTS = 300

type Fingerprints = NDArray[Any]


class Layer(IntEnum):
    GRAY = 0
    MIRRORED = 1
    PIGMENT = 2


def take_fingerprints(samples: Sequence[Sample]) -> Fingerprints:
    """One record a readable photo, in a temporary file: 100,000 of them take 4 GB.

    The keypoint fields have a row for each of `Layer`.
    """
    network = Network(locate_model("fast"))
    prepare = network.spec.preprocessing
    blank = network(np.zeros((prepare.size, prepare.size, 3), np.uint8)).embedding
    assert blank is not None
    fields = [
        ("embedding", "f4", blank.shape),
        ("thumbnail", "u1", (THUMBNAIL, THUMBNAIL)),
        ("border", "u1", (8, 3)),
        ("count", "i4", (len(Layer),)),
        ("points", "f2", (len(Layer), _KEYPOINTS, 2)),
        ("descriptors", "u1", (len(Layer), _KEYPOINTS, 32)),
    ]
    with tempfile.TemporaryFile() as file:
        prints = np.asarray(np.memmap(file, np.dtype(fields), "w+", shape=len(samples)))

    def take(index: int) -> None:
        pixels, record = prepare.load(samples[index].path), prints[index]
        record["embedding"] = network(pixels).embedding
        marks = [0, prepare.size // 2, -1]
        record["border"] = np.delete(pixels[np.ix_(marks, marks)].reshape(9, 3), 4, 0)
        gray = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (SIDE, SIDE))
        record["thumbnail"] = cv2.resize(gray, (THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)
        orb = cv2.ORB.create(_KEYPOINTS, nlevels=4, edgeThreshold=16, fastThreshold=7)
        for layer, image in zip(Layer, (gray, cv2.flip(gray, 1), _pigment(pixels)), strict=True):
            points, descriptors = orb.detectAndCompute(image, None)
            if count := min(len(points), _KEYPOINTS):
                record["count"][layer] = count
                record["points"][layer, :count] = cv2.KeyPoint.convert(points[:count])
                record["descriptors"][layer, :count] = descriptors[:count]

    for _ in track(map_ordered(take, range(len(samples))), "Fingerprinting", len(samples)):
        pass
    return prints


def _pigment(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Red over green. Shading cancels, so lesions and veins look the same in another light."""
    smooth = cv2.GaussianBlur(cv2.resize(pixels, (SIDE, SIDE)), (0, 0), 1).astype(np.float32) + 10
    ratio = np.log(smooth[..., 0] / smooth[..., 1])
    middle = ratio[SIDE // 4 : -SIDE // 4 : 4, SIDE // 4 : -SIDE // 4 : 4]
    return np.asarray(np.clip(96 + 500 * (ratio - np.median(middle)), 0, 255), np.uint8)
