from collections.abc import Iterable
from pathlib import Path

from torch import Tensor, nn

from leafscout.methods.classifier import Classifier, Standardise, Tensors
from leafscout.methods.ldamnet.blocks import convnext_block, dac_block, mobilenet_block, norm_layer
from leafscout.methods.ldamnet.losses import gce, rce
from leafscout.methods.ldamnet.mirror import add_mirrored
from leafscout.methods.ldamnet.recipe import LdamnetRecipe
from leafscout.methods.recipe import Task

# Channels in and out, the step of the downsampling, and the number of blocks.
_STAGES = ((3, 32, 4, 1), (32, 64, 2, 1), (64, 128, 2, 3), (128, 256, 2, 1))


class Ldamnet(Classifier):
    rounding = "halves"
    encoder: Standardise

    def __init__(self, recipe: LdamnetRecipe, task: Task) -> None:
        super().__init__(recipe)
        self.recipe = recipe
        self.encoder = Standardise()
        self.stages = nn.Sequential(
            *(
                nn.Sequential(
                    nn.Conv2d(before, width, step, step, bias=False),
                    norm_layer(recipe.norm, width),
                    *(self._block(width) for _ in range(depth)),
                )
                for before, width, step, depth in _STAGES
            )
        )
        self.head = nn.Linear(_STAGES[-1][1], len(task.labels))

    def _block(self, channels: int) -> nn.Module:
        match self.recipe.block:
            case "dac":
                return dac_block(channels, self.recipe.norm, self.recipe.attention)
            case "ib":
                return mobilenet_block(channels, self.recipe.norm)
            case "cib":
                return convnext_block(channels)

    def balance(self, photos: Tensors, folder: Path) -> Tensors:
        return add_mirrored(photos) if self.recipe.balance else photos

    def prepare(self, batches: Iterable[Tensors]) -> None:
        self.encoder.fit(batches)

    def classify(self, inputs: Tensor) -> Tensors:
        # CUDA's group norm would copy each channels-last map there and back.
        maps = self.stages(inputs.contiguous() if inputs.is_cuda else inputs)
        return {"logits": self.head(maps.mean((2, 3)))}

    def penalty(self, log_p: Tensor) -> Tensor:
        match self.recipe.loss:
            case "rce":
                return rce(log_p, self.recipe.rce_alpha, self.recipe.rce_beta)
            case "gce":
                return gce(log_p, self.recipe.gce_q)
            case "ce":
                return -log_p
