"""Read known.toml."""

import tomllib
from functools import cache
from importlib.resources import files

from pydantic import BaseModel


class SourceFacts(BaseModel, frozen=True, extra="forbid"):
    credit: str | None = None
    lab: bool = False
    doubtful_names: bool = False


@cache
def source_facts(source: str) -> SourceFacts:
    known = tomllib.loads((files("leafscout.datasets") / "known.toml").read_text("utf-8"))
    return SourceFacts(**known.get(source.lower(), {}))
