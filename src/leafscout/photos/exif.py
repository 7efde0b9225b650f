"""When and where a photo was taken. A damaged tag gives None, never an error."""

import re
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from PIL import ExifTags, Image
from PIL.ExifTags import GPS

_DAMAGED = (
    ArithmeticError,
    LookupError,
    OSError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
)


@dataclass(frozen=True, slots=True)
class Capture:
    taken_at: str | None = None
    latitude: float | None = None
    longitude: float | None = None


def read_capture(image: Image.Image) -> Capture:
    return Capture(_taken_at(image), *_position(image))


def read_orientation(image: Image.Image) -> int:
    try:
        return int(image.getexif().get(ExifTags.Base.Orientation, 1))
    except _DAMAGED:
        return 1


def _taken_at(image: Image.Image) -> str | None:
    """Camera-local time. Editors rewrite the separators, so only the digits are read."""
    tag = ExifTags.Base.DateTimeOriginal
    try:
        exif = image.getexif()
        text = exif.get_ifd(ExifTags.IFD.Exif).get(tag) or exif[tag]
        year, month, day, hour, minute, second = map(int, re.findall(r"\d+", text)[:6])
        return datetime(year, month, day, hour, minute, second).isoformat() if year > 99 else None
    except _DAMAGED:
        return None


def _position(image: Image.Image) -> tuple[float, float] | tuple[None, None]:
    try:
        gps = image.getexif().get_ifd(ExifTags.IFD.GPSInfo)
        latitude = _degrees(gps, GPS.GPSLatitude, GPS.GPSLatitudeRef, {"N": 1, "S": -1})
        longitude = _degrees(gps, GPS.GPSLongitude, GPS.GPSLongitudeRef, {"E": 1, "W": -1})
    except _DAMAGED:
        return None, None
    # Phones with no fix write zeros, or 0/0, which reads as NaN and fails the comparison.
    if abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude or longitude):
        return latitude, longitude
    return None, None


def _degrees(gps: Mapping[int, Any], tag: int, side_tag: int, signs: Mapping[str, int]) -> float:
    parts = gps[tag] if isinstance(gps[tag], tuple) else (gps[tag],)
    degrees: float = sum(float(part) / 60**place for place, part in enumerate(parts))
    return round(signs[str(gps[side_tag]).strip()[:1].upper()] * degrees, 7)
