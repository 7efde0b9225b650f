"""Find copies and repeated shots without comparing every pair of photos."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from leafscout.datasets.fingerprints import Fingerprints, take_fingerprints
from leafscout.datasets.likeness import same_but_reframed, same_leaf, same_picture
from leafscout.datasets.sample import FOUND_GROUP, Sample, group_key
from leafscout.parallel import map_ordered
from leafscout.progress import track

# Each photo is checked against this many that look most like it, in each of three ways.
_BY_CONTENT = 6
_BY_LAYOUT = 2
_BY_RINGS = 1
_BLOCK_CELLS = 2**24


@dataclass(frozen=True, slots=True)
class Link:
    first: int
    second: int
    kind: Literal["exact", "copy", "same_leaf"]


def find_links(samples: Sequence[Sample], prints: Fingerprints) -> list[Link]:
    """`samples` need their digests."""
    originals: dict[str, int] = {}
    links = [
        Link(original, index, "exact")
        for index, sample in enumerate(samples)
        if (original := originals.setdefault(sample.digest, index)) != index
    ]
    distinct = np.array(list(originals.values()))
    thumbnails = prints["thumbnail"]
    searches = (
        (prints["embedding"][distinct], _BY_CONTENT),
        (np.stack([_layout(thumbnails[index]) for index in distinct]), _BY_LAYOUT),
        (np.stack([_rings(thumbnails[index]) for index in distinct]), _BY_RINGS),
    )
    candidates = {
        (int(distinct[min(pair)]), int(distinct[max(pair)]))
        for vectors, count in searches
        for pair in _neighbours(vectors, count)
    }

    def check(pair: tuple[int, int]) -> Link | None:
        first, second = prints[pair[0]], prints[pair[1]]
        if same_picture(first, second) or same_but_reframed(first, second):
            return Link(*pair, "copy")
        return Link(*pair, "same_leaf") if same_leaf(first, second) else None

    checked = track(map_ordered(check, sorted(candidates)), "Comparing", len(candidates))
    return [*links, *filter(None, checked)]


def join(count: int, pairs: Iterable[tuple[int, int]]) -> list[list[int]]:
    """The sets of the numbers below `count` that the pairs connect, in order."""
    sets = DisjointSet(range(count))
    for first, second in pairs:
        sets.merge(first, second)
    return sorted(sorted(members) for members in sets.subsets())


def group_copies(samples: Sequence[Sample]) -> list[Sample]:
    return regroup(samples, find_links(samples, take_fingerprints(samples)))


def regroup(samples: Sequence[Sample], links: Iterable[Link]) -> list[Sample]:
    """Give every sample a group. The groups that were given stay whole, and may be joined."""
    firsts: dict[tuple[str, str], int] = {}
    given = [(firsts.setdefault(group_key(s), index), index) for index, s in enumerate(samples)]
    found = [(link.first, link.second) for link in links]
    names = {
        index: f"{FOUND_GROUP}{number}"
        for number, members in enumerate(join(len(samples), given + found), 1)
        for index in members
    }
    return [replace(sample, group=names[index]) for index, sample in enumerate(samples)]


def _layout(thumbnail: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The sizes of the coarse DCT terms, which no flip or quarter turn changes."""
    sizes = np.abs(cv2.dct(thumbnail.astype(np.float32))[:12, :12])
    sizes *= np.add.outer(np.arange(12), np.arange(12))
    upper = np.triu_indices(12)
    both = np.concatenate([np.maximum(sizes, sizes.T)[upper], np.minimum(sizes, sizes.T)[upper]])
    return np.asarray(both / (np.linalg.norm(both) + 1e-6), np.float32)


def _rings(thumbnail: NDArray[np.uint8]) -> NDArray[np.float32]:
    """The spectrum of each circle around the centre, which no tilt changes.

    A tilt's blank corners mislead the embedding, but lie outside the circles.
    """
    radius = (len(thumbnail) - 1) / 2
    polar = cv2.warpPolar(thumbnail, (24, 192), (radius, radius), radius - 1, cv2.INTER_LINEAR)
    spectra = np.abs(np.fft.rfft(polar[:, 2::2], axis=0)[1:11]) * np.sqrt(np.arange(1, 11))[:, None]
    return np.asarray(spectra.ravel() / (np.linalg.norm(spectra) + 1e-6), np.float32)


def _neighbours(vectors: NDArray[np.float32], count: int) -> Iterator[tuple[int, int]]:
    count = min(count, len(vectors) - 1)
    vectors = vectors - vectors.mean(0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    rows = max(_BLOCK_CELLS // len(vectors), 1)
    for start in range(0, len(vectors), rows):
        likeness = vectors[start : start + rows] @ vectors.T
        own = np.arange(len(likeness))
        likeness[own, start + own] = -np.inf
        for _ in range(count):
            nearest = likeness.argmax(1)
            likeness[own, nearest] = -np.inf
            yield from zip((start + own).tolist(), nearest.tolist(), strict=True)
