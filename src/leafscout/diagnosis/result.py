"""The one result type that Python, the command line and the reports share."""

from enum import StrEnum
from typing import Self

from pydantic import BaseModel, computed_field, model_validator

from leafscout.advice.advise import Advice
from leafscout.diagnosis.severity import horsfall_barratt


class Status(StrEnum):
    DIAGNOSED = "diagnosed"
    UNSURE = "unsure"
    NOT_TOMATO_LEAF = "not_tomato_leaf"
    UNREADABLE = "unreadable"


class Candidate(BaseModel, frozen=True):
    label: str
    probability: float


class Leaf(BaseModel, frozen=True):
    """`xyxy` is in pixels of the upright, full-size photo."""

    xyxy: tuple[float, float, float, float]
    label: str | None
    confidence: float | None
    severity: float | None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def severity_class(self) -> int | None:
        return horsfall_barratt(self.severity)


class Diagnosis(BaseModel, frozen=True):
    """The answer for one photo, or for one plant. docs/diagnose.md describes each field."""

    path: str | None
    status: Status
    label: str | None = None
    confidence: float | None = None
    candidates: tuple[Candidate, ...] = ()
    in_play: tuple[str, ...] = ()
    diseases: tuple[str, ...] = ()
    retake: str | None = None
    width: int | None = None
    height: int | None = None
    taken_at: str | None = None
    latitude: float | None = None
    longitude: float | None = None
    leaves: tuple[Leaf, ...] = ()
    severity: float | None = None
    error: str | None = None
    advice: Advice | None = None
    photos: tuple[Diagnosis, ...] = ()  # Not `Self`, which FastAPI cannot describe.

    @classmethod
    def unreadable(cls, cause: str, path: str | None = None) -> Self:
        return cls(path=path, status=Status.UNREADABLE, error=cause)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def severity_class(self) -> int | None:
        return horsfall_barratt(self.severity)

    @model_validator(mode="after")
    def _fields_match_status(self) -> Self:
        diagnosed = self.status is Status.DIAGNOSED
        if (self.label is not None) != diagnosed or (self.confidence is not None) != diagnosed:
            raise ValueError("a result has a label and a confidence exactly when it is diagnosed")
        if (self.error is not None) != (self.status is Status.UNREADABLE):
            raise ValueError("a result has an error exactly when it is unreadable")
        return self
