"""Measure how fast this machine reads and diagnoses photos."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import numpy as np
from PIL import Image

from leafscout.diagnosis.embedded import embedded_models
from leafscout.diagnosis.model import Model
from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.errors import UnreadablePhotoError
from leafscout.parallel import map_ordered


def make_photo(file: Path, width: int, height: int) -> str:
    """Noise at three scales, which compresses about as well as foliage."""
    rng = np.random.default_rng(0)
    layers = [
        Image.fromarray(rng.integers(0, 256, (height // step, width // step, 3), np.uint8))
        for step in (64, 16, 4)
    ]
    coarse, middle, fine = (layer.resize((width, height)) for layer in layers)
    Image.blend(Image.blend(coarse, middle, 0.4), fine, 0.2).save(file, quality=92)
    return str(file)


def photos_per_second(paths: Sequence[str], seconds: float) -> dict[str, float]:
    """For each embedded model, and for decoding alone, which no model can beat."""
    jobs = {"decode only": _decode} | {name: Model(name).diagnose for name in embedded_models()}
    return {name: _rate(job, paths, seconds) for name, job in jobs.items()}


def _decode(path: str) -> object:
    with suppress(UnreadablePhotoError):
        return Preprocessing().read(path)
    return None


def _rate(job: Callable[[str], object], paths: Sequence[str], seconds: float) -> float:
    def until_time_is_up() -> Iterator[str]:
        for path in cycle(paths):
            yield path
            if time.perf_counter() - start > seconds:
                return

    job(paths[0])  # The first call loads code and sizes buffers.
    start = time.perf_counter()
    return sum(1 for _ in map_ordered(job, until_time_is_up())) / (time.perf_counter() - start)
