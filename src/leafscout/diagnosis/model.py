"""Photo in, diagnosis out."""

import os
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import islice

from PIL import Image

from leafscout.diagnosis import leaves as by_leaf
from leafscout.diagnosis.answer import answer
from leafscout.diagnosis.boxes import Detection, detections
from leafscout.diagnosis.decide import softmax
from leafscout.diagnosis.embedded import DEFAULT_MODEL, locate_model
from leafscout.diagnosis.evidence import Heatmap, evidence_map
from leafscout.diagnosis.examination import Examination, LeafExamination
from leafscout.diagnosis.finder import Finder, embedded_finder, load_finder
from leafscout.diagnosis.network import Network
from leafscout.diagnosis.plant import MAX_PHOTOS, plant_verdict
from leafscout.diagnosis.quality import find_flaw
from leafscout.diagnosis.result import Diagnosis, Status
from leafscout.errors import LeafscoutError, UnreadablePhotoError
from leafscout.parallel import map_ordered
from leafscout.photos.decode import PhotoSource, read_photo
from leafscout.photos.find import find_photos

type ModelName = str | os.PathLike[str]


class Model:
    """A loaded model. One instance can serve many threads.

    More `threads` for each photo answer a lone one sooner, and many more slowly.
    """

    def __init__(
        self, model: ModelName = DEFAULT_MODEL, finder: ModelName | None = None, *, threads: int = 1
    ) -> None:
        self.path = locate_model(model)
        self._network = Network(self.path, threads)
        self.spec = self._network.spec
        if len(self.spec.labels) < 2:
            raise LeafscoutError(
                f"{os.fspath(model)} finds leaves but names no condition: give it as --finder"
            )
        self.finder_path = locate_model(finder) if finder else None
        self._finder = load_finder(self.finder_path) if self.finder_path else None

    @property
    def finder(self) -> Finder:
        """The embedded one loads on first use, which spares those who never ask for leaves."""
        return self._finder or embedded_finder()

    def diagnose(self, photo: PhotoSource, *, leaves: bool = False) -> Diagnosis:
        """Diagnose a path, bytes, a PIL image or an RGB array. A bad photo is `unreadable`.

        With `leaves`, each leaf is also found, diagnosed and measured.
        """
        return self.examine(photo, leaves=leaves).diagnosis

    def diagnose_many(
        self, photos: Iterable[PhotoSource], *, leaves: bool = False
    ) -> Iterator[Diagnosis]:
        """Diagnose photos and folders on all cores, yielding the results in order."""
        return map_ordered(partial(self.diagnose, leaves=leaves), _expand_folders(photos))

    def diagnose_plant(self, photos: Iterable[PhotoSource], *, leaves: bool = False) -> Diagnosis:
        """One verdict from several photos of one plant. Its `photos` has the result for each."""
        examined = map_ordered(partial(self.examine, leaves=leaves), plant_photos(photos))
        return plant_verdict(list(examined), self.spec)

    def evidence(self, photo: PhotoSource, label: str | None = None) -> Heatmap:
        """Where the model finds support for `label`, by default its likeliest.

        A small (rows, columns) array from 0 to 1, to be stretched over the whole upright frame.
        Raises `LeafscoutError` if the photo is unreadable.
        """
        labels, prepare = self.spec.labels, self.spec.preprocessing
        if label is not None and label not in labels:
            raise LeafscoutError(f"the model has no label {label!r}. It has: {', '.join(labels)}")
        pixels = prepare.load(photo)
        outputs = self._network(pixels)
        index = labels.index(label) if label else int(outputs.logits.argmax())
        return evidence_map(self._network, pixels, outputs, index)

    def examine(self, source: PhotoSource, *, leaves: bool = False) -> Examination:
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        try:
            whole = self._examine_whole(source, path)
            if not leaves or whole.diagnosis.status is Status.NOT_TOMATO_LEAF:
                return whole
            image = read_photo(source, by_leaf.DETAIL_SIDE).image
        except UnreadablePhotoError as error:
            return Examination(Diagnosis.unreadable(str(error), path))
        boxes = by_leaf.choose_leaves(*self.find_leaves(image, whole))
        named = (self.name_leaf(image, box, whole) for box in boxes)
        found = [by_leaf.measure(leaf, self._network, self.finder, image, whole) for leaf in named]
        return by_leaf.with_leaves(whole, found, self._network)

    def find_leaves(self, image: Image.Image, whole: Examination) -> tuple[list[Detection], float]:
        """Every guess at a leaf, and the score from which one is worth showing."""
        if (rules := self.spec.detection) and whole.outputs and not self._finder:
            return detections(whole.outputs, soft=rules.soft_nms), rules.found_from
        return self.finder.find(image), self.finder.rules.found_from

    def name_leaf(self, image: Image.Image, box: Detection, whole: Examination) -> LeafExamination:
        if self.spec.detection and not self._finder:
            return by_leaf.named_by_detector(self._network, box, whole)
        return by_leaf.diagnose_leaf(self._network, image, box, whole)

    def _examine_whole(self, source: PhotoSource, path: str | None) -> Examination:
        photo = self.spec.preprocessing.read(source)
        pixels = self.spec.preprocessing.pixels(photo.image)
        outputs = self._network(pixels)
        probabilities = softmax(outputs.logits, self.spec.calibration.temperature)
        flaw = find_flaw(pixels, photo.width, photo.height)
        facts = {
            "path": path,
            "width": photo.width,
            "height": photo.height,
            "taken_at": photo.capture.taken_at,
            "latitude": photo.capture.latitude,
            "longitude": photo.capture.longitude,
        }
        diagnosis = answer(self.spec, probabilities, outputs, flaw).model_copy(update=facts)
        return Examination(diagnosis, outputs, probabilities, flaw)


def load(model: ModelName = DEFAULT_MODEL, finder: ModelName | None = None) -> Model:
    """Load `field`, `fast` or an exported file. Raises `LeafscoutError` for anything else.

    `finder` is an exported detector to find leaves with, in place of the embedded one.
    """
    return Model(model, finder)


def diagnose(photo: PhotoSource, *, leaves: bool = False) -> Diagnosis:
    """Diagnose one photo with the default model, which stays loaded for the next call."""
    return _default_model().diagnose(photo, leaves=leaves)


@cache
def _default_model() -> Model:
    return load()


def plant_photos(photos: Iterable[PhotoSource]) -> list[PhotoSource]:
    listed = list(islice(_expand_folders(photos), MAX_PHOTOS + 1))
    if not 0 < len(listed) <= MAX_PHOTOS:
        raise LeafscoutError(f"one plant takes from 1 to {MAX_PHOTOS} photos")
    return listed


def _expand_folders(photos: Iterable[PhotoSource]) -> Iterator[PhotoSource]:
    if isinstance(photos, str | bytes | os.PathLike):
        photos = [photos]
    for photo in photos:
        if isinstance(photo, str | os.PathLike):
            yield from find_photos([photo])
        else:
            yield photo
