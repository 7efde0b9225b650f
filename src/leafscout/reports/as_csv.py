"""CSV, one row a photo."""

import csv
from collections.abc import Iterable
from typing import TextIO

from leafscout.diagnosis.result import Diagnosis, Status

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
        "error": result.error,
        "retake": result.retake,
        "urgency": advice.urgency if advice else None,
        "warning": advice.warning if advice else None,
        "check": " ".join(condition.check for condition in advice.conditions) if advice else None,
        "do_now": " ".join(advice.now) if advice else None,
        "sources": " ".join(advice.sources) if advice else None,
    }


def write_csv(results: Iterable[Diagnosis], out: TextIO) -> None:
    writer = csv.writer(out)
    writer.writerow(flatten(Diagnosis(path=None, status=Status.UNSURE)))
    writer.writerows(map(as_text, flatten(result).values()) for result in results)


def as_text(cell: Cell) -> Cell:
    """A leading apostrophe stops a spreadsheet from running a file name as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell
