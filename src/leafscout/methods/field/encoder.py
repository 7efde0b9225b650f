"""Two backbones that err on different photos: one sees texture, the other shape."""

from collections.abc import Iterator

import torch
from timm.layers.drop import DropPath
from torch import Tensor, nn

from leafscout.methods.backbones import create_backbone
from leafscout.methods.classifier import Normalise

_RATE_DECAY = 0.85
_CONVNET_RATE = 5
_BLOCKS_DROPPED = 0.05


class TokenEncoder(nn.Module):
    """Gives (N, tokens, width): the convnet's grid, then the transformer's tokens."""

    def __init__(self, convnet: str, transformer: str, size: int, *, pretrained: bool) -> None:
        super().__init__()
        convnext = create_backbone(convnet, pretrained=pretrained, size=size)
        # The last stage holds half of the weights, and describes objects rather than lesions.
        self.convnet = nn.Sequential(Normalise(convnext), convnext.stem, *convnext.stages[:3])
        self.transformer = create_backbone(transformer, pretrained=pretrained, size=size)
        self.normalise = Normalise(self.transformer)
        self.widths = (convnext.feature_info[2]["num_chs"], self.transformer.embed_dim)
        self.grid_side = size // 16
        self.requires_grad_(False)

    def thaw(self) -> None:
        for layer, _ in self.layer_rates():
            layer.requires_grad_(True)
        for block in list(self.modules()):
            for name, _ in block.named_children():
                if name.startswith("drop_path"):
                    setattr(block, name, DropPath(_BLOCKS_DROPPED))

    def layer_rates(self) -> Iterator[tuple[nn.Module, float]]:
        """Early layers, which see what all photos share, change the least."""
        stem, *stages = list(self.convnet.children())[1:]
        blocks = [layer for stage in stages for layer in stage.get_submodule("blocks").children()]
        for layers, rate in (([stem, *blocks], _CONVNET_RATE), (list(self.transformer.blocks), 1)):
            for depth, layer in enumerate(reversed(layers)):
                yield layer, rate * _RATE_DECAY**depth

    def forward(self, pixels: Tensor) -> Tensor:
        grid = self.convnet(pixels).flatten(2).transpose(1, 2)
        patches = self.transformer.forward_features(self.normalise(pixels))
        width = max(self.widths)
        parts = [nn.functional.layer_norm(p, p.shape[-1:]) for p in (grid, patches)]
        return torch.cat([nn.functional.pad(p, (0, width - p.shape[-1])) for p in parts], 1)
