"""What is kept of each photo in order to compare it with the others."""

import tempfile
from collections.abc import Sequence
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


def take_fingerprints(samples: Sequence[Sample]) -> Fingerprints:
    """One record a readable photo, in a temporary file: 100,000 of them take 2.7 GB.

    The keypoint fields hold the photo, and then its mirror image.
    """
    network = Network(locate_model("fast"))
    prepare = network.spec.preprocessing
    blank = network(np.zeros((prepare.size, prepare.size, 3), np.uint8)).embedding
    assert blank is not None
    fields = [
        ("embedding", "f4", blank.shape),
        ("thumbnail", "u1", (THUMBNAIL, THUMBNAIL)),
        ("border", "u1", (8, 3)),
        ("count", "i4", (2,)),
        ("points", "f2", (2, _KEYPOINTS, 2)),
        ("descriptors", "u1", (2, _KEYPOINTS, 32)),
    ]
    with tempfile.TemporaryFile() as file:
        prints = np.asarray(np.memmap(file, np.dtype(fields), "w+", shape=len(samples)))

    def take(index: int) -> None:
        pixels, record = prepare.pixels(prepare.read(samples[index].path).image), prints[index]
        record["embedding"] = network(pixels).embedding
        marks = [0, prepare.size // 2, -1]
        record["border"] = np.delete(pixels[np.ix_(marks, marks)].reshape(9, 3), 4, 0)
        gray = cv2.resize(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), (SIDE, SIDE))
        record["thumbnail"] = cv2.resize(gray, (THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)
        orb = cv2.ORB.create(_KEYPOINTS, nlevels=4, edgeThreshold=16, fastThreshold=7)
        for side, image in enumerate((gray, cv2.flip(gray, 1))):
            points, descriptors = orb.detectAndCompute(image, None)
            if count := min(len(points), _KEYPOINTS):
                record["count"][side] = count
                record["points"][side, :count] = cv2.KeyPoint.convert(points[:count])
                record["descriptors"][side, :count] = descriptors[:count]

    for _ in track(map_ordered(take, range(len(samples))), "Fingerprinting", len(samples)):
        pass
    return prints
