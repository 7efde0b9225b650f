"""The advice in other languages, from the catalogues in translations/."""

import hashlib
import json
import tomllib
from importlib.resources import files
from typing import Any

from leafscout.advice.facts import conditions, phrases

_CONDITION_TEXTS = ("name", "cause", "signs", "check")


def english_texts() -> dict[str, str]:
    """Every text that advice can show, by its dotted key in a catalogue."""
    known = conditions()
    names = {condition.name for condition in known.values()}
    others = {name for condition in known.values() for name in condition.look_alikes} - names
    return _flatten(
        {
            "conditions": {
                label: {field: getattr(condition, field) for field in _CONDITION_TEXTS}
                for label, condition in known.items()
            },
            "look_alikes": {name: name for name in sorted(others)},
            **phrases().model_dump(),
        }
    )


def english_digest() -> str:
    """A catalogue records the one that it was made from, so a test can tell that it is stale."""
    return hashlib.sha256(json.dumps(english_texts(), sort_keys=True).encode()).hexdigest()[:12]


def read_catalogue(language: str) -> dict[str, str]:
    file = files("leafscout.advice") / "translations" / f"{language}.toml"
    return _flatten(tomllib.loads(file.read_text("utf-8")))


def translations(language: str) -> dict[str, str]:
    """From each English text, as a result holds it, to that text in `language`."""
    if language == "en":
        return {}
    english = english_texts()
    local = english | read_catalogue(language)
    warning = ("notes.late_blight", "conditions.late_blight.check")
    return {text: local[key] for key, text in english.items()} | {
        " ".join(english[key] for key in warning): " ".join(local[key] for key in warning)
    }


def _flatten(table: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in table.items():
        flat |= (
            _flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
