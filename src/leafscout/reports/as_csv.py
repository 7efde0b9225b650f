"""CSV, one row a photo."""

import csv
from collections.abc import Iterable
from typing import TextIO

from leafscout.diagnosis.result import Diagnosis, Leaf, Status

type Cell = str | float | None

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def flatten(result: Diagnosis) -> dict[str, Cell]:
    advice = result.advice
    return {
        "path": result.path,
        "status": result.status.value,
        "label": result.label,
        "confidence": result.confidence,
        "candidates": "; ".join(f"{c.label} {c.probability}" for c in result.candidates) or None,
        "in_play": "; ".join(result.in_play) or None,
        "width": result.width,
        "height": result.height,
        "taken_at": result.taken_at,
        "latitude": result.latitude,
        "longitude": result.longitude,
        "severity": result.severity,
        "severity_class": result.severity_class,
        "diseases": "; ".join(result.diseases) or None,
        "leaves": "; ".join(map(_leaf, result.leaves)) or None,
        "photos": "; ".join(photo.path or "" for photo in result.photos) or None,
        "error": result.error,
        "retake": result.retake,
        "urgency": advice.urgency if advice else None,
        "warning": advice.warning if advice else None,
        "check": " ".join(condition.check for condition in advice.conditions) if advice else None,
        "do_now": " ".join(advice.now) if advice else None,
        "sources": " ".join(advice.sources) if advice else None,
    }


def _leaf(leaf: Leaf) -> str:
    place = " ".join(f"{edge:.0f}" for edge in leaf.xyxy)
    name = f"{leaf.label} {leaf.confidence}" if leaf.label else "unsure"
    return f"{name} at {place}" + ("" if leaf.severity is None else f" {leaf.severity}%")


def write_csv(results: Iterable[Diagnosis], out: TextIO) -> None:
    writer = csv.writer(out)
    writer.writerow(flatten(Diagnosis(path=None, status=Status.UNSURE)))
    writer.writerows(map(as_text, flatten(result).values()) for result in results)


def as_text(cell: Cell) -> Cell:
    """A leading apostrophe stops a spreadsheet from running a file name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
