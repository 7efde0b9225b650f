from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field, PositiveFloat

from leafscout.methods.detection.recipe import DetectorRecipe
from leafscout.methods.recipe import Recipe, Task

if TYPE_CHECKING:
    from leafscout.methods.classifier import Classifier
    from leafscout.methods.detection.detector import Detector


class CornerNetRecipe(DetectorRecipe, frozen=True):
    """Finds and names leaves as pairs of corners, on DenseNet-77 (Albahli and Nawaz, 2022)."""

    soft_nms: ClassVar[bool] = True

    epochs: int = Field(default=50, ge=1)
    batch_size: int = Field(default=16, ge=2)
    learning_rate: PositiveFloat = 2.5e-4
    weight_decay: float = Field(default=0, ge=0)
    backbone: Literal["densenet77", "hourglass"] = "densenet77"
    # The channels that each dense layer adds. Only 32 can start from ImageNet weights.
    growth: int = Field(default=32, ge=2)
    # How many of the pretrained dense blocks stay as they are, which spares a CPU half of its work.
    frozen_blocks: int = Field(default=0, ge=0, le=3)
    # Of the neck and the corner branches.
    width: int = Field(default=128, ge=4)
    corner_pooling: bool = True
    # Not in the paper: add the whole photo's vote for each class to every corner's heat.
    context: bool = False
    pull_weight: float = Field(default=0.1, ge=0)
    push_weight: float = Field(default=0.1, ge=0)
    # Corners whose tags differ by more are not paired.
    tag_distance: PositiveFloat = 0.5

    def build(self, task: Task) -> Detector:
        from leafscout.methods.cornernet.network import CornerNet

        return CornerNet(self, task)


class DenseNet77Recipe(Recipe, frozen=True):
    """The backbone of densenet77-cornernet, as a classifier of whole photos."""

    size: int = Field(default=256, ge=32, le=2048)
    growth: int = Field(default=32, ge=2)

    def build(self, task: Task) -> Classifier:
        from leafscout.methods.cornernet.backbones import DenseNet77Classifier

        return DenseNet77Classifier(self, task)
