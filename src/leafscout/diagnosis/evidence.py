"""Where in the frame a network finds support for a label."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from leafscout.diagnosis.network import Network, Outputs
from leafscout.diagnosis.preprocess import Pixels

type Heatmap = NDArray[np.float32]

_CELLS = 7
# A patch covers several cells, since a lesion's neighbours would otherwise stand in for it.
_PATCH = 2


def evidence_map(network: Network, pixels: Pixels, outputs: Outputs, label: int) -> Heatmap:
    """(rows, columns) from 0 to 1. All 0 where no part counts for more than another."""
    if outputs.evidence is None:
        support = _occlusion(network, pixels, _lead(outputs, label), label)
    else:
        support = outputs.evidence[label]
    # One spot that speaks against the label must not light up all the rest.
    support = support.clip(0) - max(float(support.min()), 0)
    return np.asarray(support / (support.max() or 1), np.float32)


def _occlusion(network: Network, pixels: Pixels, lead: float, label: int) -> Heatmap:
    """How far the label's lead falls when a patch is painted over, averaged for each cell."""
    rows, columns = (np.linspace(0, side, _CELLS + 1, dtype=int) for side in pixels.shape[:2])
    plain = np.median(pixels, (0, 1))
    falls, covers = np.zeros((2, _CELLS, _CELLS), np.float32)
    for row, column in product(range(_CELLS - _PATCH + 1), repeat=2):
        hidden = pixels.copy()
        hidden[rows[row] : rows[row + _PATCH], columns[column] : columns[column + _PATCH]] = plain
        cells = np.s_[row : row + _PATCH, column : column + _PATCH]
        falls[cells] += max(lead - _lead(network(hidden), label), 0)
        covers[cells] += 1
    return np.asarray(falls / covers)


def _lead(outputs: Outputs, label: int) -> float:
    """The log-odds, which unlike a probability still move when the network is sure."""
    return float(outputs.logits[label] - np.logaddexp.reduce(np.delete(outputs.logits, label)))
