"""The output formats by name."""

from collections.abc import Callable, Iterable
from typing import TextIO

from leafscout.diagnosis.result import Diagnosis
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
