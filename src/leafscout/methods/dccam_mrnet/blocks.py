"""ResNeXt's bottleneck, with attention inside and a memory of the block before."""

import torch
from torch import Tensor, nn

from leafscout.methods.attention import attention_block
from leafscout.methods.dccam_mrnet.recipe import DccamRecipe

# A block's output, and what the next block's residual needs of it.
type State = tuple[Tensor, Tensor]


class Block(nn.Module):
    """The paper's RS where the width stays, TRS where it is `mixing`, and RES otherwise.

    Layers have ResNeXt's usual names, so that its weights load.
    """

    def __init__(
        self, recipe: DccamRecipe, before: int, inner: int, stride: int, *, mixing: bool
    ) -> None:
        super().__init__()
        after, groups = 2 * inner, 16 if recipe.slim else 32
        self.conv1, self.bn1 = nn.Conv2d(before, inner, 1, bias=False), nn.BatchNorm2d(inner)
        self.conv2 = nn.Conv2d(inner, inner, 3, stride, 1, groups=groups, bias=False)
        self.bn2 = nn.BatchNorm2d(inner)
        self.attention = attention_block(recipe.attention, inner)
        self.conv3, self.bn3 = nn.Conv2d(inner, after, 1, bias=False), nn.BatchNorm2d(after)
        self.downsample: nn.Module = nn.Identity()
        if before != after:
            projection = nn.Conv2d(before, after, 1, stride, bias=False)
            self.downsample = nn.Sequential(projection, nn.BatchNorm2d(after))
        self.mix = recipe.mix if mixing and recipe.residual == "mixed" else 1
        self.multistep = recipe.residual == "multistep"
        self.step = nn.Parameter(torch.zeros(1)) if self.multistep and before == after else None

    def forward(self, state: State) -> State:
        x, past = state
        branch = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_())).relu_()
        branch = self.bn3(self.conv3(self.attention(branch)))
        shortcut = self.downsample(x if self.mix == 1 else x.add(past, alpha=1 - self.mix))
        carried = shortcut if self.step is None else shortcut + self.step * (past - shortcut)
        return carried.add(branch, alpha=self.mix).relu_(), shortcut if self.multistep else branch
