"""Variations of a photo. Each depends only on the photo's bytes and a number, so all repeat."""

import io
from dataclasses import dataclass
from typing import Literal

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from leafscout.diagnosis.preprocess import Pixels, Preprocessing
from leafscout.filters.segment import cut_out_leaf
from leafscout.photos.decode import read_photo
from leafscout.training.scenes import leafless, rough_ground

type Kind = Literal["crop", "spoiled", "far", "leafless", "pasted"]

# Part of each cache key: raise it whenever a view's pixels change.
_VERSION = 1
_TURNS = (None, *Image.Transpose)


@dataclass(frozen=True, slots=True)
class View:
    """Number 0 is the photo as `diagnose` sees it.

    A `spoiled` view is too dark or blurred to diagnose, and a `far` one shows the plant from too
    far away. A `leafless` one takes only a seed from the photo. A `pasted` one shows a lab
    photo's leaf before the photo `behind`.
    """

    path: str
    digest: str
    number: int = 0
    kind: Kind = "crop"
    behind: View | None = None

    @property
    def key(self) -> str:
        own = f"{self.digest}-{_VERSION}-{self.kind}{self.number}"
        return f"{own}-{self.behind.digest[:8]}" if self.behind else own

    def pixels(self, preprocessing: Preprocessing) -> Pixels:
        if not self.number and self.kind == "crop":
            return preprocessing.load(self.path)
        rng = np.random.default_rng([int(self.digest, 16), self.number])
        size = preprocessing.size
        if self.kind == "leafless":
            image = leafless(size, rng)
        else:
            image = read_photo(self.path, min_side=size * 3 // 2).image
            if self.behind:
                scene = _crop(read_photo(self.behind.path, min_side=size).image, size, rng)
                image = _paste(image, scene, rng)
            else:
                image = (_from_afar if self.kind == "far" else _crop)(image, size, rng)
        if self.kind == "spoiled":
            image = _spoil(image, rng)
        return preprocessing.pixels(_degrade(_relight(image, rng), rng))


def _crop(image: Image.Image, size: int, rng: np.random.Generator) -> Image.Image:
    # Tighter crops would often lose the symptom and keep the label.
    area, stretch = rng.uniform(0.35, 1), np.exp(rng.uniform(-0.25, 0.25))
    width = image.width * min(np.sqrt(area * stretch), 1)
    height = image.height * min(np.sqrt(area / stretch), 1)
    left, top = rng.random() * (image.width - width), rng.random() * (image.height - height)
    box = (left, top, left + width, top + height)
    image = image.resize((size, size), Image.Resampling.BICUBIC, box)
    turn = _TURNS[rng.integers(len(_TURNS))]
    return image if turn is None else image.transpose(turn)


def _relight(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Mild, because a lesion's colour is evidence."""
    gains = np.exp(rng.normal(0, 0.15) + rng.normal(0, 0.04, (3, 1)))
    curves = 255 * gains * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.15))
    image = image.point(curves.clip(0, 255).round().astype(int).ravel().tolist())
    return ImageEnhance.Color(image).enhance(rng.uniform(0.75, 1.25))


def _degrade(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    """Sets differ in resolution and compression, which must not give the class away."""
    if rng.random() < 0.3:
        side = round(image.width * rng.uniform(0.55, 1))
        image = image.resize((side, side), Image.Resampling.BILINEAR)
    if rng.random() < 0.5:
        jpeg = io.BytesIO()
        image.save(jpeg, "JPEG", quality=int(rng.integers(40, 95)))
        image = Image.open(jpeg)
    return image


def _spoil(image: Image.Image, rng: np.random.Generator) -> Image.Image:
    if rng.random() < 0.3:
        return ImageEnhance.Brightness(image).enhance(rng.uniform(0.05, 0.25))
    return image.filter(ImageFilter.GaussianBlur(image.width * rng.uniform(0.015, 0.05)))


def _paste(photo: Image.Image, scene: Image.Image, rng: np.random.Generator) -> Image.Image:
    """The leaf is cut from its plain background, and laid at any angle on a softened scene."""
    side = round(scene.width * rng.uniform(0.7, 1.25))
    leaf = photo.resize((side, side), Image.Resampling.BICUBIC)
    mask = Image.fromarray(cut_out_leaf(np.asarray(leaf), "yellowness").any(2)).convert("L")
    leaf.putalpha(mask.filter(ImageFilter.MinFilter(3)).filter(ImageFilter.BoxBlur(1)))
    leaf = leaf.rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC)
    scene = scene.filter(ImageFilter.GaussianBlur(scene.width * rng.uniform(0, 0.013)))
    left, top = ((scene.width - side) / 2 + scene.width * rng.uniform(-0.1, 0.1, 2)).astype(int)
    scene.paste(leaf, (int(left), int(top)), leaf)
    return scene


def _from_afar(image: Image.Image, size: int, rng: np.random.Generator) -> Image.Image:
    """Many tiny copies of the greenest parts on rough ground, as a whole plant looks."""
    side = max(round(size / rng.uniform(6, 11)), 4)
    scene = rough_ground(size, rng)
    small = image.resize((2 * side, 2 * side), Image.Resampling.BICUBIC)
    off_centre = np.hypot(*np.meshgrid(*[np.linspace(-1, 1, side)] * 2))
    spread = size * rng.uniform(0.2, 0.6)
    for _ in range(round(24 * (spread / side) ** 2) + 1):
        leaf = ImageEnhance.Brightness(_crop(small, side, rng)).enhance(rng.uniform(0.5, 1.3))
        green = np.asarray(leaf) @ np.array([-0.5, 1, -0.5])
        keep = (green - np.median(green)) / (green.std() + 1) + 1.5 - 2.5 * off_centre**2
        mask = Image.fromarray((keep.clip(0, 1) * 255).astype(np.uint8))
        left, top = rng.normal((size - side) / 2, spread * 0.6, 2).astype(int).tolist()
        scene.paste(leaf, (left, top), mask)
    return scene
