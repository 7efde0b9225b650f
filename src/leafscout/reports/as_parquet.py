"""Parquet: the columns of CSV, with types, and with lists where it joins texts."""

from collections.abc import Iterable
from itertools import batched
from pathlib import Path
from typing import Any

import pyarrow as arrow
from pyarrow import parquet

from leafscout.diagnosis.result import Diagnosis, Status
from leafscout.reports.as_csv import flatten

_ROWS_A_GROUP = 2048
_TEXT, _NUMBER, _COUNT = arrow.string(), arrow.float64(), arrow.int32()
_LEAF = {"xyxy": arrow.list_(_NUMBER), "label": _TEXT, "confidence": _NUMBER, "severity": _NUMBER}
_LISTS = {
    "candidates": arrow.list_(arrow.struct({"label": _TEXT, "probability": _NUMBER})),
    "in_play": arrow.list_(_TEXT),
    "diseases": arrow.list_(_TEXT),
    "leaves": arrow.list_(arrow.struct(_LEAF | {"severity_class": _COUNT})),
}
_SCHEMA = arrow.schema(
    dict.fromkeys(flatten(Diagnosis(path=None, status=Status.UNSURE)), _TEXT)
    | dict.fromkeys(("confidence", "latitude", "longitude", "severity"), _NUMBER)
    | dict.fromkeys(("width", "height", "severity_class"), _COUNT)
    | _LISTS
)


def write_parquet(results: Iterable[Diagnosis], file: Path) -> None:
    """If the run is interrupted, the file still opens, with the groups of rows that were whole."""
    with file.open("wb") as stream, parquet.ParquetWriter(stream, _SCHEMA) as writer:
        for rows in batched(map(_row, results), _ROWS_A_GROUP, strict=False):
            writer.write_table(arrow.Table.from_pylist(list(rows), _SCHEMA))


def _row(result: Diagnosis) -> dict[str, Any]:
    # Parquet's text is UTF-8, and a file's name need not be.
    cells = {
        name: cell.encode(errors="backslashreplace").decode() if isinstance(cell, str) else cell
        for name, cell in flatten(result).items()
    }
    return cells | result.model_dump(include=set(_LISTS))
