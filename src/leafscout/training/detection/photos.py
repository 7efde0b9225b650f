"""Boxed photos, decoded once and kept as tensors."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from leafscout.datasets.annotations.boxed import boxes_of
from leafscout.datasets.sample import Sample
from leafscout.diagnosis.spec import Subject
from leafscout.errors import LeafscoutError
from leafscout.methods.classifier import Tensors
from leafscout.methods.detection.recipe import DetectorRecipe
from leafscout.methods.recipe import Task
from leafscout.parallel import map_ordered
from leafscout.progress import track
from leafscout.training.detection.augment import move, relight, splice

MAX_GIGABYTES = 8


def check_fits(images: int, size: int, channels: int) -> None:
    if (gigabytes := images * size**2 * channels / 1e9) > MAX_GIGABYTES:
        raise LeafscoutError(
            f"a detector keeps its photos in memory, and these need {gigabytes:.0f} GB, over the "
            f"limit of {MAX_GIGABYTES}: use fewer, or a smaller --set size"
        )


def as_images(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2) / 255


def as_pixels(images: Tensor) -> Tensor:
    return (images.permute(0, 2, 3, 1) * 255).contiguous()


class BoxedPhotos:
    """Iterating gives batches of them all, in order and unvaried."""

    def __init__(
        self, samples: Sequence[Sample], task: Task, recipe: DetectorRecipe, device: torch.device
    ) -> None:
        self._recipe, self._classes, prepare = recipe, len(task.labels), recipe.preprocessing
        check_fits(len(samples), prepare.size, 3)

        pixels = np.empty((len(samples), prepare.size, prepare.size, 3), np.uint8)
        most = max(1, *(len(boxes_of(sample)) for sample in samples))
        boxes = np.zeros((len(samples), most, 4), np.float32)
        labels = np.full((len(samples), most), -1)
        numbers = {label: number for number, label in enumerate(task.labels)}
        for row, decoded in enumerate(
            track(map_ordered(prepare.load, (s.path for s in samples)), "Decoding", len(samples))
        ):
            pixels[row] = decoded
            for column, box in enumerate(boxes_of(samples[row])):
                boxes[row, column] = box.xyxy
                labels[row, column] = numbers.get(recipe.one_class or box.label, -1)
        self._pixels, self._boxes, self._labels = (
            torch.from_numpy(array).to(device) for array in (pixels, boxes, labels)
        )

    def __len__(self) -> int:
        return -(-len(self._pixels) // self._recipe.batch_size)

    def __iter__(self) -> Iterator[Tensors]:
        for first in range(0, len(self._pixels), self._recipe.batch_size):
            rows = slice(first, first + self._recipe.batch_size)
            yield self._batch(self._pixels[rows], self._boxes[rows], self._labels[rows])

    def varied(self, rows: Tensor) -> Tensors:
        recipe = self._recipe
        zooms = (recipe.least_zoom, recipe.most_zoom)
        images, boxes = move(as_images(self._pixels[rows]), self._boxes[rows], zooms, recipe.size)
        images, boxes, labels = splice(relight(images), boxes, self._labels[rows], recipe.spliced)
        return self._batch(as_pixels(images), boxes, labels)

    def _batch(self, pixels: Tensor, boxes: Tensor, labels: Tensor) -> Tensors:
        present = (labels[..., None] == torch.arange(self._classes, device=labels.device)).any(1)
        subject = torch.full_like(labels[:, 0], int(Subject.LEAF))
        as_whole_photos = {"allowed": present, "subject": subject}
        return {"pixels": pixels, "boxes": boxes, "labels": labels} | as_whole_photos
