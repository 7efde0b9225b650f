"""The filters as settings that a model file can carry."""

from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BaseModel, Field

from leafscout.filters.nonlocal_means import integral_nlm
from leafscout.filters.stretch import stretch
from leafscout.filters.trimmed_bilateral import trimmed_bilateral


def _odd(side: int) -> int:
    if side % 2 == 0:
        raise ValueError("it must be odd")
    return side


def _rising(bounds: tuple[int, int]) -> tuple[int, int]:
    if not 0 <= bounds[0] < bounds[1] <= 255:
        raise ValueError("it must be two rising levels from 0 to 255")
    return bounds


Window = Annotated[int, Field(ge=3, le=31), AfterValidator(_odd)]
Bounds = Annotated[tuple[int, int], AfterValidator(_rising)]
Strength = Annotated[float, Field(ge=0.01, le=1e6)]
OtsuChannel = Literal["yellowness", "saturation"]


class Step(BaseModel, frozen=True, extra="forbid"):
    needs_opencv: ClassVar[bool] = False


class Stretch(Step, frozen=True):
    name: Literal["stretch"] = "stretch"
    bounds: Bounds | None = None

    def __call__(self, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return stretch(rgb, self.bounds)


class NonLocalMeans(Step, frozen=True):
    name: Literal["non-local means"] = "non-local means"
    patch: Window = 5
    search: Window = 11
    h: Strength = 10

    def __call__(self, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        smooth = integral_nlm(rgb, self.patch, self.search, self.h)
        return smooth.round().astype(np.uint8, order="C")


class TrimmedBilateral(Step, frozen=True):
    name: Literal["trimmed bilateral"] = "trimmed bilateral"
    threshold: float = Field(default=0.5, ge=0, le=100)

    def __call__(self, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        return trimmed_bilateral(rgb, self.threshold)


class Bilateral(Step, frozen=True):
    needs_opencv = True
    name: Literal["bilateral"] = "bilateral"
    window: Window = 9
    sigma_space: Strength = 3
    sigma_range: Strength = 30

    def __call__(self, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        from leafscout.filters.segment import bilateral

        return bilateral(rgb, self.window, self.sigma_space, self.sigma_range)


class Otsu(Step, frozen=True):
    needs_opencv = True
    name: Literal["otsu"] = "otsu"
    channel: OtsuChannel = "saturation"

    def __call__(self, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        from leafscout.filters.segment import cut_out_leaf

        return cut_out_leaf(rgb, self.channel)


class SiftGrid(Step, frozen=True):
    needs_opencv = True
    name: Literal["sift"] = "sift"

    def __call__(self, rgb: NDArray[np.uint8]) -> NDArray[np.uint8]:
        from leafscout.filters.sift_grid import sift_grid

        return sift_grid(rgb)


Filter = Annotated[
    Stretch | NonLocalMeans | TrimmedBilateral | Bilateral | Otsu | SiftGrid,
    Field(discriminator="name"),
]
