"""Photos that are decoded and filtered once, held on the device, and varied there in batches."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms.v2 import AutoAugment

from leafscout.datasets.sample import Sample
from leafscout.datasets.truth import has_doubtful_name
from leafscout.diagnosis.preprocess import Pixels, Preprocessing
from leafscout.diagnosis.spec import Subject
from leafscout.errors import LeafscoutError
from leafscout.methods.classifier import Classifier, Tensors
from leafscout.methods.variation import Variation
from leafscout.parallel import map_ordered
from leafscout.progress import track
from leafscout.training import team
from leafscout.training.hardware import best_device
from leafscout.training.run import Run

_LARGEST_BYTES = 16e9
_PLAIN_BATCH = 64
# AutoAugment gives one policy to all that it is handed, so it gets a slice of this many batches.
_POOL = 16


@lru_cache(maxsize=2)
def _filtered(preprocessing: Preprocessing) -> dict[str, Pixels]:
    """By digest. The rows of a table mostly share their filters, which cost more than epochs."""
    return {}


def named_samples(samples: Sequence[Sample], run: Run) -> list[Sample]:
    return [s for s in samples if s.label in run.task.labels and not has_doubtful_name(s)]


def hold(samples: Sequence[Sample], run: Run) -> Tensors:
    """`pixels` as the network takes them, and `label`, for photos of the run's classes."""
    prepare = run.recipe.preprocessing
    if not samples:
        raise LeafscoutError("a split has no photos of the classes that are trained on")
    if (needed := len(samples) * 3 * prepare.size**2) > _LARGEST_BYTES:
        raise LeafscoutError(
            f"{run.recipe.name} holds its photos in memory, and {needed / 1e9:.0f} GB is over "
            f"the limit of {_LARGEST_BYTES / 1e9:.0f}: lower --set size or --set per_class"
        )
    known = _filtered(prepare)
    new = [sample for sample in samples if sample.digest not in known]
    made = map_ordered(lambda s: prepare.filtered(prepare.load(s.path)), new)
    known.update(zip((s.digest for s in new), track(made, "Filtering", len(new)), strict=True))
    pixels = torch.from_numpy(np.stack([known[sample.digest] for sample in samples]))
    labels = torch.tensor([run.task.labels.index(sample.label) for sample in samples])
    return {"pixels": pixels.to(best_device()), "label": labels.to(best_device())}


class PlainBatches:
    """Held photos in order and unvaried."""

    def __init__(self, photos: Tensors, classes: int) -> None:
        parts = (torch.split(photos[name], _PLAIN_BATCH) for name in ("pixels", "label"))
        self._batches = [
            _batch(pixels, labels, classes) for pixels, labels in zip(*parts, strict=True)
        ]

    def __len__(self) -> int:
        return len(self._batches)

    def __iter__(self) -> Iterator[Tensors]:
        return iter(self._batches)


def flip_labels(labels: Tensor, share: float, classes: int, seed: int) -> Tensor:
    """Move that share of the labels, each to another class at random."""
    rng = np.random.default_rng(seed)
    wrong = rng.permutation(len(labels)) < round(share * len(labels))
    shifts = torch.from_numpy(rng.integers(1, classes, len(labels)) * wrong)
    return (labels + shifts.to(labels.device)) % classes


class HeldBatches:
    """An epoch's batches. They follow torch's seed, which the loop sets for each epoch."""

    def __init__(self, run: Run, network: Classifier) -> None:
        self._recipe, self._network, self._classes = run.recipe, network, len(run.task.labels)
        photos = hold(named_samples(run.split("train"), run), run)
        noise, seed = run.recipe.label_noise, run.recipe.seed
        photos["label"] = flip_labels(photos["label"], noise, self._classes, seed)
        with team.leader_first():
            self._photos = network.balance(photos, run.folder)
        self.plain = PlainBatches(self._photos, self._classes)

    def __len__(self) -> int:
        return max(len(self._photos["label"]) // self._recipe.batch_size, 1)

    def __iter__(self) -> Iterator[Tensors]:
        kinds, labels = set(self._recipe.augment or ()), self._photos["label"]
        batches = torch.randperm(len(labels), device=labels.device).tensor_split(len(self))
        for first in range(0, len(batches), _POOL):
            members = [rows[team.own_share()] for rows in batches[first : first + _POOL]]
            pool = self._photos["pixels"][torch.cat(members)]
            if "auto" in kinds:
                _auto_augment(pool)
            for rows, pixels in zip(
                members, torch.split(pool, [len(m) for m in members]), strict=True
            ):
                if kinds - {"auto"}:
                    variation = Variation.draw(kinds, len(rows), pixels.device)
                    pixels = self._network.vary(pixels, variation)
                yield _batch(pixels, labels[rows], self._classes)


def _auto_augment(pool: Tensor) -> None:
    policy, planes = AutoAugment(), pool.permute(0, 3, 1, 2)
    for first in range(min(_POOL, len(pool))):
        planes[first::_POOL] = policy(
            planes[first::_POOL].clone(memory_format=torch.contiguous_format)
        )


def _batch(pixels: Tensor, labels: Tensor, classes: int) -> Tensors:
    return {
        "pixels": pixels,
        "label": labels,
        "allowed": labels[:, None] == torch.arange(classes, device=labels.device),
        "subject": torch.full_like(labels, int(Subject.LEAF)),
    }
