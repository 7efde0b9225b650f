"""Feed a detector to the training loop."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from leafscout.datasets.annotations.boxed import boxes_of
from leafscout.datasets.annotations.read import read_boxed
from leafscout.datasets.labels import about_tomatoes
from leafscout.datasets.sample import Sample
from leafscout.datasets.split import complete_splits
from leafscout.datasets.truth import prefer_field
from leafscout.datasets.verify import readable_samples
from leafscout.errors import LeafscoutError
from leafscout.methods.classifier import Classifier, Tensors
from leafscout.methods.detection.recipe import DetectorRecipe
from leafscout.methods.recipe import Task
from leafscout.training import team
from leafscout.training.detection.close_ups import CloseUps, has_outlines
from leafscout.training.detection.photos import BoxedPhotos
from leafscout.training.hardware import best_device
from leafscout.training.loop import begin, run_epochs
from leafscout.training.run import Run


def boxed_samples(data: Sequence[Path], recipe: DetectorRecipe) -> list[Sample]:
    samples, _ = read_boxed(data, tomato=recipe.tomato)
    return complete_splits(readable_samples(samples))


def detection_task(samples: Sequence[Sample], recipe: DetectorRecipe) -> Task:
    labels = {box.label for s in samples if s.split == "train" for box in boxes_of(s)}
    if not labels:
        raise LeafscoutError("none of the training photos has a box")
    if recipe.close_ups and not has_outlines([s for s in samples if s.split == "train"]):
        raise LeafscoutError(
            f"{recipe.name} also learns to outline leaves, and no annotation has a polygon: "
            "for boxes alone, --set close_ups=0"
        )
    tomato = about_tomatoes(labels) if recipe.tomato is None else recipe.tomato
    return Task(labels=tuple(sorted({recipe.one_class or name for name in labels})), tomato=tomato)


class VariedBatches:
    """An epoch's batches. They follow torch's seed, which the loop sets for each epoch."""

    def __init__(self, run: Run, recipe: DetectorRecipe) -> None:
        samples, device = run.split("train"), best_device()
        self._recipe, self._photos = recipe, BoxedPhotos(samples, run.task, recipe, device)
        weights = [(recipe.views or 1) * recipe.source_weights.get(s.source, 1) for s in samples]
        self._weights = torch.tensor(weights, dtype=torch.float)
        self._batches = max(round(sum(weights)) // recipe.batch_size, 1)
        self._close_ups = CloseUps(samples, recipe.size, device) if recipe.close_ups else None

    def __len__(self) -> int:
        return self._batches

    def __iter__(self) -> Iterator[Tensors]:
        # A photo of weight 2.3 comes twice, and a third time in three epochs of ten.
        rows = torch.repeat_interleave((self._weights + torch.rand_like(self._weights)).long())
        rows = rows[torch.randperm(len(rows))] if len(rows) else torch.arange(len(self._weights))
        # Batches of one size, which a GPU has to plan for only once.
        places = torch.arange(self._batches * self._recipe.batch_size) % len(rows)
        for chosen in rows[places].to(best_device()).view(self._batches, -1):
            batch = self._photos.varied(chosen[team.own_share()])
            if self._close_ups:
                pixels, masks = self._close_ups.varied(self._recipe.close_ups, batch["pixels"])
                batch |= {"pixels": torch.cat([batch["pixels"], pixels]), "masks": masks}
            yield batch


def fit_detector(run: Run, recipe: DetectorRecipe, network: Classifier) -> None:
    training = VariedBatches(run, recipe)
    validation = BoxedPhotos(prefer_field(run.split("val")), run.task, recipe, best_device())
    if not run.checkpoint("last").exists():
        begin(run, network, validation)
    run_epochs(run, network, training, len(training), validation)
