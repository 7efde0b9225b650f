"""Self-contained pages, from the templates beside this file."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2

from leafscout.errors import UnreadablePhotoError
from leafscout.files import write_whole
from leafscout.photos.decode import read_photo
from leafscout.reports.text_table import percent


def write_page(file: Path, template: str, **values: Any) -> None:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("leafscout.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"data_url": data_url, "thumbnail": thumbnail, "percent": percent}
    write_whole(file, environment.get_template(template).render(values).encode(errors="replace"))


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def thumbnail(path: str, side: int = 200) -> str:
    try:
        image = read_photo(path, min_side=side).image
    except UnreadablePhotoError:  # Moved or deleted since it was read.
        return "data:,"
    image.thumbnail((side, side))
    image.info.clear()  # A report that is passed on must carry no comment from the original.
    image.save(jpeg := io.BytesIO(), "JPEG", quality=70)
    return data_url(jpeg.getvalue(), "image/jpeg")
