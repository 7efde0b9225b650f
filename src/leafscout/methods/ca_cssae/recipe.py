from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.filters.steps import SiftGrid, TrimmedBilateral
from leafscout.methods.recipe import PaperRecipe, Task

if TYPE_CHECKING:
    from leafscout.methods.classifier import Classifier


class CssaeRecipe(PaperRecipe, frozen=True):
    """SIFT and colour, joined by cross-attention and read by sparse autoencoders."""

    epochs: int = Field(default=300, ge=1)
    batch_size: int = Field(default=64, ge=2)
    learning_rate: PositiveFloat = 5e-4
    seed: int = Field(default=42, ge=0, lt=2**31)
    size: int = Field(default=256, ge=32, le=2048, multiple_of=16)
    denoise: bool = True
    trim_threshold: float = Field(default=0.5, ge=0, le=100)
    streams: Literal["both", "sift", "colour"] = "both"
    # Let the coati algorithm choose among the SIFT channels.
    select: bool = True
    agents: int = Field(default=50, ge=2)
    iterations: int = Field(default=100, ge=1)
    embedding: int = Field(default=256, ge=1)
    attention: bool = True
    heads: int = Field(default=8, ge=1)
    autoencoders: bool = True
    # Of the autoencoders' costs, beside cross-entropy.
    autoencoder_weight: float = Field(default=0.1, ge=0)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.embedding % self.heads:
            raise ValueError("embedding must be a multiple of heads")
        if "auto" in self.augment:
            raise ValueError("AutoAugment cannot change SIFT descriptors: use expand or turn")
        return self

    @property
    def preprocessing(self) -> Preprocessing:
        denoise = (TrimmedBilateral(threshold=self.trim_threshold),) if self.denoise else ()
        return Preprocessing(size=self.size, filters=(*denoise, SiftGrid()))

    def build(self, task: Task) -> Classifier:
        from leafscout.methods.ca_cssae.network import CaCssae

        return CaCssae(self, task)
