"""Read conditions.toml and steps.toml."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from pydantic import BaseModel

type Urgency = Literal["today", "within_days", "this_week", "none"]
MOST_URGENT_FIRST: tuple[Urgency, ...] = ("today", "within_days", "this_week", "none")


class Condition(BaseModel, frozen=True, extra="forbid"):
    name: str
    cause: str
    urgency: Urgency
    signs: str
    look_alikes: tuple[str, ...]
    check: str
    now: tuple[str, ...]
    prevent: tuple[str, ...]
    spellings: tuple[str, ...] = ()
    sources: tuple[str, ...]


class Phrases(BaseModel, frozen=True, extra="forbid"):
    steps: dict[str, str]
    treatments: dict[str, str]
    notes: dict[str, str]
    retake: dict[str, str]


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files("leafscout.advice") / name).read_text("utf-8"))


@cache
def conditions() -> dict[str, Condition]:
    return {label: Condition(**facts) for label, facts in _read("conditions.toml").items()}


@cache
def phrases() -> Phrases:
    return Phrases(**_read("steps.toml"))
