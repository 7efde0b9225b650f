"""Uncertainty by group: shots of one leaf are one piece of evidence, not several."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest

from leafscout.datasets.sample import group_key
from leafscout.evaluation.predictions import Prediction
from leafscout.evaluation.scores import Interval, Rate

_RESAMPLES = 1000


def group_numbers(predictions: Sequence[Prediction]) -> NDArray[np.int_]:
    numbers: dict[tuple[str, str], int] = {}
    return np.array([numbers.setdefault(group_key(p.sample), len(numbers)) for p in predictions])


def resampled_weights(predictions: Sequence[Prediction]) -> Iterator[NDArray[np.int_]]:
    """How often each photo is drawn, in each bootstrap resample of whole groups."""
    groups = group_numbers(predictions)
    count, rng = groups.max() + 1, np.random.default_rng(0)
    for _ in range(_RESAMPLES):
        yield np.bincount(rng.integers(count, size=count), minlength=count)[groups]


def middle_95(values: Sequence[float]) -> Interval:
    low, high = np.quantile(values, (0.025, 0.975))
    return float(low), float(high)


def rate(predictions: Sequence[Prediction], hits: Sequence[bool]) -> Rate:
    if not predictions:
        return Rate(n=0, value=None, interval=None)
    flags = np.array(hits)
    if flags.all() or not flags.any():
        # Every resample would agree, and claim a certainty that a few photos cannot give.
        groups = int(group_numbers(predictions).max()) + 1
        interval = tuple(binomtest(groups * int(flags[0]), groups).proportion_ci(method="wilson"))
    else:
        interval = middle_95([w @ flags / w.sum() for w in resampled_weights(predictions)])
    return Rate(n=len(flags), value=flags.mean(), interval=interval)
