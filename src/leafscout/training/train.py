"""From data folders to a trained run."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from leafscout.datasets.annotations.boxed import boxes_of
from leafscout.datasets.read import read_datasets
from leafscout.datasets.sample import Sample
from leafscout.datasets.split import complete_splits
from leafscout.datasets.verify import readable_samples
from leafscout.errors import LeafscoutError
from leafscout.methods.detection.recipe import DetectorRecipe
from leafscout.methods.recipe import Recipe
from leafscout.progress import note
from leafscout.training import team
from leafscout.training.batches import open_reader
from leafscout.training.detection.fit import detection_task, fit_detector
from leafscout.training.examples import Example, epoch_examples, find_task, in_turn
from leafscout.training.hardware import keep_freed_memory
from leafscout.training.loop import fit, validation_examples
from leafscout.training.run import SETTINGS, Run
from leafscout.training.subset import chosen_samples
from leafscout.training.teacher import ask_teacher


def training_samples(data: Sequence[Path], *, tomato: bool | None = None) -> list[Sample]:
    return complete_splits(readable_samples(read_datasets(data, tomato=tomato)))


def stored_settings(folder: Path, recipe: str, *, resume: bool) -> dict[str, Any]:
    """The settings to resume with. Refuses a folder where a new run would replace anything."""
    if not (folder / SETTINGS).exists():
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise LeafscoutError(f"{folder} is in use: choose a new or empty folder for the run")
        return {}
    if not resume:
        raise LeafscoutError(f"{folder} holds a run: pass --resume, or choose another folder")
    stored = Run.open(folder).recipe
    if stored.name.lower() != recipe.lower():
        raise LeafscoutError(f"{folder} holds a run of {stored.name}, not of {recipe}")
    return stored.model_dump()


def train(
    recipe: Recipe, samples: Sequence[Sample], folder: Path, cache: Path | None = None
) -> Run:
    """Start a run in `folder`, or go on with the one that is there."""
    keep_freed_memory()
    samples = chosen_samples(samples, recipe)
    detector = recipe if isinstance(recipe, DetectorRecipe) else None
    task = detection_task(samples, detector) if detector else find_task(samples, recipe)
    run = Run(folder, recipe, task, tuple(samples))
    if not run.split("val"):
        raise LeafscoutError("too few photos to set any aside for validation: add more")
    if recipe.teacher and not recipe.views:
        raise LeafscoutError("a teacher answers on fixed views: also --set views=4, or more")
    if run.checkpoint("last").exists():
        _check_unchanged(Run.open(folder), run)
        if recipe.epochs < (done := run.epochs_done()):
            raise LeafscoutError(f"{folder} has already trained for {done} epochs")
        network = run.network("last")
    else:
        torch.manual_seed(recipe.seed)
        network = recipe.build(run.task)
    photos = run.split("train")
    if 1 < team.size() > min(recipe.batch_size, len(photos)) // 2:
        raise LeafscoutError("each process needs two photos of a batch: raise --set batch_size")
    team.meet()  # Until all have looked at the folder, it must not change.
    if team.leads():
        run.save()
    note(f"Training {recipe.name} on {len(photos)} photos to name: {', '.join(run.task.labels)}")
    if run.task.tomato and recipe.tomato is None:
        note("These are taken for tomato conditions. For another crop, --set tomato=false")
    if detector:
        fit_detector(run, detector, network)
        return run

    root, examples = cache or folder / ".cache", list(epoch_examples(photos, recipe, run.task, 0))

    def plan(epoch: int) -> list[Example]:
        fresh = examples if recipe.views else list(epoch_examples(photos, recipe, run.task, epoch))
        return in_turn(fresh, recipe.lab_share, epoch)

    reader = open_reader(network, recipe.preprocessing, examples + validation_examples(run), root)
    if recipe.teacher:
        reader.lessons = ask_teacher(Path(recipe.teacher), run.task, examples, root)
    fit(run, network, reader, plan)
    if not cache and team.leads():
        shutil.rmtree(root, ignore_errors=True)
    return run


def _check_unchanged(stored: Run, wanted: Run) -> None:
    old, new = stored.recipe.model_dump(), wanted.recipe.model_dump()
    if changed := [name for name in old if name != "epochs" and old[name] != new.get(name)]:
        was = f"{changed[0]}={old[changed[0]]}"
        raise LeafscoutError(f"{stored.folder} was started with {was}: it cannot resume otherwise")
    before, now = (
        [(s.digest, s.label, s.split, boxes_of(s)) for s in run.samples] for run in (stored, wanted)
    )
    if before != now:
        raise LeafscoutError(f"{stored.folder} was started on other photos: it cannot resume")
