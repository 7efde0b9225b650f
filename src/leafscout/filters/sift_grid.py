"""A photo as a grid of cells, each with its keypoints' mean SIFT descriptor and a colour patch."""

import cv2
import numpy as np
from numpy.typing import NDArray

CELL = 8
DESCRIPTOR = 128
PATCH = 3
# The length of a descriptor as OpenCV stores it in bytes.
DESCRIPTOR_SCALE = 512


def sift_grid(rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """From (S, S, RGB) to (S/8, S/8, 128 + 27). Colour is in `pixel_unshuffle`'s order."""
    cells = len(rgb) // CELL
    sift = cv2.SIFT.create(500, 3, 0.04, 10, 1.6)
    keypoints, descriptors = sift.detectAndCompute(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), None)
    means = np.zeros((cells * cells, DESCRIPTOR), np.float32)
    if keypoints:
        column, row = (np.array([k.pt for k in keypoints]) // CELL).clip(0, cells - 1).T
        cell = (row * cells + column).astype(int)
        lengths = np.linalg.norm(descriptors, axis=1, keepdims=True).clip(min=1)
        np.add.at(means, cell, descriptors / (lengths * np.bincount(cell)[cell, np.newaxis]))
    described = (means * DESCRIPTOR_SCALE).round().clip(0, 255).reshape(cells, cells, -1)
    small = cv2.resize(rgb, (cells * PATCH, cells * PATCH), interpolation=cv2.INTER_AREA)
    patches = small.reshape(cells, PATCH, cells, PATCH, 3).transpose(0, 2, 4, 1, 3)
    return np.dstack([described, patches.reshape(cells, cells, -1)]).astype(np.uint8)
