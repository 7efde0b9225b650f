"""The one way from a photo to a network's input, for training and diagnosis alike."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from pydantic import BaseModel, Field

from leafscout.photos.decode import Photo, PhotoSource, read_photo

type Pixels = NDArray[np.uint8]


class Preprocessing(BaseModel, frozen=True, extra="forbid"):
    """The whole frame is stretched to a square, since a crop could cut off the symptom.

    Scaling by mean and deviation is inside the network, which takes plain RGB bytes.
    """

    size: int = Field(default=224, ge=16, le=2048)

    def read(self, source: PhotoSource) -> Photo:
        return read_photo(source, min_side=self.size)

    def pixels(self, image: Image.Image) -> Pixels:
        """(size, size, RGB)."""
        return np.asarray(image.resize((self.size, self.size), Image.Resampling.BICUBIC))
