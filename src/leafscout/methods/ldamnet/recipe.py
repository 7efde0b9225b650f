from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.filters.steps import Bounds, Stretch
from leafscout.methods.recipe import Augmentations, Commas, PaperRecipe, Task

if TYPE_CHECKING:
    from leafscout.methods.classifier import Classifier


class LdamnetRecipe(PaperRecipe, frozen=True):
    """A small dual-attention network (Zhang and others, 2024). For lab photos only."""

    epochs: int = Field(default=100, ge=1)
    batch_size: int = Field(default=16, ge=2)
    learning_rate: PositiveFloat = 1e-4
    size: int = Field(default=224, ge=64, le=2048)
    augment: Augmentations = ("auto",)
    stretch: bool = True
    # The levels that become 0 and 255. None takes each channel's 1st and 99th percentiles.
    stretch_bounds: Annotated[Bounds, Commas] | None = None
    # Fill up small classes with mirrored copies.
    balance: bool = True
    block: Literal["dac", "ib", "cib"] = "dac"
    attention: Literal["both", "hca", "csa", "none", "ca", "cbam"] = "both"
    norm: Literal["group", "batch", "instance", "layer"] = "group"
    loss: Literal["rce", "ce", "gce"] = "rce"
    rce_alpha: float = 0.6
    rce_beta: PositiveFloat = 0.6
    gce_q: float = Field(default=0.7, gt=0, le=1)

    @model_validator(mode="after")
    def _loss_is_positive(self) -> Self:
        if not self.rce_alpha > -self.rce_beta:
            raise ValueError("rce_alpha must be above minus rce_beta")
        return self

    @property
    def preprocessing(self) -> Preprocessing:
        filters = (Stretch(bounds=self.stretch_bounds),) if self.stretch else ()
        return Preprocessing(size=self.size, filters=filters)

    def build(self, task: Task) -> Classifier:
        from leafscout.methods.ldamnet.network import Ldamnet

        return Ldamnet(self, task)
