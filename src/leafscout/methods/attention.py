"""Attention blocks that more than one paper uses, or compares itself with."""

import torch
from timm.layers.cbam import CbamModule
from timm.layers.squeeze_excite import SEModule
from torch import Tensor, nn

_REDUCTION = 16


def axis_means(x: Tensor) -> Tensor:
    """(N, C, H + W): the mean of each row, then of each column."""
    return torch.cat([x.mean(3), x.mean(2)], 2)


class CoordinateAttention(nn.Module):
    """One gate for each row of a channel and one for each column (Hou and others, 2021)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = max(channels // _REDUCTION, 1)
        self.squeeze = nn.Sequential(
            nn.Conv2d(channels, narrow, 1, bias=False), nn.BatchNorm2d(narrow), nn.Hardswish()
        )
        self.rows = nn.Conv2d(narrow, channels, 1, bias=False)
        self.columns = nn.Conv2d(narrow, channels, 1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        rows, columns = self.squeeze(axis_means(x)[..., None]).split(x.shape[2:], 2)
        gated: Tensor = x * self.rows(rows).sigmoid() * self.columns(columns).sigmoid().mT
        return gated


def attention_block(kind: str, channels: int) -> nn.Module:
    match kind:
        case "ca":
            return CoordinateAttention(channels)
        case "se":
            return SEModule(channels, 1 / _REDUCTION)
        case "cbam":
            return CbamModule(channels, 1 / _REDUCTION)
    return nn.Identity()
