from typing import TYPE_CHECKING, Literal

from pydantic import Field, field_validator

from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.filters.steps import Bilateral, Otsu, OtsuChannel, Strength, Window
from leafscout.methods.recipe import PaperRecipe, Task

if TYPE_CHECKING:
    from leafscout.methods.classifier import Classifier


class AdclrRecipe(PaperRecipe, frozen=True):
    """Dilated convolutions, routing and logistic regression (Islam and others, 2022)."""

    epochs: int = Field(default=100, ge=1)
    weight_decay: float = Field(default=1e-4, ge=0)
    size: int = Field(default=256, ge=64, le=2048)
    denoise: bool = True
    filter_window: Window = 5
    sigma_space: Strength = 1
    sigma_range: Strength = 10
    segment: bool = True
    otsu_channel: OtsuChannel = "yellowness"
    # Fill up small classes with a conditional GAN's images.
    balance: bool = True
    gan_epochs: int = Field(default=100, ge=1)
    # What the regression reads. The last two are the paper's CNN-LR and LR baselines.
    features: Literal["capsules", "cnn", "pixels"] = "capsules"
    dilation: int = Field(default=2, ge=1, le=8)
    routing: bool = True
    attention: bool = True
    dropout: float = Field(default=0.5, ge=0, lt=1)

    @field_validator("size")
    @classmethod
    def _halves_evenly(cls, size: int) -> int:
        if size.bit_count() != 1:
            raise ValueError("it must be a power of two")
        return size

    @property
    def preprocessing(self) -> Preprocessing:
        smooth = Bilateral(
            window=self.filter_window, sigma_space=self.sigma_space, sigma_range=self.sigma_range
        )
        steps = (smooth,) * self.denoise + (Otsu(channel=self.otsu_channel),) * self.segment
        return Preprocessing(size=self.size, filters=steps)

    def build(self, task: Task) -> Classifier:
        from leafscout.methods.adclr.network import Adclr

        return Adclr(self, task)
