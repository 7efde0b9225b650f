"""Grouped k-fold cross-validation of a recipe."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from leafscout.datasets.read import read_datasets
from leafscout.datasets.split import complete_splits, deal, with_groups
from leafscout.datasets.verify import readable_samples
from leafscout.diagnosis.model import Model
from leafscout.errors import LeafscoutError
from leafscout.evaluation.predictions import Prediction, predict
from leafscout.methods.recipe import Recipe
from leafscout.progress import note
from leafscout.training.export import export
from leafscout.training.train import stored_settings, train


def cross_validate(
    recipe: Recipe, data: Sequence[Path], also: Sequence[Path], folds: int, runs: Path, cache: Path
) -> list[Prediction]:
    """Predict each train and val photo of `data` with a model that never saw its group.

    `also` joins every fold's training as it is. No `test` photo is used.
    """
    if recipe.teacher:
        raise LeafscoutError("a teacher has seen the held-out photos, so it cannot be in a fold")
    scored = {sample.path for sample in read_datasets(data)}
    listed = read_datasets([*data, *also], tomato=recipe.tomato)
    samples = readable_samples([sample for sample in listed if sample.split != "test"])
    pool = with_groups([sample for sample in samples if sample.path in scored])
    extra = [sample for sample in samples if sample.path not in scored]
    parts = deal(pool, dict.fromkeys(range(folds), 1))
    if len(set(parts)) < folds:
        raise LeafscoutError(f"the data has too few separate leaves for {folds} folds")
    predictions = []
    for fold in range(folds):
        note(f"Fold {fold + 1} of {folds}")
        held = [sample for sample, part in zip(pool, parts, strict=True) if part == fold]
        rest = [replace(s, split="train") for s, p in zip(pool, parts, strict=True) if p != fold]
        folder = runs / f"fold{fold + 1}"
        stored_settings(folder, recipe.name, resume=True)
        run = train(recipe, complete_splits([*rest, *extra]), folder, cache)
        export(run, run.model)
        predictions += predict(Model(run.model), held)
    return predictions
