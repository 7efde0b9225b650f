"""Time the papers' filters, and exported models from file to diagnosis, on one core.

python benchmarks/paper_speed.py plantvillage/test MODEL... > docs/methods/results/speed.json
"""

import json
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

import leafscout
from leafscout.filters import nonlocal_means, steps
from leafscout.filters.trimmed_bilateral import edge_saving_index, equivalent_looks

PHOTOS = 15


def milliseconds(work: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    seconds = []
    for one in inputs:
        start = time.perf_counter()
        work(one)
        seconds.append(time.perf_counter() - start)
    return round(1000 * statistics.median(seconds), 1)


def by_shifted_planes(grey: nonlocal_means.Levels, patch: int, reach: int) -> Any:
    """The plain sums again, in the order that suits NumPy best: a whole plane at a time."""
    own = grey[reach:-reach, reach:-reach]
    height, width = (side - patch + 1 for side in own.shape)
    for down, right in product(range(-reach, reach + 1), repeat=2):
        if down or right:
            other, total = grey[reach + down :, reach + right :], np.zeros((height, width), "i4")
            for top, left in product(range(patch), repeat=2):
                at = np.s_[top : top + height, left : left + width]
                total += np.square(own[at] - other[at])
            yield down, right, total


def main(folder: Path, models: Sequence[str]) -> None:
    cv2.setNumThreads(1)
    paths = sorted(folder.glob("*/*.jpg"))
    paths = paths[:: len(paths) // PHOTOS][:PHOTOS]
    small, large = (
        [np.asarray(Image.open(path).resize((side, side))) for path in paths] for side in (224, 256)
    )
    filters = {
        "stretch": (steps.Stretch(), small),
        "non-local means, integral image": (nonlocal_means.integral_nlm, small),
        "the same, with 11-pixel patches": (lambda x: nonlocal_means.integral_nlm(x, 11), small),
        "non-local means, plain, patch by patch": (nonlocal_means.plain_nlm, small[::3]),
        "non-local means, plain, plane by plane": (
            lambda x: nonlocal_means._average(x, 5, 5, 10, "f4", by_shifted_planes),
            small[::3],
        ),
        "trimmed bilateral": (steps.TrimmedBilateral(), large),
        "SIFT grid": (steps.SiftGrid(), large),
        "bilateral": (steps.Bilateral(), large),
        "Otsu": (steps.Otsu(), large),
    }
    # The top left corner of a PlantVillage photo is background.
    pairs = [(photo[..., 1], steps.TrimmedBilateral()(photo)[..., 1]) for photo in large]
    looks = np.median([[equivalent_looks(one[:24, :24]) for one in pair] for pair in pairs], 0)
    loaded = [leafscout.load(name) for name in models]
    figures = {
        "format_version": 1,
        "filters": {
            name: {"side": len(photos[0]), "n": len(photos), "ms": milliseconds(work, photos)}
            for name, (work, photos) in filters.items()
        },
        "trimmed bilateral": {
            "ENL before": round(looks[0]),
            "ENL after": round(looks[1]),
            "ESI": round(statistics.median(edge_saving_index(*pair) for pair in pairs), 2),
        },
        "models": {model.spec.recipe: milliseconds(model.diagnose, paths) for model in loaded},
    }
    print(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
