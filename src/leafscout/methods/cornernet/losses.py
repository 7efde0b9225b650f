"""CornerNet's four losses. `real` marks, as (photos, boxes), the boxes that are not padding."""

import torch
from torch import Tensor, nn


def focal_loss(logits: Tensor, target: Tensor, real: Tensor) -> Tensor:
    """A miss near a true corner costs less than one far away."""
    chance = logits.sigmoid()
    hits = (1 - chance) ** 2 * nn.functional.logsigmoid(logits)
    misses = (1 - target) ** 4 * chance**2 * nn.functional.logsigmoid(-logits)
    return -torch.where(target == 1, hits, misses).sum() / real.sum().clamp(min=1)


def offset_loss(offsets: Tensor, target: Tensor, real: Tensor) -> Tensor:
    errors = nn.functional.smooth_l1_loss(offsets, target, reduction="none").sum(2)
    return (errors * real).sum() / real.sum().clamp(min=1)


def pull_loss(first: Tensor, second: Tensor, real: Tensor) -> Tensor:
    """Draws the tags of a box's two corners together."""
    return ((first - second) ** 2 / 2 * real).sum() / real.sum().clamp(min=1)


def push_loss(first: Tensor, second: Tensor, real: Tensor) -> Tensor:
    """Drives the tags of a photo's boxes at least 1 apart. The mean of photos with several."""
    middle = (first + second) / 2
    others = ~torch.eye(real.shape[1], dtype=torch.bool, device=real.device)
    pairs = real[:, :, None] & real[:, None] & others
    nearness = (1 - (middle[:, :, None] - middle[:, None]).abs()).relu()
    counts = pairs.sum((1, 2))
    by_photo = (nearness * pairs).sum((1, 2)) / counts.clamp(min=1)
    return by_photo.sum() / (counts > 0).sum().clamp(min=1)
