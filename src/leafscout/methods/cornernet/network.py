import torch
from torch import Tensor, nn

from leafscout.methods.classifier import Normalise, Tensors
from leafscout.methods.cornernet.backbones import DensePyramid, Hourglass
from leafscout.methods.cornernet.corners import CornerMaps, at_cells, corner_targets, decode
from leafscout.methods.cornernet.losses import focal_loss, offset_loss, pull_loss, push_loss
from leafscout.methods.cornernet.pooling import running_max
from leafscout.methods.cornernet.recipe import CornerNetRecipe
from leafscout.methods.detection.detector import Detector, convolve
from leafscout.methods.recipe import Task

# Every cell starts as a corner with a chance of one in ten.
_HEAT_BIAS = -2.19


class CornerBranch(nn.Module):
    def __init__(self, width: int, classes: int, *, top_left: bool, pooling: bool) -> None:
        super().__init__()
        self.top_left, self.pooling = top_left, pooling
        self.vertical, self.horizontal = convolve(width, width), convolve(width, width)
        self.pooled, self.shortcut = convolve(width, width)[:2], convolve(width, width, 1)[:2]
        self.blend = convolve(width, width)
        ends = [nn.Conv2d(width, channels, 1) for channels in (classes, 1, 2)]
        nn.init.constant_(ends[0].get_parameter("bias"), _HEAT_BIAS)
        self.heads = nn.ModuleList(
            nn.Sequential(nn.Conv2d(width, width, 3, padding=1), nn.ReLU(), end) for end in ends
        )

    def forward(self, features: Tensor) -> CornerMaps:
        vertical, horizontal = self.vertical(features), self.horizontal(features)
        if self.pooling:
            # With channels last, a scan along either side reads memory in order.
            vertical, horizontal = (
                running_max(maps.permute(0, 2, 3, 1), axis, from_end=self.top_left).permute(
                    0, 3, 1, 2
                )
                for axis, maps in ((1, vertical), (2, horizontal))
            )
        corners = self.blend((self.pooled(vertical + horizontal) + self.shortcut(features)).relu())
        return CornerMaps(*(head(corners).float() for head in self.heads))


class CornerNet(Detector):
    def __init__(self, recipe: CornerNetRecipe, task: Task) -> None:
        super().__init__(recipe)
        self.recipe = recipe
        self.backbone = (
            Hourglass(recipe.width)
            if recipe.backbone == "hourglass"
            else DensePyramid(
                recipe.growth, recipe.width, recipe.frozen_blocks, pretrained=recipe.pretrained
            )
        )
        self.encoder = Normalise(self.backbone)
        self.branches = nn.ModuleList(
            CornerBranch(
                recipe.width, len(task.labels), top_left=first, pooling=recipe.corner_pooling
            )
            for first in (True, False)
        )
        self.context = None
        if recipe.context:
            width = self.backbone.deepest_width
            self.context = nn.Sequential(nn.BatchNorm1d(width), nn.Linear(width, len(task.labels)))
        self.to(memory_format=torch.channels_last)

    def classify(self, inputs: Tensor) -> Tensors:
        top_left, bottom_right = self._corners(inputs)
        return decode(top_left, bottom_right, self.recipe.tag_distance)

    def loss(self, batch: Tensors) -> Tensor:
        corners, real = self._corners(batch["inputs"]), batch["labels"] >= 0
        classes, side = corners[0].heat.shape[1:3]
        targets = corner_targets(batch["boxes"], batch["labels"], classes, side)
        losses, tags = [], []
        for maps, target in zip(corners, targets, strict=True):
            losses.append(focal_loss(maps.heat, target.heat, real))
            losses.append(offset_loss(at_cells(maps.offsets, target.cells), target.offsets, real))
            tags.append(at_cells(maps.tags, target.cells)[..., 0])
        losses.append(self.recipe.pull_weight * pull_loss(tags[0], tags[1], real))
        losses.append(self.recipe.push_weight * push_loss(tags[0], tags[1], real))
        return torch.stack(losses).sum()

    def _corners(self, inputs: Tensor) -> list[CornerMaps]:
        features, deepest = self.backbone(inputs)
        corners: list[CornerMaps] = [branch(features) for branch in self.branches]
        if not self.context:
            return corners
        votes = self.context(deepest.mean((2, 3))).float().log_softmax(1)[..., None, None]
        return [maps._replace(heat=maps.heat + votes) for maps in corners]
