"""Gather results as they pass, and write the page."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from leafscout.diagnosis.result import Diagnosis
from leafscout.diagnosis.spec import ModelSpec
from leafscout.errors import LeafscoutError
from leafscout.parallel import map_ordered
from leafscout.progress import track
from leafscout.reports.html import write_page
from leafscout.reports.pictures import thumbnail
from leafscout.reports.scouting import maps
from leafscout.reports.scouting.estimates import incidence, mean_severity, progress
from leafscout.reports.scouting.findings import findings, tags
from leafscout.reports.scouting.survey import Sighting, grouped, in_plots, sighting

# Up to this many photos, thumbnails of this side: the more there are, the smaller each.
_THUMBNAIL_SIDES = {300: 480, 2000: 224, 10_000: 128}
_MAX_THUMBNAILS = max(_THUMBNAIL_SIDES)
_PHOTOS_A_FINDING = 4
_PHOTOS_TO_LOOK_AT = 12


class ScoutingReport:
    def __init__(self, spec: ModelSpec, earlier: Path | None = None) -> None:
        """`earlier` is the JSON Lines file of a run that is being resumed."""
        self._spec = spec
        self._sightings: list[Sighting] = []
        for result in _read_results(earlier) if earlier else ():
            self.add(result)

    def add(self, result: Diagnosis) -> None:
        self._sightings.append(sighting(len(self._sightings), result))

    def write(self, file: Path) -> None:
        root, sightings = in_plots(self._sightings)
        worst_first = sorted(sightings, key=_worst_first)
        found = findings(sightings)
        doubtful = [one for one in worst_first if "look" in tags(one)]
        featured = [
            *(one for finding in found for one in finding.sightings[:_PHOTOS_A_FINDING]),
            *doubtful[:_PHOTOS_TO_LOOK_AT],
        ]
        groups = grouped(sightings, lambda one: one.plot)
        plots = [
            {"name": name, **_summary(groups[name]), "progress": progress(groups[name])}
            for name in sorted(groups, key=_as_people_count)
        ]
        write_page(
            file,
            "scouting/report.html",
            title=f"Scouting report: {root.name}".removesuffix(": "),
            model=self._spec,
            made=f"{date.today()} by leafscout {version('leafscout')}",
            days=sorted({one.day for one in sightings if one.day}),
            undated=sum(not one.day for one in sightings),
            whole=_summary(sightings),
            findings=found,
            photos_a_finding=_PHOTOS_A_FINDING,
            doubtful=doubtful,
            photos_to_look_at=_PHOTOS_TO_LOOK_AT,
            plots=plots,
            sheets=maps.map_sheets(sightings),
            sheet_size=(maps.WIDTH, maps.HEIGHT),
            featured=_thumbnails(featured, 360),
            gallery=_gallery(worst_first),
            max_thumbnails=_MAX_THUMBNAILS,
        )


def _read_results(file: Path) -> Iterator[Diagnosis]:
    with file.open("rb") as rows:
        for number, row in enumerate(rows, 1):
            try:
                yield Diagnosis.model_validate(json.loads(row))
            except ValueError:
                raise LeafscoutError(f"line {number} of {file} is not a whole result") from None


def _as_people_count(name: str) -> str:
    """Puts plot 2 before plot 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())


def _worst_first(one: Sighting) -> tuple[Any, ...]:
    return one.urgency_rank, one.state == "healthy", not one.diseases, -(one.severity or 0)


def _summary(group: Sequence[Sighting]) -> dict[str, Any]:
    return {
        "photos": len(group),
        "states": Counter(one.state for one in group),
        "incidence": incidence(group),
        "severity": mean_severity(group),
        "diseases": Counter(one.name_of(label) for one in group for label in one.diseases),
    }


def _thumbnails(sightings: Sequence[Sighting], side: int) -> dict[int, str]:
    readable = [one for one in sightings if one.status != "unreadable"]
    pictures = map_ordered(lambda one: thumbnail(one.path, side, "WEBP", 50), readable)
    done = track(pictures, "Making thumbnails", len(readable))
    return {one.number: picture for one, picture in zip(readable, done, strict=True)}


def _gallery(worst_first: Sequence[Sighting]) -> list[dict[str, Any]]:
    """Data, not elements: the page makes those a screenful at a time, so it opens quickly."""
    pictured = worst_first[:_MAX_THUMBNAILS]
    side = next(side for most, side in _THUMBNAIL_SIDES.items() if len(pictured) <= most)
    pictures = _thumbnails(pictured, side)
    return [
        {
            "number": one.number,
            "name": one.name,
            "plot": one.plot,
            "day": one.day and one.day.isoformat(),
            "finding": one.finding,
            "confidence": one.confidence,
            "severity": one.severity,
            "doubt": None if one.in_play else one.doubt,
            "tags": tags(one),
            "boxes": one.boxes,
            "picture": pictures.get(one.number),
        }
        for one in worst_first
    ]
