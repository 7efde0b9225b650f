"""A case, as the grower and the adviser see it."""

from collections.abc import Iterable

from pydantic import BaseModel, Field

from leafscout.advice.advise import Advice
from leafscout.advice.facts import MOST_URGENT_FIRST, conditions
from leafscout.diagnosis.result import Diagnosis
from leafscout.diagnosis.spec import ModelSpec
from leafscout.web.limits import MAX_NOTE_LENGTH

# `train` reads these two as examples of what to refuse.
NOT_THE_CROP = ("other_plant", "not_a_leaf")
# These name no class, so they never reach a data set.
NO_CLASS = ("something_else", "cannot_tell")


class Answer(BaseModel, frozen=True):
    label: str
    note: str = Field(default="", max_length=MAX_NOTE_LENGTH)


class Review(Answer, frozen=True):
    reviewed_at: str
    advice: Advice | None


class Case(BaseModel, frozen=True):
    id: int
    sent_at: str
    note: str
    place: str
    diagnosis: Diagnosis
    review: Review | None


class CasePage(BaseModel, frozen=True):
    total: int
    cases: tuple[Case, ...]


def review_labels(spec: ModelSpec) -> tuple[str, ...]:
    known: Iterable[str] = conditions() if spec.tomato else ()
    return tuple(dict.fromkeys((*spec.labels, *known, *NOT_THE_CROP, *NO_CLASS)))


def priority(diagnosis: Diagnosis) -> tuple[int, float]:
    """Urgency, then certainty: the queue takes the lowest first."""
    # A photo that the model could say nothing about may still show a disease.
    urgency = diagnosis.advice.urgency if diagnosis.advice else "this_week"
    best = diagnosis.candidates[0].probability if diagnosis.advice else 0
    return MOST_URGENT_FIRST.index(urgency), diagnosis.confidence or best - 1
