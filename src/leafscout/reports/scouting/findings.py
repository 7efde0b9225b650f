"""What to act on, most urgent first."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from leafscout.advice.advise import Advice, advise
from leafscout.advice.facts import MOST_URGENT_FIRST
from leafscout.reports.scouting.survey import Sighting


@dataclass(frozen=True, slots=True)
class Finding:
    # What the gallery's filter knows it by.
    tag: str
    name: str
    advice: Advice | None
    # The most telling first.
    sightings: list[Sighting]

    @property
    def plots(self) -> list[tuple[str, int]]:
        return Counter(one.plot for one in self.sightings).most_common()


def tags(one: Sighting) -> list[str]:
    return [
        *(f"disease:{label}" for label in one.diseases),
        *(["suspect"] if one.advice and one.advice.warning else []),
        *(["look"] if one.status != "diagnosed" else []),
        one.state,
    ]


def findings(sightings: Sequence[Sighting]) -> list[Finding]:
    surest_first = sorted(sightings, key=lambda one: -(one.confidence or 0))
    found = []
    for label in sorted({label for one in sightings for label in one.diseases}):
        showing = [one for one in surest_first if label in one.diseases]
        advised = next((one for one in showing if one.advice), None)
        advice = advise((label,), sure=True, late_blight_possible=False) if advised else None
        found.append(
            Finding(f"disease:{label}", (advised or showing[0]).name_of(label), advice, showing)
        )
    if suspects := [one for one in sightings if "suspect" in tags(one)]:
        suspects.sort(key=lambda one: "late_blight" not in one.in_play)
        advice = advise(("late_blight",), sure=False, late_blight_possible=False)
        found.append(Finding("suspect", "Late blight not ruled out", advice, suspects))
    return sorted(
        found,
        key=lambda finding: (
            MOST_URGENT_FIRST.index(finding.advice.urgency) if finding.advice else 0,
            finding.tag == "suspect",
            -len(finding.sightings),
        ),
    )
