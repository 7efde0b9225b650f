"""The settings that every recipe has, and what it is asked to learn."""

from typing import TYPE_CHECKING

from pydantic import BaseModel, Field, PositiveFloat

from leafscout.diagnosis.preprocess import Preprocessing

if TYPE_CHECKING:
    from leafscout.methods.classifier import Classifier


class Task(BaseModel, frozen=True, extra="forbid"):
    labels: tuple[str, ...]
    tomato: bool


class Recipe(BaseModel, frozen=True, extra="forbid"):
    """Any field can be changed with `--set name=value`, so an ablation needs no new class."""

    name: str
    epochs: int = Field(default=10, ge=1)
    batch_size: int = Field(default=32, ge=2)
    learning_rate: PositiveFloat = 1e-3
    weight_decay: float = Field(default=0.05, ge=0)
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    seed: int = Field(default=0, ge=0, lt=2**31)
    pretrained: bool = True
    size: int = Field(default=224, ge=16, le=2048)
    # Fixed views of each photo, all seen in every epoch. None draws one new view an epoch.
    views: int | None = Field(default=None, ge=1)
    # Scales `views` for the data folders of these names.
    source_weights: dict[str, PositiveFloat] = {}
    # Whether the crop is tomato, which gets standard labels and advice. None goes by class names.
    tomato: bool | None = None
    # Also learn to refuse: from `not_a_leaf`, other crops and made-up distant views.
    refusal: bool = False
    # Classes of other crops that teach the look of a tomato's condition.
    relatives: dict[str, str] = {}
    # A finished run whose answers on each view are learnt along with the labels.
    teacher: str | None = None

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(size=self.size)

    def build(self, task: Task) -> Classifier:
        raise NotImplementedError
