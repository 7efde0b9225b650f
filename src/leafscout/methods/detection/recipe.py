"""The settings that every detector has."""

from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import Field, model_validator

from leafscout.methods.recipe import Recipe, Task

if TYPE_CHECKING:
    from leafscout.methods.detection.detector import Detector


class DetectorRecipe(Recipe, frozen=True):
    """`views` is how often an epoch shows a photo, and `source_weights` scale that."""

    soft_nms: ClassVar[bool]

    size: int = Field(default=256, ge=64, le=2048, multiple_of=32)
    # A detector's val loss starts to rise while its boxes are still getting better.
    keep: Literal["best", "last"] = "last"
    # Give every box this class.
    one_class: str | None = None
    # How much a view may shrink or enlarge its photo.
    least_zoom: float = Field(default=0.6, gt=0, le=1)
    most_zoom: float = Field(default=1.3, ge=1)
    # The share of views that are two photos side by side.
    spliced: float = Field(default=0, ge=0, le=1)
    # Close-ups of outlined leaves in each batch, for a network that learns masks.
    close_ups: int = Field(default=0, ge=0, le=0)

    @model_validator(mode="after")
    def _no_setting_of_classifiers(self) -> Self:
        for name in ("augment", "label_noise", "refusal", "relatives", "teacher"):
            if getattr(self, name) != Recipe.model_fields[name].default:
                raise ValueError(f"a detector takes no {name}")
        return self

    def build(self, task: Task) -> Detector:
        raise NotImplementedError
