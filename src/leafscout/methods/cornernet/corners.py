"""From boxes to the maps that CornerNet learns, and from such maps back to boxes."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from leafscout.methods.classifier import Tensors

_LEAST_IOU = 0.3
_CORNERS = 100
_PAIRS = 1000


class CornerMaps(NamedTuple):
    """For one kind of corner: (photos, labels or 1 or xy, rows, columns). `heat` is logits."""

    heat: Tensor
    tags: Tensor
    offsets: Tensor


class CornerTargets(NamedTuple):
    """`cells` is (photos, boxes) of flat indices, and `offsets` is (photos, boxes, xy)."""

    heat: Tensor
    cells: Tensor
    offsets: Tensor


def gaussian_radius(width: Tensor, height: Tensor) -> Tensor:
    """How far, in cells, both corners may stray while the box keeps an IoU of 0.3."""
    span, area, iou = width + height, width * height, _LEAST_IOU
    shifted = (span - (span**2 - 4 * area * (1 - iou) / (1 + iou)).sqrt()) / 2
    shrunk = (span - (span**2 - 4 * area * (1 - iou)).sqrt()) / 4
    grown = ((span**2 + 4 * area * (1 - iou) / iou).sqrt() - span) / 4
    return shifted.minimum(shrunk).minimum(grown).floor()


def corner_targets(boxes: Tensor, labels: Tensor, classes: int, side: int) -> list[CornerTargets]:
    """For the top-left corners, then the bottom-right ones, on maps of `side` cells."""
    boxes = boxes * side
    radius = gaussian_radius(*(boxes[..., 2:] - boxes[..., :2]).unbind(2))[..., None, None]
    steps = torch.arange(side, device=boxes.device)
    planes = labels.clamp(min=0)[..., None].expand(-1, -1, side * side)
    targets = []
    for corners in boxes.chunk(2, 2):
        cells = corners.floor().clamp(0, side - 1)
        away = steps - cells[..., None]
        bell = torch.exp(-(away**2) / (2 * ((2 * radius + 1) / 6) ** 2)) * (away.abs() <= radius)
        bell = bell * (labels >= 0)[..., None, None]
        bumps = (bell[:, :, 1, :, None] * bell[:, :, 0, None, :]).flatten(2)
        heat = bumps.new_zeros(len(boxes), classes, side * side)
        heat = heat.scatter_reduce(1, planes, bumps, "amax").view(-1, classes, side, side)
        flat = (cells[..., 1] * side + cells[..., 0]).long()
        targets.append(CornerTargets(heat, flat, corners - cells))
    return targets


def at_cells(maps: Tensor, cells: Tensor) -> Tensor:
    """(photos, cells, channels)."""
    return maps.flatten(2).gather(2, cells[:, None].expand(-1, maps.shape[1], -1)).mT


def decode(top_left: CornerMaps, bottom_right: CornerMaps, tag_distance: float) -> Tensors:
    """Pair the strongest corners that agree in class and tag, and lie the right way round."""
    classes, side = top_left.heat.shape[1:3]
    score_1, label_1, tag_1, start = _strongest(top_left)
    score_2, label_2, tag_2, end = _strongest(bottom_right)
    paired = (
        (label_1[:, :, None] == label_2[:, None])
        # Where there are few peaks, other cells fill up the list with a score of 0.
        & (score_1[:, :, None] * score_2[:, None] > 0)
        & ((tag_1 - tag_2.mT).abs() <= tag_distance)
        & (start[:, :, None, 0] < end[:, None, :, 0])
        & (start[:, :, None, 1] < end[:, None, :, 1])
    )
    scores, pairs = ((score_1[:, :, None] + score_2[:, None]) / 2 * paired).flatten(1).topk(_PAIRS)
    first, second = pairs // _CORNERS, pairs % _CORNERS
    labels = label_1.gather(1, first)
    boxes = torch.cat([at_cells(start.mT, first), at_cells(end.mT, second)], 2) / side
    # The photo's class is that of its best box. The corners alone decide where there is no box.
    of_class = labels[..., None] == torch.arange(classes, device=labels.device)
    peaks = sum(maps.heat.sigmoid().amax((2, 3)) for maps in (top_left, bottom_right))
    support = (scores[..., None] * of_class).amax(1) + 1e-3 * peaks
    return {"logits": support.log(), "boxes": boxes, "box_scores": scores, "box_labels": labels}


def _strongest(maps: CornerMaps) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    side = maps.heat.shape[2]
    peaks = maps.heat == nn.functional.max_pool2d(maps.heat, 3, 1, 1)
    scores, places = (maps.heat.sigmoid() * peaks).flatten(1).topk(_CORNERS)
    cells = places % (side * side)
    points = torch.stack([cells % side, cells // side], 2) + at_cells(maps.offsets, cells)
    return scores, places // (side * side), at_cells(maps.tags, cells), points
