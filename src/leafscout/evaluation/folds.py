"""Score a recipe on photos that its training never saw: folds, a whole source or a whole class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from leafscout.datasets.labels import standard_label, tomato_label
from leafscout.datasets.read import read_datasets
from leafscout.datasets.sample import Sample
from leafscout.datasets.split import complete_splits, deal, with_groups
from leafscout.datasets.verify import readable_samples
from leafscout.diagnosis.model import Model
from leafscout.errors import LeafscoutError
from leafscout.evaluation.predictions import Prediction, predict
from leafscout.methods.recipe import Recipe
from leafscout.progress import note
from leafscout.training.export import export
from leafscout.training.run import Run
from leafscout.training.train import stored_settings, train


@dataclass(frozen=True, slots=True)
class Trial:
    """`also` joins each training as it is, and is never scored. No `test` photo is used."""

    recipe: Recipe
    data: Sequence[Path]
    also: Sequence[Path]
    runs: Path
    cache: Path

    def cross_validate(self, folds: int) -> list[Prediction]:
        """Predict each train and val photo of `data` with a model that never saw its group."""
        pool, extra = self._samples()
        pool = with_groups(pool)
        parts = deal(pool, dict.fromkeys(range(folds), 1))
        if len(set(parts)) < folds:
            raise LeafscoutError(f"the data has too few separate leaves for {folds} folds")
        dealt = list(zip(pool, parts, strict=True))
        predictions = []
        for fold in range(folds):
            note(f"Fold {fold + 1} of {folds}")
            held = [sample for sample, part in dealt if part == fold]
            rest = [replace(sample, split="train") for sample, part in dealt if part != fold]
            predictions += self._predict(held, rest + extra, f"fold{fold + 1}")
        return predictions

    def leave_out(self, names: Sequence[str]) -> list[Prediction]:
        """Predict the photos of these data folders and classes, with one model that saw none."""
        pool, extra = self._samples()

        def called(sample: Sample, name: str) -> bool:
            label = standard_label(name, tomato=tomato_label(sample.label) is not None)
            return label == sample.label or name.casefold() == sample.source.casefold()

        if missing := [name for name in names if not any(called(s, name) for s in pool)]:
            raise LeafscoutError(f"the data has no folder or class called {', '.join(missing)}")
        unseen = {s for s in pool + extra if any(called(s, name) for name in names)}
        rest = [sample for sample in pool + extra if sample not in unseen]
        if not rest:
            raise LeafscoutError("that leaves out every photo: name more data to train on")
        return self._predict([sample for sample in pool if sample in unseen], rest, "left-out")

    def _samples(self) -> tuple[list[Sample], list[Sample]]:
        scored = {sample.path for sample in read_datasets(self.data)}
        listed = read_datasets([*self.data, *self.also], tomato=self.recipe.tomato)
        samples = readable_samples([sample for sample in listed if sample.split != "test"])
        pool = [sample for sample in samples if sample.path in scored]
        return pool, [sample for sample in samples if sample.path not in scored]

    def _predict(self, held: list[Sample], rest: list[Sample], name: str) -> list[Prediction]:
        digests = {sample.digest for sample in held}
        for earlier in filter(None, (self.recipe.teacher, self.recipe.start)):
            run = Run.open(Path(earlier))
            if any(s.digest in digests for s in run.samples if s.split != "test"):
                raise LeafscoutError(f"the run {earlier} has seen the held-out photos")
        stored_settings(self.runs / name, self.recipe.name, resume=True)
        rest = [sample for sample in rest if sample.digest not in digests]
        run = train(self.recipe, complete_splits(rest), self.runs / name, self.cache)
        export(run, run.model)
        return predict(Model(run.model), held)
