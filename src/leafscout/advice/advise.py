"""What to tell a grower about one condition, or about a few that are still in play."""

from collections.abc import Iterable
from functools import lru_cache

from pydantic import BaseModel

from leafscout.advice.facts import MOST_URGENT_FIRST, Urgency, conditions, phrases


class Explanation(BaseModel, frozen=True):
    """One condition, with the check that tells it from its look-alikes."""

    label: str
    name: str
    cause: str
    signs: str
    look_alikes: tuple[str, ...]
    check: str


class Advice(BaseModel, frozen=True):
    urgency: Urgency
    warning: str | None
    conditions: tuple[Explanation, ...]
    now: tuple[str, ...]
    prevent: tuple[str, ...]
    sources: tuple[str, ...]


@lru_cache(maxsize=4096)
def advise(labels: tuple[str, ...], *, sure: bool, late_blight_possible: bool) -> Advice | None:
    """Advice that holds whichever of `labels` is true. None if there are no facts on one."""
    known = conditions()
    if not labels or not known.keys() >= set(labels):
        return None
    # `healthy` asks for nothing, so it must not cancel the care that the others share.
    problems = [known[label] for label in labels if label != "healthy"] or [known["healthy"]]
    now = _common(problem.now for problem in problems)
    if not sure:
        now = ["mark_and_check", *(step for step in now if step in phrases().steps), "more_photos"]
    warn = late_blight_possible and not (sure and labels == ("late_blight",))
    cited = [known[label] for label in (*labels, *(["late_blight"] if warn else []))]
    return Advice(
        urgency=min((condition.urgency for condition in cited), key=MOST_URGENT_FIRST.index),
        warning=f"{phrases().notes['late_blight']} {known['late_blight'].check}" if warn else None,
        conditions=tuple(Explanation(label=label, **dict(known[label])) for label in labels),
        now=_sentences(now),
        prevent=_sentences(_common(problem.prevent for problem in problems)),
        sources=tuple(dict.fromkeys(url for condition in cited for url in condition.sources)),
    )


def _common(step_lists: Iterable[tuple[str, ...]]) -> list[str]:
    first, *others = step_lists
    return [step for step in first if all(step in other for other in others)]


def _sentences(steps: list[str]) -> tuple[str, ...]:
    """Cultural measures first, then any treatments with their caution."""
    text = phrases()
    cultural = [text.steps[step] for step in steps if step not in text.treatments]
    treatments = [text.treatments[step] for step in steps if step in text.treatments]
    return (*cultural, *treatments, *([text.notes["treatment"]] if treatments else []))
