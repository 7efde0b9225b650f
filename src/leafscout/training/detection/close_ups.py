"""Close-ups of outlined leaves, from which the leaf finder learns its masks."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter
from torch import Tensor, nn

from leafscout.datasets.annotations.boxed import Box, boxes_of
from leafscout.datasets.known import source_facts
from leafscout.datasets.sample import Sample
from leafscout.diagnosis.crop import OUTLINE_MARGIN, window_around
from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.diagnosis.severity import WITHOUT_LESIONS
from leafscout.parallel import map_ordered
from leafscout.photos.decode import read_photo
from leafscout.training.detection.augment import chance, random_turns, relight, uniform, warp
from leafscout.training.detection.lesions import guess_lesions, paint_lesions
from leafscout.training.detection.photos import as_images, as_pixels, check_fits

# Wider than at diagnosis, to leave room for a box that is a little off.
_MARGIN = 0.25


def has_outlines(samples: Sequence[Sample]) -> bool:
    return any(box.outline for sample in samples for box in boxes_of(sample))


class CloseUps:
    """Each is stored as red, green, blue, leaf, lesions, and where the lesions are known."""

    def __init__(self, samples: Sequence[Sample], size: int, device: torch.device) -> None:
        leaves = [(sample, box) for sample in samples for box in boxes_of(sample) if box.outline]
        check_fits(len(leaves), size, 6)
        layers = np.empty((len(leaves), size, size, 6), np.uint8)
        for row, one in enumerate(map_ordered(lambda leaf: _cut_out(*leaf, size), leaves)):
            layers[row] = one
        self.size, self.layers = size, torch.from_numpy(layers).to(device)
        self.healthy = torch.tensor([_healthy(box) for _, box in leaves], device=device)
        self.weights = torch.tensor([_weight(box) for _, box in leaves], device=device)
        self.lab = torch.tensor([source_facts(s.source).lab for s, _ in leaves], device=device)

    def varied(self, count: int, scenes: Tensor) -> tuple[Tensor, Tensor]:
        """Pixels, and masks at half their size. `scenes` are pixels to put behind lab leaves."""
        rows = torch.multinomial(self.weights, count, replacement=True)
        zoom = (1 + 2 * _MARGIN) / (1 + 2 * OUTLINE_MARGIN) * uniform(0.87, 1.13, rows, 2)
        shift = uniform(-0.08, 0.08, rows, 2)
        layers = warp(as_images(self.layers[rows]), random_turns(rows), zoom, shift, self.size)
        images, leaf, lesions, known = layers.tensor_split([3, 4, 5], 1)
        healthy, lab = self.healthy[rows].view(-1, 1, 1, 1), self.lab[rows].view(-1, 1, 1, 1)
        # A leaf with no texture, as glare, blur or a drawing leaves it, is a leaf all the same.
        mean = (images * leaf).sum((2, 3), keepdim=True) / leaf.sum((2, 3), keepdim=True).clamp(
            min=1
        )
        green = torch.cat(
            [uniform(*span, rows, 1, 1, 1) for span in ((0.1, 0.35), (0.42, 0.7), (0.1, 0.3))], 1
        )
        flat = torch.where(chance(0.5, rows), mean, green)
        images = images.lerp(flat, leaf * (healthy & chance(0.15, rows)))
        painted, spots = paint_lesions(images, leaf)
        to_paint = healthy & chance(0.55, rows)
        images, lesions = (
            torch.where(to_paint, painted, images),
            torch.where(to_paint, spots, lesions),
        )
        behind = as_images(scenes[torch.randint(len(scenes), (count,), device=rows.device)])
        plain = uniform(0, 1, rows, 1, 1, 1) * uniform(0.6, 1.2, rows, 3, 1, 1)
        behind = torch.where(chance(0.25, rows), plain.clamp(0, 1), behind)
        images = images.lerp(behind, (1 - leaf) * (lab & chance(0.5, rows)))
        masks = nn.functional.avg_pool2d(torch.cat([leaf, lesions, known], 1), 2)
        # On the rim a lesion's share is of the leaf's part of the cell, not of the whole cell.
        masks[:, 1] = (masks[:, 1] / masks[:, 2].clamp(min=1e-3)).clamp(0, 1)
        return as_pixels(relight(images, 0.7)), masks.clamp(0, 1)


def _healthy(box: Box) -> bool:
    return box.label.endswith("healthy")


def _weight(box: Box) -> float:
    """Only on a healthy leaf is every lesion known, be it none or painted ones."""
    return 3.5 if _healthy(box) else 0.4 if box.label in WITHOUT_LESIONS else 1.0


def _cut_out(sample: Sample, box: Box, size: int) -> NDArray[np.uint8]:
    photo = read_photo(sample.path, min_side=4 * size).image
    left, top, right, bottom = window = window_around(box.xyxy, photo.size, _MARGIN)
    pixels = Preprocessing(size=size).pixels(photo.crop(window))
    points = (np.reshape(box.outline, (-1, 2)) * photo.size - (left, top)) / (
        right - left,
        bottom - top,
    )
    mask = Image.new("L", (size, size))
    ImageDraw.Draw(mask).polygon((points * size).ravel().tolist(), fill=255)
    leaf = np.asarray(mask) > 0
    lesions = known = np.zeros_like(leaf)
    if _healthy(box):
        known = leaf
    elif box.label not in WITHOUT_LESIONS and leaf.any():
        # An outline is a little off, and the background within it would pass for dead tissue.
        inner = np.asarray(mask.filter(ImageFilter.BoxBlur(size / 100))) == 255
        lesions, known = guess_lesions(Image.fromarray(pixels), leaf)
        known = known & (inner | ~lesions)
        lesions = lesions & known
    return np.dstack([pixels, np.dstack([leaf, lesions, known]).astype(np.uint8) * 255])
