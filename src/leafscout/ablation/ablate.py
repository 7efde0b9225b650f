"""Run tables row by row. A finished row is read back, and a stopped one goes on."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from leafscout.ablation.measure import measure
from leafscout.ablation.plan import Plan
from leafscout.ablation.results import RESULTS, Results, Trial
from leafscout.datasets.read import read_datasets
from leafscout.datasets.sample import Sample
from leafscout.datasets.split import complete_splits, deal, with_groups
from leafscout.datasets.verify import readable_samples
from leafscout.errors import LeafscoutError
from leafscout.files import write_whole
from leafscout.methods.recipe import Recipe
from leafscout.progress import note
from leafscout.training.train import train


def open_results(folder: Path, paper: str) -> Results:
    """Refuses a folder where new results would replace anything else."""
    if (folder / RESULTS).is_file():
        results = Results.read(folder / RESULTS)
        if results.recipe != paper:
            raise LeafscoutError(f"{folder} holds tables of {results.recipe}, not of {paper}")
        return results
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise LeafscoutError(f"{folder} is in use: choose a new or empty folder")
    return Results(recipe=paper)


def field_samples(
    data: Sequence[Path], samples: Sequence[Sample], tomato: bool | None
) -> list[Sample]:
    """Every photo in `data` but those that the rows learn from or choose by."""
    seen = {sample.digest for sample in samples if sample.split != "test"}
    labels = {sample.label for sample in samples}
    listed = readable_samples(read_datasets(data, tomato=tomato))
    if not (field := [s for s in listed if s.digest not in seen and s.label in labels]):
        raise LeafscoutError("--field has no new photos of the classes that are trained on")
    return field


def ablate(
    results: Results,
    plans: dict[str, Plan],
    samples: Sequence[Sample],
    field: Sequence[Sample],
    folder: Path,
) -> None:
    """Fills `results`, and stores it after each row."""
    if not any(sample.split == "test" for sample in samples):
        raise LeafscoutError("the data has no test split to score: make one with `leafscout split`")
    folder.mkdir(parents=True, exist_ok=True)
    write_whole(folder / RESULTS, results.model_dump_json().encode())
    for name, plan in plans.items():
        splits = _folds(samples, plan.folds) if plan.folds else [samples]
        rows = results.tables[name] = {}
        for number, (label, recipe) in enumerate(plan.rows.items(), 1):
            note(f"Table {name}, row {number} of {len(plan.rows)}: {label}")
            rows[label] = [_trial(recipe, split, field, folder / "runs") for split in splits]
            write_whole(folder / RESULTS, results.model_dump_json().encode())


def _trial(recipe: Recipe, samples: Sequence[Sample], field: Sequence[Sample], runs: Path) -> Trial:
    """Named by its settings and photos, so rows that agree on them share one training."""
    folder = runs / _digest(recipe.model_dump_json(), samples)
    stored = folder / f"scores-{_digest('', field)}.json"
    if not stored.exists():
        trial = measure(train(recipe, samples, folder), field)
        write_whole(stored, trial.model_dump_json().encode())
    try:
        return Trial.model_validate_json(stored.read_bytes())
    except ValueError as error:
        raise LeafscoutError(f"{stored} is damaged: delete it to score the run again") from error


def _digest(settings: str, samples: Sequence[Sample]) -> str:
    photos = [(sample.digest, sample.label, sample.split) for sample in samples]
    return hashlib.sha256(repr((settings, photos)).encode()).hexdigest()[:12]


def _folds(samples: Sequence[Sample], count: int) -> list[Sequence[Sample]]:
    """Each holds out a part of the train and val groups as its test split."""
    pool = with_groups([sample for sample in samples if sample.split != "test"])
    parts = deal(pool, dict.fromkeys(range(count), 1))
    if len(set(parts)) < count:
        raise LeafscoutError(f"the data has too few separate leaves for {count} folds")
    dealt = list(zip(pool, parts, strict=True))
    return [
        complete_splits([replace(s, split="test" if p == fold else "train") for s, p in dealt])
        for fold in range(count)
    ]
