"""Incidence and mean severity with 95% intervals, and their progress over time."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import pairwise

from leafscout.reports.scouting.survey import Sighting, grouped

_Z = statistics.NormalDist().inv_cdf(0.975)
_FEWEST_FOR_INTERVAL = 5


@dataclass(frozen=True, slots=True)
class Estimate:
    """In percent."""

    value: float
    n: int
    interval: tuple[float, float] | None


@dataclass(frozen=True, slots=True)
class Progress:
    """`audpc` is in percent-days, and None with fewer than two dates."""

    by_day: Mapping[date, Estimate]

    @property
    def days(self) -> int:
        return (max(self.by_day) - min(self.by_day)).days

    @property
    def audpc(self) -> float | None:
        steps = list(pairwise(sorted(self.by_day.items())))
        areas = ((end - start).days * (a.value + b.value) / 2 for (start, a), (end, b) in steps)
        return sum(areas) if steps else None


def incidence(sightings: Sequence[Sighting]) -> Estimate | None:
    """The share of decided photos that are affected, with Wilson's interval."""
    affected = [one.state == "affected" for one in sightings if one.state != "undecided"]
    if not (n := len(affected)):
        return None
    hits = sum(affected)
    middle = (hits + _Z**2 / 2) / (n + _Z**2)
    reach = _Z * math.sqrt(hits * (n - hits) / n + _Z**2 / 4) / (n + _Z**2)
    return Estimate(100 * hits / n, n, _around(100 * middle, 100 * reach))


def mean_severity(sightings: Sequence[Sighting]) -> Estimate | None:
    """Over the photos where it was measured, with Student's interval."""
    values = [one.severity for one in sightings if one.severity is not None]
    if not (n := len(values)):
        return None
    mean = statistics.fmean(values)
    # Equal values would claim a certainty that a few photos cannot give.
    if n < _FEWEST_FOR_INTERVAL or not (spread := statistics.stdev(values)):
        return Estimate(mean, n, None)
    return Estimate(mean, n, _around(mean, _student(n - 1) * spread / math.sqrt(n)))


def progress(sightings: Sequence[Sighting]) -> dict[str, Progress]:
    visits = grouped(sightings, lambda one: one.day)
    days = sorted(day for day in visits if day)
    return {
        name: Progress({day: found for day in days if (found := estimate(visits[day]))})
        for name, estimate in (("incidence", incidence), ("severity", mean_severity))
    }


def _around(middle: float, reach: float) -> tuple[float, float]:
    return max(middle - reach, 0), min(middle + reach, 100)


def _student(freedom: int) -> float:
    """The 97.5% point of t by its Cornish-Fisher series, as SciPy is not in the base install."""
    terms = (
        _Z,
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return float(sum(term / freedom**power for power, term in enumerate(terms)))
