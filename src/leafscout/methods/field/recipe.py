from typing import TYPE_CHECKING

from pydantic import Field, PositiveFloat

from leafscout.methods.recipe import Recipe, Task

if TYPE_CHECKING:
    from leafscout.methods.classifier import Classifier

# Lab photos, other crops and easy canopy shots would otherwise drown the hard field photos.
SOURCE_WEIGHTS = {
    "taiwan": 10 / 16,
    "tomato-ebola": 6 / 16,
    "everyday": 6 / 16,
    "tom2024": 6 / 16,
    "other-crops": 4 / 16,
    "sylhet": 2 / 16,
    "plantdoc-other": 2 / 16,
    "other-lab": 2 / 16,
    "ccmt": 2 / 16,
    "plantvillage": 1 / 16,
}
RELATIVES = {
    "potato_early_blight": "early_blight",
    "potato_late_blight": "late_blight",
    "bell_pepper_leaf_spot": "bacterial_spot",
    "squash_powdery_mildew": "powdery_mildew",
    **{
        f"{crop}_healthy": "healthy"
        for crop in ("apple", "bell_pepper", "cherry", "grape", "peach", "potato", "strawberry")
    },
}


class FieldworkRecipe(Recipe, frozen=True):
    """How `field` and `fast` both use their data."""

    source_weights: dict[str, PositiveFloat] = SOURCE_WEIGHTS
    pasted: float = Field(default=0.3, ge=0, le=1)
    lab_share: float = Field(default=0.4, gt=0, le=1)
    refusal: bool = True
    relatives: dict[str, str] = RELATIVES


class FieldRecipe(FieldworkRecipe, frozen=True):
    """Small heads on two backbones: the most accurate, and quick to train."""

    epochs: int = Field(default=6, ge=1)
    learning_rate: PositiveFloat = 2e-3
    views: int = Field(default=4, ge=1)
    # A timm ConvNeXt and a timm vision transformer.
    convnet: str = "convnext_tiny.fb_in22k"
    transformer: str = "vit_small_patch14_dinov2.lvd142m"
    hidden: int = Field(default=256, ge=1)
    # How far a photo's mean token may move towards another's, so that a source's look tells less.
    look_shift: float = Field(default=0.5, ge=0, le=1)
    # Above 0, the backbones learn too, which needs a GPU: the rate of the transformer's last block.
    backbone_learning_rate: float = Field(default=0, ge=0)

    def build(self, task: Task) -> Classifier:
        from leafscout.methods.field.network import FieldNetwork

        return FieldNetwork(self, task)
