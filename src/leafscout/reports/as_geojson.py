"""GeoJSON (RFC 7946), with the spreadsheet's columns as properties."""

from collections.abc import Iterable
from typing import Any, TextIO

from leafscout.diagnosis.result import Diagnosis
from leafscout.reports.as_csv import flatten
from leafscout.reports.as_json import write_array


def write_geojson(results: Iterable[Diagnosis], out: TextIO) -> None:
    out.write('{"type":"FeatureCollection","features":')
    try:
        write_array(map(_feature, results), out)
    finally:
        out.write("}\n")


def _feature(result: Diagnosis) -> dict[str, Any]:
    point = {"type": "Point", "coordinates": [result.longitude, result.latitude]}
    geometry = None if result.latitude is None else point
    return {"type": "Feature", "geometry": geometry, "properties": flatten(result)}
