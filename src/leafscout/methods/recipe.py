"""The settings that every recipe has, and what it is asked to learn."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, PositiveFloat, PositiveInt, model_validator

from leafscout.diagnosis.preprocess import Preprocessing

if TYPE_CHECKING:
    from leafscout.methods.classifier import Classifier


def _split_commas(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return [] if value == "none" else [part.strip() for part in value.split(",")]


# Lets `--set` give a tuple as `a,b`, and an empty one as `none`.
Commas = BeforeValidator(_split_commas)
Augmentations = Annotated[tuple[Literal["auto", "expand", "turn"], ...], Commas]


class Task(BaseModel, frozen=True, extra="forbid"):
    labels: tuple[str, ...]
    tomato: bool


class Recipe(BaseModel, frozen=True, extra="forbid"):
    """Any field can be changed with `--set name=value`, so an ablation needs no new class."""

    name: str
    epochs: int = Field(default=10, ge=1)
    # Ends training early, and hurries the rate's decay to match.
    minutes: PositiveFloat | None = None
    batch_size: int = Field(default=32, ge=2)
    learning_rate: PositiveFloat = 1e-3
    schedule: Literal["cosine", "constant"] = "cosine"
    # The epoch that becomes the model: the one with the lowest val loss, or the last.
    keep: Literal["best", "last"] = "best"
    weight_decay: float = Field(default=0.05, ge=0)
    label_smoothing: float = Field(default=0.1, ge=0, lt=1)
    seed: int = Field(default=0, ge=0, lt=2**31)
    # On a GPU, whether to pay in speed for runs that repeat exactly.
    deterministic: bool = True
    pretrained: bool = True
    # A finished run of the same network and classes, whose weights this one begins with.
    start: str | None = None
    size: int = Field(default=224, ge=16, le=2048)
    # Fixed views of each photo, all seen in every epoch. None draws one new view an epoch.
    views: int | None = Field(default=None, ge=1)
    # In place of views: hold the filtered photos on the device, and vary them there in these ways.
    augment: Augmentations | None = None
    # Scales `views` for the data folders of these names.
    source_weights: dict[str, PositiveFloat] = {}
    # The share of lab views whose leaf is pasted on the data's photos of other, healthy plants.
    pasted: float = Field(default=0, ge=0, le=1)
    # Where there are field leaves too, the share of lab leaves that an epoch sees. They take turns.
    lab_share: float = Field(default=1, gt=0, le=1)
    # Use only these classes, and at most so many training photos of each.
    classes: Annotated[tuple[str, ...], Commas] = ()
    per_class: PositiveInt | dict[str, PositiveInt] | None = None
    # The share of training photos that get a wrong label, to test a loss's robustness.
    label_noise: float = Field(default=0, ge=0, lt=1)
    # Whether the crop is tomato, which gets standard labels and advice. None goes by class names.
    tomato: bool | None = None
    # Also learn to refuse: from `not_a_leaf`, other crops and made-up distant views.
    refusal: bool = False
    # Classes of other crops that teach the look of a tomato's condition.
    relatives: dict[str, str] = {}
    # A finished run whose answers on each view are learnt along with the labels.
    teacher: str | None = None

    @model_validator(mode="after")
    def _one_kind_of_batch(self) -> Self:
        if self.augment is not None and (self.views or self.teacher or self.refusal):
            raise ValueError("views, teacher and refusal do not go with augment")
        if self.augment is None and self.label_noise:
            raise ValueError("label_noise needs augment, which may be none")
        return self

    @property
    def preprocessing(self) -> Preprocessing:
        return Preprocessing(size=self.size)

    def build(self, task: Task) -> Classifier:
        raise NotImplementedError


class PaperRecipe(Recipe, frozen=True):
    """What the published classifiers share: plain Adam from random weights, on held photos."""

    schedule: Literal["cosine", "constant"] = "constant"
    weight_decay: float = Field(default=0, ge=0)
    label_smoothing: float = Field(default=0, ge=0, lt=1)
    pretrained: bool = False
    augment: Augmentations = ()
