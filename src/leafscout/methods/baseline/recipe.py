from typing import TYPE_CHECKING

from leafscout.methods.recipe import Recipe, Task

if TYPE_CHECKING:
    from leafscout.methods.classifier import Classifier


class BaselineRecipe(Recipe, frozen=True):
    """Any timm model, fine-tuned whole."""

    def build(self, task: Task) -> Classifier:
        from leafscout.methods.baseline.network import BaselineNetwork

        return BaselineNetwork(self, task, self.name)
