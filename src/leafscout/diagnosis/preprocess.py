"""The one way from a photo to a network's input, for training and diagnosis alike."""

from importlib.util import find_spec

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, Field

from leafscout.errors import LeafscoutError
from leafscout.filters.steps import Filter
from leafscout.photos.decode import Photo, PhotoSource, read_photo

type Pixels = NDArray[np.uint8]


class Preprocessing(BaseModel, frozen=True, extra="forbid"):
    """The whole frame is stretched to a square, since a crop could cut off the symptom.

    Scaling by mean and deviation is inside the network, which takes plain bytes.
    """

    size: int = Field(default=224, ge=16, le=2048)
    filters: tuple[Filter, ...] = Field(default=(), max_length=8, exclude_if=lambda f: not f)

    def read(self, source: PhotoSource) -> Photo:
        return read_photo(source, min_side=self.size)

    def pixels(self, image: Image.Image) -> Pixels:
        """(size, size, RGB), before any filter: a photo's quality is judged on these."""
        return np.asarray(image.resize((self.size, self.size), Image.Resampling.BICUBIC))

    def load(self, source: PhotoSource) -> Pixels:
        return self.pixels(self.read(source).image)

    def filtered(self, pixels: Pixels) -> Pixels:
        """What the network takes."""
        for step in self.filters:
            pixels = step(pixels)
        return pixels

    def blank(self) -> Pixels:
        """The network's input for a black photo, which gives its shape."""
        return self.filtered(np.zeros((self.size, self.size, 3), np.uint8))

    def check_installed(self) -> None:
        needy = [step.name for step in self.filters if step.needs_opencv]
        if needy and not find_spec("cv2"):
            raise LeafscoutError(
                f"this model's {needy[0]} filter needs OpenCV, which comes with the train extra: "
                'in the checkout, run pip install ".[train]"'
            )
