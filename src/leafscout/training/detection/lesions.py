"""Lesion masks to learn from, since no open set has any: guessed by colour, or painted on."""

import math

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from torch import Tensor, nn

from leafscout.training.detection.augment import chance, uniform

# Dead tissue from black through brown and tan to grey, then yellowing and white mould.
_COLOURS = torch.tensor(
    [
        *((38, 32, 28), (60, 45, 32), (92, 62, 36), (125, 85, 45), (150, 115, 70), (185, 160, 115)),
        *((85, 78, 66), (125, 115, 100), (110, 55, 30), (190, 175, 60), (205, 205, 195)),
    ]
)
_HALO = (0.72, 0.68, 0.2)


def guess_lesions(image: Image.Image, leaf: NDArray[np.bool_]) -> tuple[NDArray[np.bool_], ...]:
    """Where a sick leaf is clearly less green than its own greenest part, and where that is known.

    What lies between clearly so and clearly not is left for the network to settle.
    """
    red, green, _ = np.asarray(image.filter(ImageFilter.GaussianBlur(1)), np.float32).transpose(
        2, 0, 1
    )
    greenness = (green - red) / (green + red + 16)
    own = float(np.quantile(greenness[leaf], 0.8))
    lit = green + red > 50
    lesions = (greenness < np.clip(0.3 * own - 0.01, -0.025, 0.045)) & lit
    sound = (greenness > max(0.55 * own, 0.012)) & lit
    return lesions & leaf, (lesions | sound) & leaf


def paint_lesions(images: Tensor, leaf: Tensor) -> tuple[Tensor, Tensor]:
    """Spots or blotches on each leaf, up to its edge, and their mask."""
    side = images.shape[3]
    grain = uniform(0, 1, images, 1, 1, 1)
    field = (
        _noise(images, 5) * (1 - grain) ** 2
        + _noise(images, 13) * 1.5 * grain * (1 - grain)
        + _noise(images, 36) * (0.04 + grain**3)
    )
    field = field / field.std((2, 3), keepdim=True)
    # How many deviations the field must rise by. Blotches take more of a leaf than spots do.
    depth = (
        field - uniform(0.9, 2.2, images, 1, 1, 1) + (1 - grain) * uniform(0, 1.6, images, 1, 1, 1)
    )
    # Blights often start at the edge, where dead tissue is easily taken for background.
    inward = nn.functional.avg_pool2d(nn.functional.avg_pool2d(leaf, 8), 5, 1, 2)
    inward = nn.functional.interpolate(inward, leaf.shape[2:], mode="bilinear")
    at_edge = 0.6 * field + uniform(3, 7, images, 1, 1, 1) * (1 - inward) - 1.4
    depth = torch.where(chance(0.5, images), at_edge, depth)
    colours = _COLOURS.to(images.device, non_blocking=True) / 255
    rim, core = (
        colours[torch.randint(len(colours), (len(images),), device=images.device)][..., None, None]
        * uniform(0.92, 1.08, images, 3, 1, 1)
        for _ in range(2)
    )
    dead = rim.lerp(core, (depth * uniform(0, 2, images, 1, 1, 1)).clamp(0, 1))
    # The leaf's own veins and shading show through.
    light = images.mean(1, keepdim=True)
    usual = (light * leaf).sum((2, 3), keepdim=True) / leaf.sum((2, 3), keepdim=True).clamp(min=1)
    shading = (light / usual.clamp(min=0.05)).clamp(0.2, 2) ** uniform(0.2, 1, images, 1, 1, 1)
    dead = dead * shading * (1 + uniform(0, 0.15, images, 1, 1, 1) * _noise(images, side // 4))
    halo = torch.cat([shading * part for part in _HALO], 1)
    halo_width = uniform(0.1, 0.45, images, 1, 1, 1) * chance(0.4, images)
    dead = halo.lerp(dead, ((depth - halo_width) * 8 + 1).clamp(0, 1))
    cover = (depth * uniform(math.log(4), math.log(40), images, 1, 1, 1).exp() + 0.5).clamp(0, 1)
    return images.lerp(dead.clamp(0, 1), cover * leaf), (depth > 0) * leaf


def _noise(like: Tensor, cells: int) -> Tensor:
    coarse = torch.randn(len(like), 1, cells, cells, device=like.device)
    return nn.functional.interpolate(coarse, like.shape[2:], mode="bicubic")
