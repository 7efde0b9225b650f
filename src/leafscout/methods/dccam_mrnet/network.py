from collections.abc import Iterable
from itertools import chain

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from leafscout.methods.backbones import create_backbone
from leafscout.methods.classifier import Classifier, Standardise, Tensors
from leafscout.methods.dccam_mrnet.blocks import Block
from leafscout.methods.dccam_mrnet.recipe import DccamRecipe
from leafscout.methods.recipe import Task

_IMAGENET = "resnext50_32x4d.a1h_in1k"


class DccamMrnet(Classifier):
    encoder: Standardise

    def __init__(self, recipe: DccamRecipe, task: Task) -> None:
        super().__init__(recipe)
        stem, depths = (32, (2, 2, 2, 2)) if recipe.slim else (64, (3, 4, 6, 3))
        self.encoder = Standardise()
        self.conv1 = nn.Conv2d(3, stem, 7, 2, 3 * recipe.dilation, recipe.dilation, bias=False)
        self.bn1 = nn.BatchNorm2d(stem)
        self.stages = nn.Sequential()
        width = stem
        for stage, depth in enumerate(depths):
            inner = stem * 2 ** (stage + 1)
            first = Block(recipe, width, inner, 2 if stage else 1, mixing=stage in {1, 2})
            width = 2 * inner
            rest = (Block(recipe, width, inner, 1, mixing=True) for _ in range(depth - 1))
            self.stages.append(nn.Sequential(first, *rest))
        self.head = nn.Linear(width, len(task.labels))
        if recipe.pretrained:
            self.copy_resnext(create_backbone(_IMAGENET, pretrained=True, size=recipe.size))
        self.to(memory_format=torch.channels_last)

    def copy_resnext(self, resnext: nn.Module) -> None:
        """Take all but the head from timm's or torchvision's ResNeXt-50."""
        self.conv1.load_state_dict(resnext.get_submodule("conv1").state_dict())
        self.bn1.load_state_dict(resnext.get_submodule("bn1").state_dict())
        for number, stage in enumerate(self.stages, 1):
            weights = resnext.get_submodule(f"layer{number}").state_dict()
            stage.load_state_dict(stage.state_dict() | weights)

    def prepare(self, batches: Iterable[Tensors]) -> None:
        first = next(rest := iter(batches))
        self.encoder.fit(chain([first], rest))
        # Attention quarters each branch, so batch norm's first guess at a variance is far off.
        update_bn([first["pixels"]], self)

    def classify(self, inputs: Tensor) -> Tensors:
        x = nn.functional.max_pool2d(self.bn1(self.conv1(inputs)).relu_(), 3, 2, 1)
        maps, _ = self.stages((x, x))
        return {"logits": self.head(maps.mean((2, 3)))}
