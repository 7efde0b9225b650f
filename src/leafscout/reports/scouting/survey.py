"""One small record a photo, with its plot and its date."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Literal

from leafscout.advice.advise import Advice
from leafscout.advice.facts import MOST_URGENT_FIRST, conditions, phrases
from leafscout.diagnosis.result import Diagnosis

type State = Literal["affected", "healthy", "undecided"]

_DATE = re.compile(r"(?<!\d)(20\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)")


@dataclass(frozen=True, slots=True)
class Sighting:
    number: int
    path: str
    status: str
    state: State
    diseases: tuple[str, ...]
    in_play: tuple[str, ...]
    confidence: float | None
    severity: float | None
    advice: Advice | None
    # Why a person should look, if the model gave no sure answer.
    doubt: str | None
    position: tuple[float, float] | None
    # Each leaf's box in percent of the frame, and whether it was diagnosed as sick.
    boxes: tuple[tuple[int, int, int, int, bool], ...]
    day: date | None
    plot: str = ""
    name: str = ""

    @property
    def urgency_rank(self) -> int:
        if self.advice:
            return MOST_URGENT_FIRST.index(self.advice.urgency)
        return len(MOST_URGENT_FIRST) - (2 if self.state == "affected" else 1)

    @property
    def act_today(self) -> bool:
        """For a disease that was named, not for one that is only possible."""
        urgencies = (
            conditions()[label].urgency for label in self.diseases if label in conditions()
        )
        return self.advice is not None and "today" in urgencies

    @property
    def finding(self) -> str:
        named = " and ".join(map(self.name_of, self.diseases))
        if self.status == "diagnosed":
            return named or self.name_of("healthy")
        if named:
            return f"{named}, on single leaves"
        if self.in_play:
            return f"Unsure: {' or '.join(map(self.name_of, self.in_play))}"
        return _NO_ANSWER[self.status]

    def name_of(self, label: str) -> str:
        """Only a tomato model gives advice, and only its labels have names."""
        return conditions()[label].name if self.advice and label in conditions() else label


_NO_ANSWER = {"unsure": "Retake", "not_tomato_leaf": "Not the crop", "unreadable": "Unreadable"}


def sighting(number: int, result: Diagnosis) -> Sighting:
    latitude, longitude = result.latitude, result.longitude
    return Sighting(
        number=number,
        path=result.path or "",
        status=result.status.value,
        state=_state(result),
        diseases=result.diseases,
        in_play=result.in_play,
        confidence=result.confidence,
        severity=result.severity,
        advice=result.advice,
        doubt=result.error or result.retake,
        position=None if latitude is None or longitude is None else (latitude, longitude),
        boxes=tuple(_boxes(result)),
        day=date.fromisoformat(result.taken_at[:10]) if result.taken_at else None,
    )


def in_plots(sightings: Sequence[Sighting]) -> tuple[Path, list[Sighting]]:
    """The folder that holds them all, and each sighting with the plot that its path names.

    A date in a folder's name is no part of the plot's, and dates the photos that have no date.
    """
    paths = [Path(os.path.abspath(one.path)) for one in sightings]
    folders = {path.parent for path in paths}
    # Photos on several drives share no folder.
    shared = len({folder.anchor for folder in folders}) == 1
    root = Path(os.path.commonpath(folders)) if shared else Path()
    places = {}
    for folder in folders:
        inside = folder.parts[len(root.parts) :]
        names, days = zip(*map(_take_date, (root.name, *inside)), strict=True)
        plot = "/".join(filter(None, names[1:])) or names[0] or root.parent.name or "Photos"
        places[folder] = (plot, next(filter(None, reversed(days)), None), inside)
    placed = []
    for one, path in zip(sightings, paths, strict=True):
        plot, day, inside = places[path.parent]
        placed.append(
            replace(one, plot=plot, day=one.day or day, name="/".join((*inside, path.name)))
        )
    return root, placed


def grouped[K: Hashable](
    sightings: Iterable[Sighting], key: Callable[[Sighting], K]
) -> dict[K, list[Sighting]]:
    groups = defaultdict(list)
    for one in sightings:
        groups[key(one)].append(one)
    return dict(groups)


def _state(result: Diagnosis) -> State:
    """An unsure photo counts as its likeliest answer.

    Healthy leaves are unsure more often than sick ones, so to drop them would inflate incidence.
    """
    answered = result.label or result.in_play or result.diseases
    if not answered or result.retake == phrases().retake["doubtful_plant"]:
        return "undecided"
    sick = result.diseases or (result.label or result.in_play[0]) != "healthy"
    return "affected" if sick else "healthy"


def _boxes(result: Diagnosis) -> Iterable[tuple[int, int, int, int, bool]]:
    sides = (result.width or 1, result.height or 1) * 2
    for leaf in result.leaves:
        left, top, right, bottom = (
            round(100 * e / s) for e, s in zip(leaf.xyxy, sides, strict=True)
        )
        yield left, top, right, bottom, leaf.label not in {None, "healthy"}


def _take_date(name: str) -> tuple[str, date | None]:
    if found := _DATE.search(name):
        with suppress(ValueError):
            day = date(int(found[1]), int(found[3]), int(found[4]))
            return name.replace(found[0], "").strip(" -_."), day
    return name, None
