"""Find the leaves in a photo, and outline each with its lesions."""

from functools import cache
from pathlib import Path

from PIL import Image

from leafscout.diagnosis.boxes import Detection, detections
from leafscout.diagnosis.crop import OUTLINE_MARGIN, Xyxy, window_around
from leafscout.diagnosis.embedded import LEAF_FINDER_FILE
from leafscout.diagnosis.network import Network
from leafscout.diagnosis.severity import Outline, read_outline
from leafscout.errors import LeafscoutError

# On a smaller leaf, a lesion is a pixel or two.
_SMALLEST_OUTLINED = 48


class Finder:
    """Any exported detector."""

    def __init__(self, network: Network) -> None:
        if network.spec.detection is None:
            raise LeafscoutError(f"{network.path} is not a detector, so it cannot find leaves")
        self._network, self.rules = network, network.spec.detection

    def find(self, image: Image.Image) -> list[Detection]:
        """Every guess, best first. Those that score `rules.found_from` are worth showing."""
        pixels = self._network.spec.preprocessing.pixels(image)
        return detections(self._network(pixels), soft=self.rules.soft_nms)

    def outline(self, image: Image.Image, xyxy: Xyxy) -> Outline | None:
        """None if the leaf is too small or unclear, or if this detector draws only boxes."""
        left, top, right, bottom = window = window_around(xyxy, image.size, OUTLINE_MARGIN)
        if min(right - left, bottom - top) < _SMALLEST_OUTLINED:
            return None
        masks = self._network(self._network.spec.preprocessing.pixels(image.crop(window))).masks
        width, height = image.size
        place = (left / width, top / height, right / width, bottom / height)
        return None if masks is None else read_outline(place, masks)


def load_finder(path: Path) -> Finder:
    return Finder(Network(path))


@cache
def embedded_finder() -> Finder:
    return load_finder(LEAF_FINDER_FILE)
