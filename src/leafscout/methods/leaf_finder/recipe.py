from typing import TYPE_CHECKING, ClassVar

from pydantic import Field, PositiveFloat

from leafscout.methods.detection.recipe import DetectorRecipe
from leafscout.methods.recipe import Task

if TYPE_CHECKING:
    from leafscout.methods.detection.detector import Detector

# Lab photos teach outlines in the close-ups, and little about finding leaves.
_SOURCE_WEIGHTS = {"plantdoc": 2, "plantvillage": 0.06, "sylhet": 0.3, "everyday": 0.25}


class LeafFinderRecipe(DetectorRecipe, frozen=True):
    """Finds and outlines leaves and their lesions for --leaves. It names no condition."""

    soft_nms: ClassVar[bool] = False

    epochs: int = Field(default=100, ge=1)
    batch_size: int = Field(default=16, ge=2)
    learning_rate: PositiveFloat = 1e-3
    size: int = Field(default=256, ge=64, le=2048, multiple_of=32)
    source_weights: dict[str, PositiveFloat] = _SOURCE_WEIGHTS
    one_class: str = "leaf"
    most_zoom: float = Field(default=1.8, ge=1)
    spliced: float = Field(default=0.3, ge=0, le=1)
    close_ups: int = Field(default=8, ge=0)
    backbone: str = "mobilenetv4_conv_small.e2400_r224_in1k"
    width: int = Field(default=96, ge=8)
    # The pretrained layers learn at this share of the rate.
    backbone_rate: float = Field(default=0.4, gt=0, le=1)

    def build(self, task: Task) -> Detector:
        from leafscout.methods.leaf_finder.network import LeafFinder

        return LeafFinder(self)
