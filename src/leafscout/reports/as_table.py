"""For people: a line a photo, then the advice once for each finding, most urgent first."""

import shutil
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TextIO

from leafscout.advice.advise import Advice, advise
from leafscout.advice.facts import MOST_URGENT_FIRST, conditions
from leafscout.diagnosis.result import Diagnosis, Leaf, Status
from leafscout.progress import printable

_ACT = {
    "today": "act today",
    "within_days": "act within days",
    "this_week": "act this week",
    "none": "nothing to do",
}
# More mixes of diseases than this would bury the table.
_MAX_UNSURE_BLOCKS = 3


def write_table(results: Iterable[Diagnosis], out: TextIO) -> None:
    statuses: Counter[Status] = Counter()
    findings: Counter[Advice] = Counter()
    out.write(_line("STATUS", "FINDING", "SURE", "PHOTO"))
    for result in results:
        statuses[result.status] += 1
        sure = "" if result.confidence is None else _percent(result.confidence)
        out.write(_line(result.status, _finding(result), sure, result.path or ""))
        out.writelines(_line("", note) for note in _notes(result))
        if result.advice:
            labels = tuple(sorted(condition.label for condition in result.advice.conditions))
            # Each photo's warning is on its own row, so the shared block carries none.
            shared = advise(labels, sure=result.label is not None, late_blight_possible=False)
            findings[shared or result.advice] += 1
            # A disease on only some of the leaves needs its care as much as the main one.
            further = (label for label in result.diseases if (label,) != labels)
            blocks = (advise((label,), sure=True, late_blight_possible=False) for label in further)
            findings.update(filter(None, blocks))
    unsure = [advice for advice, _ in findings.most_common() if len(advice.conditions) > 1]
    hidden = set(unsure[_MAX_UNSURE_BLOCKS:])
    for advice in sorted(findings, key=lambda advice: MOST_URGENT_FIRST.index(advice.urgency)):
        if advice not in hidden:
            out.writelines(f"{line}\n" for line in _block(advice, findings[advice]))
    if hidden:
        out.write("\nFor advice on another unsure photo, diagnose it alone or use --format csv.\n")
    if statuses.total() > 1:
        counts = ", ".join(f"{statuses[status]} {status}" for status in Status if statuses[status])
        out.write(f"\n{statuses.total()} photos: {counts}\n")


def _line(status: str, finding: str, sure: str = "", photo: str = "") -> str:
    return printable(f"{status:<16} {finding:<23} {sure:>4}  {photo}").rstrip() + "\n"


def _percent(probability: float) -> str:
    return f"{min(probability, 0.99):.0%}"  # No photo earns "100%".


def _finding(result: Diagnosis) -> str:
    if result.label:
        return _name(result.label)
    return f"one of {len(result.in_play)}:" if result.in_play else ""


def _name(label: str) -> str:
    return conditions()[label].name if label in conditions() else label


def _notes(result: Diagnosis) -> Iterator[str]:
    for candidate in result.candidates[: len(result.in_play)]:
        yield f"{'  ' + _name(candidate.label):<24}{_percent(candidate.probability):>5}"
    if others := [_name(label) for label in result.diseases if label != result.label]:
        yield f"{'Also found' if result.label else 'Found'}: {', '.join(others)}"
    if result.severity is not None:
        yield f"{result.severity}% of leaf area affected (Horsfall-Barratt {result.severity_class})"
    for number, leaf in enumerate(result.leaves, 1):
        place = "leaf {} at {:.0f},{:.0f} to {:.0f},{:.0f}".format(number, *leaf.xyxy)
        yield _part(leaf, place + ("" if leaf.severity is None else f", {leaf.severity}% affected"))
    for photo in result.photos:
        yield _part(photo, ": ".join(filter(None, (photo.path, photo.error))))
    if result.advice and result.advice.warning:
        yield from textwrap.wrap(result.advice.warning, _width() - 17)
    yield from filter(None, (result.retake, result.error))


def _part(part: Leaf | Diagnosis, where: str) -> str:
    status = part.status.value if isinstance(part, Diagnosis) else Status.UNSURE.value
    sure = "" if part.confidence is None else _percent(part.confidence)
    return f"{'  ' + (_name(part.label) if part.label else status):<24}{sure:>4}  {where}"


def _width() -> int:
    return min(max(shutil.get_terminal_size().columns, 60), 100)


def _block(advice: Advice, photos: int) -> Iterator[str]:
    names = " or ".join(condition.name for condition in advice.conditions)
    yield f"\n{names}: {_ACT[advice.urgency]}" + (f" ({photos} photos)" if photos > 1 else "")
    first, *others = advice.conditions
    sections = {
        "Cause": [] if others else [first.cause],
        "Signs": [] if others else [first.signs],
        "Looks like": [] if others else [", ".join(first.look_alikes)],
        "Check": [condition.check for condition in advice.conditions],
        "Do now": advice.now,
        "Prevent": advice.prevent,
        "Sources": advice.sources,
    }
    for title, items in sections.items():
        bullet = "- " if len(items) > 1 else ""
        for position, item in enumerate(filter(None, items)):
            yield textwrap.fill(
                item,
                _width(),
                initial_indent=f"  {'' if position else title:<12}{bullet}",
                subsequent_indent=" " * (14 + len(bullet)),
                break_long_words=False,
                break_on_hyphens=False,
            )
