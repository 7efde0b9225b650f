"""The output formats by name."""

import sys
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Literal, TextIO

from leafscout.diagnosis.result import Diagnosis
from leafscout.errors import LeafscoutError
from leafscout.reports.as_csv import write_csv
from leafscout.reports.as_geojson import write_geojson
from leafscout.reports.as_json import write_json, write_jsonl
from leafscout.reports.as_table import write_table

WRITERS: dict[str, Callable[[Iterable[Diagnosis], TextIO], None]] = {
    "table": write_table,
    "json": write_json,
    "jsonl": write_jsonl,
    "csv": write_csv,
    "geojson": write_geojson,
}


def find_writer(
    kind: str, file: Path | None, *, append: bool
) -> Callable[[Iterable[Diagnosis]], None]:
    """To `file`, or else to stdout. Nothing is opened until the writer is called."""
    if kind == "parquet":
        if not file:
            raise LeafscoutError("Parquet is not text: name a file with --out")
        from leafscout.reports.as_parquet import write_parquet

        return partial(write_parquet, file=file)

    def write(results: Iterable[Diagnosis]) -> None:
        if not file:
            return WRITERS[kind](results, sys.stdout)
        mode: Literal["a", "w"] = "a" if append else "w"
        with open(file, mode, encoding="utf-8", errors="backslashreplace", newline="") as stream:
            return WRITERS[kind](results, stream)

    return write
