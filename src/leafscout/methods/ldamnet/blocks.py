"""The dual-attention convolution block (DAC), and the two that the paper compares it with."""

import math

from timm.models.convnext import ConvNeXtBlock
from torch import Tensor, nn

from leafscout.methods.attention import attention_block, axis_means

_GROUPS = 8


def norm_layer(kind: str, channels: int) -> nn.GroupNorm | nn.BatchNorm2d:
    if kind == "batch":
        return nn.BatchNorm2d(channels)
    groups = {"group": min(_GROUPS, channels), "instance": channels, "layer": 1}[kind]
    return nn.GroupNorm(groups, channels)


class HybridChannelAttention(nn.Module):
    """HCA: a gate from the norm's own scales (NAM), times one from nearby channels (ECA)."""

    def __init__(self, channels: int, norm: str) -> None:
        super().__init__()
        self.norm = norm_layer(norm, channels)
        kernel = int((math.log2(channels) + 1) / 2) | 1
        self.across = nn.Conv1d(1, 1, kernel, padding=kernel // 2, bias=False)

    def shares(self) -> Tensor:
        scales = self.norm.weight.abs()
        return scales / scales.sum()

    def forward(self, x: Tensor) -> Tensor:
        nam = (self.norm(x) * self.shares()[:, None, None]).sigmoid()
        eca = self.across(x.mean((2, 3))[:, None]).sigmoid()
        gated: Tensor = x * eca[:, 0, :, None, None] * nam
        return gated


class CoordinateSpaceAttention(nn.Module):
    """CSA: gates for rows and columns, from their means read as a one-channel image."""

    def __init__(self, norm: str) -> None:
        super().__init__()
        self.gate = nn.Sequential(
            nn.Conv2d(1, 1, 3, padding=2, dilation=2, bias=False),
            norm_layer(norm, 1),
            nn.ReLU6(),
            nn.Sigmoid(),
        )

    def forward(self, x: Tensor) -> Tensor:
        rows, columns = self.gate(axis_means(x)[:, None])[:, 0].split(x.shape[2:], 2)
        gated: Tensor = x * rows[..., None] * columns[:, :, None]
        return gated


class Residual(nn.Sequential):
    def forward(self, x: Tensor) -> Tensor:
        branch: Tensor = super().forward(x)  # type: ignore[no-untyped-call]
        return x + branch


def dac_block(channels: int, norm: str, attention: str) -> nn.Module:
    """Unlike MobileNetV2's, this inverted bottleneck filters space last, at the narrow width."""
    wide = 3 * channels
    return Residual(
        nn.Conv2d(channels, wide, 1, bias=False),
        nn.ReLU6(),
        HybridChannelAttention(wide, norm) if attention in {"both", "hca"} else nn.Identity(),
        nn.Conv2d(wide, channels, 1, bias=False),
        norm_layer(norm, channels),
        _depthwise(channels),
        norm_layer(norm, channels),
        CoordinateSpaceAttention(norm)
        if attention in {"both", "csa"}
        else attention_block(attention, channels),
    )


def mobilenet_block(channels: int, norm: str) -> nn.Module:
    wide = 6 * channels
    return Residual(
        nn.Conv2d(channels, wide, 1, bias=False),
        norm_layer(norm, wide),
        nn.ReLU6(),
        _depthwise(wide),
        norm_layer(norm, wide),
        nn.ReLU6(),
        nn.Conv2d(wide, channels, 1, bias=False),
        norm_layer(norm, channels),
    )


def convnext_block(channels: int) -> nn.Module:
    return ConvNeXtBlock(channels, conv_mlp=True, use_grn=True, ls_init_value=None)


def _depthwise(channels: int) -> nn.Conv2d:
    return nn.Conv2d(channels, channels, 3, padding=1, groups=channels, bias=False)
