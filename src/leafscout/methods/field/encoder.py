"""Two frozen backbones that err on different photos: one sees texture, the other shape."""

import torch
from torch import Tensor, nn

from leafscout.methods.backbones import create_backbone
from leafscout.methods.classifier import Normalise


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
        self.grid_tokens = (size // 16) ** 2
        self.requires_grad_(False)

    def forward(self, pixels: Tensor) -> Tensor:
        grid = self.convnet(pixels).flatten(2).transpose(1, 2)
        patches = self.transformer.forward_features(self.normalise(pixels))
        width = max(self.widths)
        parts = [nn.functional.layer_norm(p, p.shape[-1:]) for p in (grid, patches)]
        return torch.cat([nn.functional.pad(p, (0, width - p.shape[-1])) for p in parts], 1)
