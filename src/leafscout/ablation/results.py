"""What `ablate` writes. docs/methods/README.md defines each figure."""

from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from leafscout.errors import LeafscoutError
from leafscout.evaluation.scores import Rate

RESULTS = "results.json"
RESULTS_FORMAT_VERSION = 1


class Figures(BaseModel):
    """All but `accuracy` are means over the classes that the photos have."""

    accuracy: Rate
    one_vs_rest_accuracy: float
    precision: float
    recall: float
    f1: float
    average_precision: float
    auc: float | None
    seconds: float


class Trial(BaseModel):
    """One finished training."""

    # Its folder under runs/.
    run: str
    # Those that are not the recipe's defaults.
    settings: dict[str, Any]
    device: str
    # Where this is None, all of them were scored, and `figures` has their count.
    training_photos: int | None = None
    epochs: int
    training_seconds: float
    parameters: int
    macs: int
    # For train, val, test and field photos.
    figures: dict[str, Figures]
    labels: tuple[str, ...]
    # Of the test photos: a row for each true label.
    confusion: list[list[int]]


class Results(BaseModel):
    format_version: int = RESULTS_FORMAT_VERSION
    recipe: str
    # By table and row: one trial, or one for each fold.
    tables: dict[str, dict[str, list[Trial]]] = {}

    @classmethod
    def read(cls, file: Path) -> Self:
        try:
            results = cls.model_validate_json(file.read_bytes())
        except ValidationError as error:
            raise LeafscoutError(f"{file} is not from `leafscout ablate`, or is damaged") from error
        if results.format_version > RESULTS_FORMAT_VERSION:
            raise LeafscoutError(f"{file} was made by a newer leafscout: upgrade to use it")
        return results
