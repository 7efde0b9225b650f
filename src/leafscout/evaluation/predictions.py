"""A model's answers on labelled photos, from the same code that `diagnose` runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from leafscout.datasets.read import read_datasets
from leafscout.datasets.sample import Sample, Split
from leafscout.datasets.truth import has_doubtful_name, must_refuse
from leafscout.diagnosis.model import Model
from leafscout.diagnosis.result import Status
from leafscout.errors import LeafscoutError
from leafscout.parallel import map_ordered
from leafscout.progress import note, track


@dataclass(frozen=True, slots=True)
class Prediction:
    sample: Sample
    # `named`: a leaf whose label is scored. `other`: a photo that the model should refuse.
    role: Literal["named", "doubtful", "other", "unreadable"]
    status: Status
    # The model's labels, and its probability for each.
    labels: tuple[str, ...]
    probabilities: NDArray[np.float64]
    in_play: tuple[str, ...]
    # Whether late blight is the diagnosis, or the advice warns of it.
    flags_late_blight: bool = False

    @property
    def label(self) -> str:
        return self.labels[self.probabilities.argmax()]

    @property
    def confidence(self) -> float:
        return float(self.probabilities.max())

    @property
    def right(self) -> bool:
        return self.label == self.sample.label

    @property
    def taught(self) -> bool:
        return self.sample.label in self.labels

    def probability(self, label: str) -> float:
        return float(self.probabilities[self.labels.index(label)]) if label in self.labels else 0


def choose_samples(
    data: Sequence[Path], split: Split | Literal["all"] | None, *, tomato: bool
) -> list[Sample]:
    samples = read_datasets(data, tomato=tomato)
    present = {sample.split for sample in samples}
    if split == "all":
        return samples
    if split is None and len(present) == 1 and "test" not in present:
        note("The data has no test split, so all of its photos are scored")
        return samples
    split = split or "test"
    chosen = [s for s in samples if s.split == split or (s.split is None and split == "test")]
    if not chosen:
        raise LeafscoutError(f"the data has no {split} split: choose another, or --split all")
    return chosen


def predict(
    model: Model,
    samples: Sequence[Sample],
    alter: Callable[[Image.Image], Image.Image] | None = None,
) -> list[Prediction]:
    """`alter` changes each photo at the network's size, so its strength is the same for all."""
    spec, prepare = model.spec, model.spec.preprocessing

    def one(sample: Sample) -> Prediction:
        result = model.examine(
            alter(Image.fromarray(prepare.load(sample.path))) if alter else sample.path
        )
        status, in_play = result.diagnosis.status, result.diagnosis.in_play
        if result.probabilities is None:
            note(f"Skipped {sample.path}: {result.diagnosis.error}")
            return Prediction(sample, "unreadable", status, (), np.empty(0), ())
        role: Literal["named", "doubtful"] = "doubtful" if has_doubtful_name(sample) else "named"
        advice = result.diagnosis.advice
        return Prediction(
            sample,
            "other" if must_refuse(sample, spec) else role,
            status,
            spec.labels,
            result.probabilities,
            in_play,
            result.diagnosis.label == "late_blight" or bool(advice and advice.warning),
        )

    return list(track(map_ordered(one, samples), "Scoring", len(samples)))
