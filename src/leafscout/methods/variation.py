"""Random changes to a whole batch at once, on the device that holds it."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor, nn

# Resampling softens a photo, and those to be diagnosed are sharp. These keep their pixels.
_SHARP_SHARE = 1 / 3


@dataclass(frozen=True, slots=True)
class Variation:
    """For each photo, an affine map from output to input and a gain in brightness."""

    affine: Tensor
    gain: Tensor

    @classmethod
    def draw(cls, kinds: Collection[str], count: int, device: torch.device) -> Self:
        """`expand` mirrors, crops to 70-100% of the area and relights. `turn` rotates freely."""
        mirror, area, across, down, light, quarters, chance = torch.rand(7, count)
        expand = "expand" in kinds
        resampled = chance > _SHARP_SHARE
        side = (1 - 0.3 * area * resampled * expand).sqrt()
        quarters = torch.where(resampled, 4 * quarters, (4 * quarters).floor())
        angle = quarters * math.pi / 2 * ("turn" in kinds)
        cos, sin, sign = side * angle.cos(), side * angle.sin(), 1 - 2 * mirror.round()
        left, top = (1 - side) * (2 * across - 1), (1 - side) * (2 * down - 1)
        gain = 0.8 + 0.5 * light if expand else torch.ones(count)
        drawn = torch.stack([sign * cos, -sin, left, sign * sin, cos, top, gain], 1)
        drawn = drawn.to(device, non_blocking=True)
        return cls(drawn[:, :6].reshape(count, 2, 3), drawn[:, 6].reshape(count, 1, 1, 1))

    def move(self, planes: Tensor, mode: str = "bilinear") -> Tensor:
        """(N, C, H, W) in, floats out."""
        grid = nn.functional.affine_grid(self.affine, list(planes.shape), align_corners=False)
        return nn.functional.grid_sample(planes.float(), grid, mode, "reflection", False)

    def __call__(self, rgb: Tensor) -> Tensor:
        """Move and relight (N, RGB, H, W) on a scale of 0 to 255."""
        return self.move(rgb).mul_(self.gain).clamp_(max=255)
