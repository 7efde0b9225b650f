"""On a whole photo each cell guesses a box. On a close-up, the same features give its masks."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from leafscout.methods.backbones import create_backbone
from leafscout.methods.classifier import Normalise, Tensors
from leafscout.methods.detection.detector import Detector, convolve, doubled
from leafscout.methods.leaf_finder.losses import box_loss, cell_centres, mask_loss
from leafscout.methods.leaf_finder.recipe import LeafFinderRecipe
from leafscout.methods.recipe import Recipe

_MASK_WIDTHS = (32, 24, 16)
_USUAL_HALF_SIDE = 0.15


class LeafFinder(Detector):
    rounding = "bytes"

    def __init__(self, recipe: LeafFinderRecipe) -> None:
        super().__init__(recipe)
        self.outlines = recipe.close_ups > 0
        self.backbone_rate, width = recipe.backbone_rate, recipe.width
        mobile = create_backbone(recipe.backbone, pretrained=recipe.pretrained, size=recipe.size)
        self.encoder = Normalise(mobile)
        # A MobileNet's last block only widens its features for the classifier.
        self.stages = nn.ModuleList(
            [nn.Sequential(mobile.conv_stem, mobile.bn1), *mobile.blocks[:-1]]
        )
        with torch.no_grad():
            *fine, middle, coarse = (
                f.shape[1] for f in self.eval()._levels(torch.zeros(1, 3, 64, 64))
            )
        self.train()
        self.middle, self.coarse = convolve(middle, width, 1), convolve(coarse, width, 1)
        self.context = nn.ModuleList(convolve(width, width, 3, reach) for reach in (1, 2, 4))
        self.guess = nn.Conv2d(width, 5, 3, padding=1)
        nn.init.normal_(self.guess.weight, std=0.005)
        self.guess.bias = nn.Parameter(torch.tensor([-3.0, 0, 0, 0, 0]))
        self.narrow = nn.ModuleList(convolve(*pair, 1) for pair in pairwise((width, *_MASK_WIDTHS)))
        self.skips = nn.ModuleList(
            convolve(*pair, 1) for pair in zip(fine[::-1], _MASK_WIDTHS, strict=True)
        )
        self.refine = nn.ModuleList(convolve(channels, channels) for channels in _MASK_WIDTHS)
        self.paint = nn.Conv2d(_MASK_WIDTHS[-1], 2, 3, padding=1)
        self.to(memory_format=torch.channels_last)

    def optimizer(self, recipe: Recipe) -> torch.optim.Optimizer:
        optimizer, pretrained = super().optimizer(recipe), set(self.stages.parameters())
        for group in list(optimizer.param_groups):
            slow = [weights for weights in group["params"] if weights in pretrained]
            group["params"] = [weights for weights in group["params"] if weights not in pretrained]
            optimizer.add_param_group(
                group | {"params": slow, "lr": group["lr"] * self.backbone_rate}
            )
        return optimizer

    def classify(self, inputs: Tensor) -> Tensors:
        fine, features = self._features(inputs)
        logits, boxes = self._guesses(features)
        return {
            "logits": logits.amax(1, keepdim=True),
            "boxes": boxes,
            "box_scores": logits.sigmoid(),
            "box_labels": torch.zeros_like(logits, dtype=torch.long),
        } | ({"masks": self._masks(fine, features).sigmoid()} if self.outlines else {})

    def loss(self, batch: Tensors) -> Tensor:
        """The inputs after those that have boxes are close-ups, and have `masks`."""
        fine, features = self._features(batch["inputs"])
        photos = len(batch["boxes"])
        loss = box_loss(*self._guesses(features[:photos]), batch["boxes"], batch["labels"] >= 0)
        if "masks" not in batch:
            return loss
        masks = self._masks([level[photos:] for level in fine], features[photos:])
        return loss + mask_loss(masks, batch["masks"])

    def _levels(self, features: Tensor) -> list[Tensor]:
        """The last features of each size, from a half of the input to a thirty-second."""
        by_side = {}
        for stage in self.stages:
            features = stage(features)
            by_side[features.shape[-1]] = features
        return list(by_side.values())

    def _features(self, inputs: Tensor) -> tuple[list[Tensor], Tensor]:
        *fine, middle, coarse = self._levels(inputs)
        features = self.middle(middle) + doubled(self.coarse(coarse))
        for layer in self.context:
            features = features + layer(features)
        return fine, features

    def _guesses(self, features: Tensor) -> tuple[Tensor, Tensor]:
        guesses = self.guess(features).float().flatten(2).mT
        reach = _USUAL_HALF_SIDE * guesses[..., 1:].clamp(max=3).exp()
        centres = cell_centres(features.shape[-1], features.device)
        return guesses[..., 0], torch.cat([centres - reach[..., :2], centres + reach[..., 2:]], 2)

    def _masks(self, fine: list[Tensor], features: Tensor) -> Tensor:
        steps = zip(fine[::-1], self.narrow, self.skips, self.refine, strict=True)
        for level, narrow, skip, refine in steps:
            features = refine(doubled(narrow(features)) + skip(level))
        logits: Tensor = self.paint(features)
        return logits.float()
