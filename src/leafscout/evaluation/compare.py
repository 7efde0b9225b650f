"""Models side by side on the same photos."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.stats import binomtest

from leafscout.datasets.sample import Sample
from leafscout.diagnosis.model import Model
from leafscout.errors import LeafscoutError
from leafscout.evaluation.intervals import group_numbers
from leafscout.evaluation.metrics import named, score
from leafscout.evaluation.predictions import Prediction, predict
from leafscout.evaluation.scores import Interval

_TIMED_PHOTOS = 15
_PERMUTATIONS = 10_000


@dataclass(frozen=True, slots=True)
class Entry:
    model: str
    n: int
    accuracy: float | None
    accuracy_interval: Interval | None
    macro_f1: float | None
    # Of the difference in accuracy from the first model.
    p_value: float | None
    parameters: int
    megabytes: float
    milliseconds: float


def compare(models: dict[str, Model], samples: Sequence[Sample]) -> list[Entry]:
    answers = {name: named(predict(model, samples)) for name, model in models.items()}
    # One model may have as a class what another refuses.
    shared = set.intersection(*({p.sample for p in part} for part in answers.values()))
    if not shared:
        raise LeafscoutError("the data has no labelled leaves to compare the models on")
    answers = {name: [p for p in part if p.sample in shared] for name, part in answers.items()}
    first = next(iter(answers.values()))
    entries = []
    for name, model in models.items():
        scores = score(answers[name])
        entries.append(
            Entry(
                model=name,
                n=scores.n,
                accuracy=scores.accuracy,
                accuracy_interval=scores.accuracy_interval,
                macro_f1=scores.macro_f1,
                p_value=None if answers[name] is first else paired_test(first, answers[name]),
                parameters=model.spec.parameters,
                megabytes=model.path.stat().st_size / 1e6,
                milliseconds=_latency(model, [p.sample.path for p in first[:_TIMED_PHOTOS]]),
            )
        )
    return entries


def paired_test(first: Sequence[Prediction], second: Sequence[Prediction]) -> float:
    """Two-sided, swapping the models' answers for whole groups at random.

    Where no group differs by more than one photo, that is McNemar's exact test.
    """
    gains = [b.right - a.right for a, b in zip(first, second, strict=True)]
    by_group = np.bincount(group_numbers(first), gains)
    by_group = by_group[by_group != 0]
    if not by_group.size:
        return 1
    if np.abs(by_group).max() == 1:
        return float(binomtest(int((by_group > 0).sum()), by_group.size).pvalue)
    rng, observed = np.random.default_rng(0), abs(by_group.sum())
    totals = (rng.choice((-1, 1), by_group.size) @ by_group for _ in range(_PERMUTATIONS))
    return (1 + sum(bool(abs(total) >= observed) for total in totals)) / (1 + _PERMUTATIONS)


def _latency(model: Model, paths: Sequence[str]) -> float:
    """The median for one photo on one core, decoding included."""
    seconds = []
    for path in paths:
        start = time.perf_counter()
        model.diagnose(path)
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)
