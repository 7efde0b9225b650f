"""Each backbone gives a map of features at a quarter of the photo's size, and its deepest map."""

from typing import Any, Self

from timm.models.densenet import DenseNet
from torch import Tensor, nn

from leafscout.methods.backbones import create_backbone
from leafscout.methods.classifier import Classifier, Normalise, Tensors
from leafscout.methods.cornernet.recipe import DenseNet77Recipe
from leafscout.methods.detection.detector import convolve, doubled
from leafscout.methods.recipe import Task

_DONOR = "densenet121.ra_in1k"
_DONOR_GROWTH = 32
_STAGES = ("denseblock1", "denseblock2", "denseblock3", "norm5")
_IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}


def densenet77(growth: int, classes: int = 0, *, pretrained: bool) -> Any:
    """No weights are published, but up to its last transition it is the start of DenseNet-121."""
    network: Any = DenseNet(growth, (6, 12, 12, 6), num_classes=classes)
    network.pretrained_cfg = _IMAGENET
    if pretrained and growth == _DONOR_GROWTH:
        donor = create_backbone(_DONOR, pretrained=True, size=224).features.state_dict()
        own = network.features.state_dict()
        shared = ("conv0", "norm0", *_STAGES[:3], "transition1", "transition2")
        network.features.load_state_dict(own | {k: donor[k] for k in own if k.startswith(shared)})
    return network


class DenseNet77Classifier(Classifier):
    def __init__(self, recipe: DenseNet77Recipe, task: Task) -> None:
        super().__init__(recipe)
        self.backbone = densenet77(recipe.growth, len(task.labels), pretrained=recipe.pretrained)
        self.encoder = Normalise(self.backbone)

    def classify(self, inputs: Tensor) -> Tensors:
        return {"logits": self.backbone(inputs)}


class DensePyramid(nn.Module):
    """DenseNet-77, with its four blocks' outputs added from the top down."""

    pretrained_cfg = _IMAGENET

    def __init__(self, growth: int, width: int, frozen_blocks: int, *, pretrained: bool) -> None:
        super().__init__()
        network = densenet77(growth, pretrained=pretrained)
        self.features, self.deepest_width = network.features, network.num_features
        names = [name for name, _ in self.features.named_children()]
        count = names.index(_STAGES[frozen_blocks - 1]) + 1 if frozen_blocks else 0
        self._frozen = [self.features.get_submodule(name) for name in names[:count]]
        for layer in self._frozen:
            layer.requires_grad_(False)
        self.laterals = nn.ModuleList(
            nn.Conv2d(stage["num_chs"], width, 1) for stage in network.feature_info[-4:]
        )
        self.blend = convolve(width, width)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for layer in self._frozen:
            layer.eval()
        return self

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        levels: list[Tensor] = []
        for name, layer in self.features.named_children():
            features = layer(features)
            if name in _STAGES:
                levels.append(self.laterals[len(levels)](features))
        merged = levels.pop()
        for level in reversed(levels):
            merged = level + doubled(merged)
        return self.blend(merged), features


class Hourglass(nn.Module):
    """One small hourglass, for the paper's comparison of backbones at a like cost."""

    pretrained_cfg = _IMAGENET

    def __init__(self, width: int) -> None:
        super().__init__()
        self.deepest_width = width
        self.stem = nn.Sequential(
            nn.Conv2d(3, width, 7, 2, 3, bias=False),
            nn.BatchNorm2d(width),
            nn.ReLU(),
            nn.MaxPool2d(2),
        )
        self.down, self.across, self.up = (
            nn.ModuleList(_Residual(width) for _ in range(3)) for _ in range(3)
        )

    def forward(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        features: Tensor = self.stem(inputs)
        skips = []
        for across, down in zip(self.across, self.down, strict=True):
            skips.append(across(features))
            features = down(nn.functional.max_pool2d(features, 2))
        deepest = features
        for up in self.up:
            features = skips.pop() + doubled(up(features))
        return features, deepest


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.body = nn.Sequential(convolve(width, width), convolve(width, width)[:2])

    def forward(self, features: Tensor) -> Tensor:
        return nn.functional.relu(features + self.body(features))
