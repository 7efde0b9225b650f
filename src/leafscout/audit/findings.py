"""What an audit reports. docs/data.md defines each field."""

from typing import Self

from pydantic import BaseModel

from leafscout.datasets.sample import Sample


class Entry(BaseModel):
    path: str
    label: str
    split: str | None

    @classmethod
    def of(cls, sample: Sample) -> Self:
        return cls(path=sample.path, label=sample.label, split=sample.split)


class Duplicates(BaseModel):
    kinds: list[str]
    across_splits: bool
    conflicting_labels: bool
    photos: list[Entry]


class Suspect(BaseModel):
    photo: Entry
    looks_like: str
    probability: float


class Findings(BaseModel):
    n: int
    duplicates_across_splits: int
    conflicting_labels: int
    background_accuracy: float | None
    chance_accuracy: float
    imbalance: float
    # Class, then split, then the count.
    classes: dict[str, dict[str, int]]
    duplicates: list[Duplicates]
    likely_wrong_labels: list[Suspect]
    unreadable: dict[str, str]
