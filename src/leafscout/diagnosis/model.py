"""Photo in, diagnosis out."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from leafscout.advice.advise import advise
from leafscout.advice.facts import phrases
from leafscout.diagnosis.decide import MAX_IN_PLAY, decide, softmax
from leafscout.diagnosis.embedded import DEFAULT_MODEL, locate_model
from leafscout.diagnosis.network import Network, Outputs
from leafscout.diagnosis.quality import find_flaw
from leafscout.diagnosis.result import Candidate, Diagnosis, Status
from leafscout.errors import UnreadablePhotoError
from leafscout.parallel import map_ordered
from leafscout.photos.decode import PhotoSource
from leafscout.photos.find import find_photos

# Late blight can take a crop in days, so even a small chance of it earns a warning.
_LATE_BLIGHT_WARNING_FROM = 0.05


@dataclass(frozen=True, slots=True)
class Examination:
    """A diagnosis with the figures behind it, which an unreadable photo lacks."""

    diagnosis: Diagnosis
    outputs: Outputs | None = None
    probabilities: NDArray[np.float64] | None = None


class Model:
    """A loaded model. One instance can serve many threads."""

    def __init__(self, model: str | os.PathLike[str] = DEFAULT_MODEL) -> None:
        self.path = locate_model(model)
        self._network = Network(self.path)
        self.spec = self._network.spec

    def diagnose(self, photo: PhotoSource) -> Diagnosis:
        """Diagnose a path, bytes, a PIL image or an RGB array. A bad photo is `unreadable`."""
        return self.examine(photo).diagnosis

    def diagnose_many(self, photos: Iterable[PhotoSource]) -> Iterator[Diagnosis]:
        """Diagnose photos and folders on all cores, yielding the results in order."""
        if isinstance(photos, str | bytes | os.PathLike):
            photos = [photos]
        return map_ordered(self.diagnose, _expand_folders(photos))

    def examine(self, source: PhotoSource) -> Examination:
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        try:
            photo = self.spec.preprocessing.read(source)
        except UnreadablePhotoError as error:
            return Examination(Diagnosis(path=path, status=Status.UNREADABLE, error=str(error)))
        pixels = self.spec.preprocessing.pixels(photo.image)
        outputs = self._network(pixels)
        probabilities = softmax(outputs.logits, self.spec.calibration.temperature)
        order = np.argsort(-probabilities, kind="stable")
        flaw = find_flaw(pixels, photo.width, photo.height)
        verdict = decide(probabilities[order], outputs, flaw, self.spec.calibration)
        candidates = tuple(
            Candidate(label=self.spec.labels[index], probability=round(probabilities[index], 4))
            for index in order[: MAX_IN_PLAY + 1]
        )
        labels = tuple(candidate.label for candidate in candidates[: verdict.in_play])
        sure = verdict.status is Status.DIAGNOSED
        late_blight = "late_blight" in labels or any(
            candidate.label == "late_blight" and candidate.probability >= _LATE_BLIGHT_WARNING_FROM
            for candidate in candidates
        )
        diagnosis = Diagnosis(
            path=path,
            status=verdict.status,
            label=candidates[0].label if sure else None,
            confidence=candidates[0].probability if sure else None,
            candidates=candidates,
            in_play=() if sure else labels,
            retake=phrases().retake[verdict.retake] if verdict.retake else None,
            width=photo.width,
            height=photo.height,
            taken_at=photo.capture.taken_at,
            latitude=photo.capture.latitude,
            longitude=photo.capture.longitude,
            advice=(
                advise(labels, sure=sure, late_blight_possible=late_blight)
                if self.spec.tomato
                else None
            ),
        )
        return Examination(diagnosis, outputs, probabilities)


def load(model: str | os.PathLike[str] = DEFAULT_MODEL) -> Model:
    """Load `field`, `fast` or an exported file. Raises `LeafscoutError` for anything else."""
    return Model(model)


def diagnose(photo: PhotoSource) -> Diagnosis:
    """Diagnose one photo with the default model, which stays loaded for the next call."""
    return _default_model().diagnose(photo)


@cache
def _default_model() -> Model:
    return load()


def _expand_folders(photos: Iterable[PhotoSource]) -> Iterator[PhotoSource]:
    for photo in photos:
        if isinstance(photo, str | os.PathLike):
            yield from find_photos([photo])
        else:
            yield photo
