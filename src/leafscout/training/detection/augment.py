"""Random views of a whole batch. Images are (photos, channels, rows, columns) from 0 to 1."""

import math

import torch
from torch import Tensor, nn

# A box with less of it in view is no longer an example of its class.
_LEAST_VISIBLE = 0.3


def uniform(low: float, high: float, like: Tensor, *shape: int) -> Tensor:
    """A draw of this shape for each photo."""
    return torch.empty(len(like), *shape, device=like.device).uniform_(low, high)


def chance(share: float, like: Tensor) -> Tensor:
    return uniform(0, 1, like, 1, 1, 1) < share


def random_turns(like: Tensor) -> Tensor:
    """(photos, 2, 2): one of the eight ways to mirror and turn a square, which keep boxes tight."""
    turns = torch.diag_embed(torch.where(uniform(0, 1, like, 2) < 0.5, 1.0, -1.0))
    return torch.where(chance(0.5, like)[..., 0], turns, turns.flip(1))


def warp(images: Tensor, turns: Tensor, zoom: Tensor, shift: Tensor, size: int) -> Tensor:
    """In a frame from -1 to 1, a point p goes to zoom * (turn @ p) + shift."""
    steps = (torch.arange(size, device=images.device) + 0.5) * 2 / size - 1
    x, y = ((steps - shift[..., None]) / zoom[..., None]).unbind(1)
    grid = (
        x[:, None, :, None] * turns[:, None, None, 0]
        + y[:, :, None, None] * turns[:, None, None, 1]
    )
    return nn.functional.grid_sample(images, grid, align_corners=False)


def move(
    images: Tensor, boxes: Tensor, zooms: tuple[float, float], size: int
) -> tuple[Tensor, Tensor]:
    """Turn, zoom and shift. The boxes come back unclipped."""
    least, most = map(math.log, zooms)
    zoom = (uniform(least, most, images, 1) + uniform(-0.12, 0.12, images, 2)).exp()
    shift = uniform(-1, 1, images, 2) * (zoom - 1).abs()
    turns = random_turns(images)
    corners = (boxes * 2 - 1).view(len(boxes), -1, 2, 2)
    corners = (corners[..., None, :] * turns[:, None, None]).sum(4)
    corners = (corners * zoom[:, None, None] + shift[:, None, None] + 1) / 2
    moved = torch.cat([corners.amin(2), corners.amax(2)], 2)
    return warp(images, turns, zoom, shift, size), moved


def splice(
    images: Tensor, boxes: Tensor, labels: Tensor, share: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Give the right part of some photos to their neighbour in the batch, and clip all boxes."""
    cut = torch.where(chance(share, images), uniform(0.35, 0.65, images, 1, 1, 1), 1)
    boxes_left, labels_left = _clip(boxes, labels, torch.zeros_like(cut[:, 0]), cut[:, 0])
    if not share:
        return images, boxes_left, labels_left
    boxes, labels = _clip(
        boxes.roll(1, 0), labels.roll(1, 0), cut[:, 0], torch.ones_like(cut[:, 0])
    )
    across = torch.arange(images.shape[3], device=images.device) / images.shape[3]
    images = torch.where(across < cut, images, images.roll(1, 0))
    return images, torch.cat([boxes_left, boxes], 1), torch.cat([labels_left, labels], 1)


def relight(images: Tensor, strength: float = 1) -> Tensor:
    """Another camera's saturation, contrast, exposure and white balance."""
    grey = images.mean(1, keepdim=True)
    images = grey.lerp(images, 1 + strength * uniform(-0.35, 0.35, images, 1, 1, 1))
    middle = grey.mean((2, 3), keepdim=True)
    images = middle.lerp(images, 1 + strength * uniform(-0.25, 0.25, images, 1, 1, 1))
    gain = uniform(-0.3, 0.3, images, 1, 1, 1) + uniform(-0.06, 0.06, images, 3, 1, 1)
    return (images * (strength * gain).exp()).clamp(0, 1)


def _clip(boxes: Tensor, labels: Tensor, left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    xs, ys = boxes[..., ::2].clamp(left, right), boxes[..., 1::2].clamp(0, 1)
    clipped = torch.stack([xs, ys], 3).flatten(2)
    seen, whole = ((b[..., 2] - b[..., 0]) * (b[..., 3] - b[..., 1]) for b in (clipped, boxes))
    return clipped, labels.masked_fill((seen < _LEAST_VISIBLE * whole) & (seen < 0.25), -1)
