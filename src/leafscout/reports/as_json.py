"""JSON and JSON Lines."""

import json
from collections.abc import Iterable
from typing import Any, TextIO

from leafscout.diagnosis.result import Diagnosis


def to_json(value: Any) -> str:
    # Unlike pydantic's encoder, this one can write a file name that is not valid UTF-8.
    return json.dumps(value, separators=(",", ":"))


def write_array(values: Iterable[Any], out: TextIO) -> None:
    """One value a line. The array is closed even if the run is interrupted."""
    out.write("[")
    try:
        for position, value in enumerate(values):
            out.write(f"{',' if position else ''}\n{to_json(value)}")
    finally:
        out.write("\n]\n")


def write_json(results: Iterable[Diagnosis], out: TextIO) -> None:
    write_array((result.model_dump() for result in results), out)


def write_jsonl(results: Iterable[Diagnosis], out: TextIO) -> None:
    for result in results:
        out.write(to_json(result.model_dump()) + "\n")
