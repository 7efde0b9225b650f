from typing import TYPE_CHECKING, Literal, Self

from pydantic import Field, model_validator

from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.filters.steps import NonLocalMeans, Strength, Window
from leafscout.methods.recipe import Augmentations, PaperRecipe, Task

if TYPE_CHECKING:
    from leafscout.methods.classifier import Classifier


class DccamRecipe(PaperRecipe, frozen=True):
    """Non-local means, then ResNeXt-50 with coordinate attention and mixed residuals (2022)."""

    epochs: int = Field(default=140, ge=1)
    augment: Augmentations = ("expand",)
    denoise: bool = True
    nlm_patch: Window = 5
    nlm_search: Window = 11
    nlm_h: Strength = 10
    # Of the stem's convolution. 1 is ResNeXt's.
    dilation: int = Field(default=2, ge=1, le=8)
    attention: Literal["ca", "none", "se", "cbam"] = "ca"
    residual: Literal["mixed", "plain", "multistep"] = "mixed"
    # A block's own share in a mixed residual: the paper's k.
    mix: float = Field(default=0.5, ge=0, le=1)
    # Half the widths and two blocks a stage, for a CPU.
    slim: bool = False

    @model_validator(mode="after")
    def _weights_fit(self) -> Self:
        if self.slim and self.pretrained:
            raise ValueError("the slim network has no pretrained weights")
        return self

    @property
    def preprocessing(self) -> Preprocessing:
        means = NonLocalMeans(patch=self.nlm_patch, search=self.nlm_search, h=self.nlm_h)
        return Preprocessing(size=self.size, filters=(means,) if self.denoise else ())

    def build(self, task: Task) -> Classifier:
        from leafscout.methods.dccam_mrnet.network import DccamMrnet

        return DccamMrnet(self, task)
