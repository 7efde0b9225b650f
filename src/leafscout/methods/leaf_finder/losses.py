"""A cell's score learns how well its box fits, so that ranking by score ranks by fit."""

import math

import torch
from torch import Tensor, nn

_CELLS_A_LEAF = 9
_FIT_WEIGHT = 2.5


def cell_centres(side: int, device: torch.device) -> Tensor:
    """(cells, xy) in fractions of the frame, row by row."""
    steps = (torch.arange(side, device=device) + 0.5) / side
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), 2).flatten(0, 1)


def box_loss(logits: Tensor, guesses: Tensor, boxes: Tensor, real: Tensor) -> Tensor:
    """`guesses` is (photos, cells, xyxy), and `boxes` is (photos, leaves, xyxy)."""
    with torch.no_grad():
        owners, quality = _assign(logits.sigmoid(), guesses, boxes, real)
    _, fit = _overlaps(guesses, boxes.gather(1, owners[..., None].expand(-1, -1, 4)))
    scoring = nn.functional.binary_cross_entropy_with_logits(logits, quality, reduction="sum")
    return (scoring + _FIT_WEIGHT * (quality * (1 - fit)).sum()) / quality.sum().clamp(
        min=len(boxes)
    )


def mask_loss(logits: Tensor, masks: Tensor) -> Tensor:
    """`masks` has the leaf, its lesions, and where the lesions are known."""
    errors = nn.functional.binary_cross_entropy_with_logits(logits, masks[:, :2], reduction="none")
    known = masks[:, 2]
    return 2 * errors[:, 0].mean() + 2 * (errors[:, 1] * known).sum() / known.sum().clamp(min=1)


def _assign(scores: Tensor, guesses: Tensor, boxes: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    """Each leaf takes the cells near its middle that guess it best. Gives each cell's leaf and
    the score that it should have had."""
    side = math.isqrt(scores.shape[1])
    boxes = boxes[:, :, None]
    halves = ((boxes[..., 2:] - boxes[..., :2]) / 2).clamp(min=0.6 / side)
    away = (cell_centres(side, boxes.device) - (boxes[..., :2] + boxes[..., 2:]) / 2) / halves
    inside = (away.abs().amax(3) < 1) & real[..., None]
    iou, _ = _overlaps(guesses[:, None], boxes)
    merit = scores[:, None].sqrt() * iou**3 * torch.exp(-2 * away.square().sum(3)) * inside
    merit = merit * (merit >= merit.topk(_CELLS_A_LEAF).values[..., -1:])
    share = merit / merit.amax(2, keepdim=True).clamp(min=1e-30)
    quality, owners = (share * (iou * (merit > 0)).amax(2, keepdim=True)).max(1)
    return owners, quality


def _overlaps(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """IoU, and generalised IoU, which still has a gradient where boxes are apart."""
    lows, highs = first.minimum(second), first.maximum(second)
    shared = _area(lows[..., 2:] - highs[..., :2])
    union = (
        _area(first[..., 2:] - first[..., :2]) + _area(second[..., 2:] - second[..., :2]) - shared
    )
    iou = shared / (union + 1e-9)
    return iou, iou - 1 + union / (_area(highs[..., 2:] - lows[..., :2]) + 1e-9)


def _area(sides: Tensor) -> Tensor:
    return sides[..., 0].relu() * sides[..., 1].relu()
