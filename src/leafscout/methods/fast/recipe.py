from typing import TYPE_CHECKING

from pydantic import Field

from leafscout.methods.field.recipe import FieldworkRecipe
from leafscout.methods.recipe import Task

if TYPE_CHECKING:
    from leafscout.methods.classifier import Classifier


class FastRecipe(FieldworkRecipe, frozen=True):
    """MobileNetV4-S for bulk work. With --set teacher=RUN it learns from a `field` run."""

    backbone: str = "mobilenetv4_conv_small.e2400_r224_in1k"
    # The first blocks cost the most to train, and have the least to learn.
    frozen_blocks: int = Field(default=2, ge=0)
    # The width of the teacher's `embedding`.
    embedding: int = Field(default=384, ge=1)

    def build(self, task: Task) -> Classifier:
        from leafscout.methods.fast.network import FastNetwork

        return FastNetwork(self, task)
