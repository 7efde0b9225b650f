"""A model's boxes on annotated photos, from the same code that `diagnose --leaves` runs."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from PIL import Image

from leafscout.datasets.annotations.boxed import Box, BoxedSample
from leafscout.datasets.annotations.read import read_boxed
from leafscout.datasets.sample import Split, group_key
from leafscout.diagnosis.boxes import Detection, distinct
from leafscout.diagnosis.finder import load_finder
from leafscout.diagnosis.leaves import DETAIL_SIDE, MAX_LEAVES
from leafscout.diagnosis.model import Model
from leafscout.errors import LeafscoutError
from leafscout.evaluation.detection import Boxes
from leafscout.parallel import map_ordered
from leafscout.photos.decode import read_photo
from leafscout.progress import note, track

# A fainter box adds nothing to the mean precision, and costs a diagnosis.
_FAINTEST_NAMED = 0.05

type Alter = Callable[[Image.Image], Image.Image]


@dataclass(frozen=True, slots=True)
class Found:
    sample: BoxedSample
    named: Boxes
    # With no regard to class: one guess an object.
    any_leaf: Boxes
    # The likeliest class of the whole photo.
    label: str
    seconds: float


class Detecting:
    """A finder alone, a detector that names its boxes, or a classifier with a finder."""

    def __init__(self, file: Path, labels: Sequence[str], finder: str | None) -> None:
        self.labels, self._model = labels, Model(file, finder) if len(labels) > 1 else None
        own = not self._model or (self._model.spec.detection and not finder)
        self._finder = load_finder(file) if own or not self._model else self._model.finder
        self._names_boxes, self.found_from = bool(own), self._finder.rules.found_from

    def run(self, samples: Sequence[BoxedSample], alter: Alter | None = None) -> list[Found]:
        found = map_ordered(lambda sample: self._one(sample, alter), samples)
        return list(track(found, "Finding", len(samples)))

    def _one(self, sample: BoxedSample, alter: Alter | None) -> Found:
        start = time.perf_counter()
        image = read_photo(sample.path, DETAIL_SIDE).image
        image = alter(image) if alter else image
        label, found, guesses = self._guess(image, None if alter else sample.path)
        seconds, group = time.perf_counter() - start, group_key(sample)
        named = Boxes(sample.boxes, guesses, group)
        any_leaf = Boxes(
            sample.boxes, [(Box("", d.xyxy), d.score) for d in distinct(found, 0)], group
        )
        if not self._model:
            named = named.as_one_class(label)
        return Found(sample, named, any_leaf.as_one_class(), label, seconds)

    def _guess(
        self, image: Image.Image, path: str | None
    ) -> tuple[str, list[Detection], list[tuple[Box, float]]]:
        if not self._model:
            found = self._finder.find(image)
            return self.labels[0], found, [(Box("", d.xyxy), d.score) for d in found]
        whole = self._model.examine(path or image)
        label, (found, _) = (
            whole.diagnosis.candidates[0].label,
            self._model.find_leaves(image, whole),
        )
        if self._names_boxes:
            return label, found, [(Box(self.labels[d.label], d.xyxy), d.score) for d in found]
        boxes = distinct(found, _FAINTEST_NAMED)[:MAX_LEAVES]
        guesses = [
            (Box(name, box.xyxy), box.score * float(chance))
            for box in boxes
            for name, chance in zip(
                self.labels, self._model.name_leaf(image, box, whole).probabilities, strict=True
            )
        ]
        return label, found, guesses


def choose_boxed(
    data: Sequence[Path], split: Split | Literal["all"] | None, *, tomato: bool
) -> tuple[list[BoxedSample], list[str]]:
    samples, causes = read_boxed(data, tomato=tomato)
    present = {sample.split for sample in samples}
    if split is None and len(present) == 1 and "test" not in present:
        note("The data has no test split, so all of its photos are scored")
    elif split != "all":
        samples = [sample for sample in samples if (sample.split or "test") == (split or "test")]
    if not any(sample.boxes for sample in samples):
        raise LeafscoutError(f"the data has no boxes in a {split or 'test'} split: choose another")
    return samples, causes
