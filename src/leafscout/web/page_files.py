"""The files of the page, which the server and the offline app share."""

import json
import tomllib
from importlib.metadata import version
from pathlib import Path
from typing import Any

from leafscout.advice.facts import conditions
from leafscout.advice.translate import translations
from leafscout.diagnosis.spec import ModelSpec
from leafscout.web.cases.case import review_labels
from leafscout.web.limits import MAX_NOTE_LENGTH, MAX_PLACE_LENGTH, Limits

_HERE = Path(__file__).parent


def folder_files(name: str) -> dict[str, bytes]:
    files = sorted((_HERE / name).iterdir())
    return {file.name: file.read_bytes() for file in files if not file.name.startswith(".")}


def as_json(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()


def messages() -> dict[str, dict[str, str]]:
    """The page's own words, by language."""
    return {
        name.removesuffix(".toml"): tomllib.loads(content.decode())
        for name, content in folder_files("messages").items()
    }


def page(spec: ModelSpec, server: dict[str, Any] | None) -> dict[str, bytes]:
    """With no `server`, the page runs the model itself."""
    catalogues = messages()
    settings = {
        "version": version("leafscout"),
        "model": spec.recipe,
        "credits": spec.credits,
        "tomato": spec.tomato,
        "names": {label: facts.name for label, facts in conditions().items() if spec.tomato},
        "languages": {code: words["language_name"] for code, words in catalogues.items()},
        "server": server,
    }
    return {
        **folder_files("page"),
        "settings.json": as_json(settings),
        **{
            f"words-{code}.json": as_json({"messages": words, "advice": translations(code)})
            for code, words in catalogues.items()
        },
    }


def served_page(spec: ModelSpec, limits: Limits) -> dict[str, bytes]:
    server = {
        "upload_bytes": limits.upload_bytes,
        "note_length": MAX_NOTE_LENGTH,
        "place_length": MAX_PLACE_LENGTH,
        "review_labels": review_labels(spec),
    }
    return page(spec, server)
