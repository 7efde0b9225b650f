"""Self-contained pages, from the templates beside this file."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2

from leafscout.files import write_whole
from leafscout.reports.pictures import data_url, thumbnail
from leafscout.reports.text_table import percent


def render_page(template: str, **values: Any) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("leafscout.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "data_url": data_url,
        "thumbnail": thumbnail,
        "percent": percent,
        # A page's policy names its one script by this, so no other can run.
        "script_hash": lambda name: integrity(environment.get_template(name).render().encode()),
    }
    return environment.get_template(template).render(values).encode(errors="replace")


def write_page(file: Path, template: str, **values: Any) -> None:
    write_whole(file, render_page(template, **values))


def integrity(content: bytes) -> str:
    """A checksum as browsers write it."""
    return f"sha256-{base64.b64encode(hashlib.sha256(content).digest()).decode()}"
