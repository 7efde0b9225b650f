"""Accuracy on photos made worse in the ways that phones and weather do."""

import io
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from leafscout.diagnosis.model import Model
from leafscout.evaluation.intervals import rate
from leafscout.evaluation.metrics import accuracy, named
from leafscout.evaluation.predictions import Prediction, predict
from leafscout.evaluation.scores import Rate


def _blur(image: Image.Image, share_of_width: float) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(image.width * share_of_width))


def _noise(image: Image.Image, deviation: float) -> Image.Image:
    pixels = np.asarray(image)
    noisy = np.random.default_rng(0).normal(pixels, deviation)
    return Image.fromarray(noisy.round().clip(0, 255).astype(np.uint8))


def _light(image: Image.Image, gain: float) -> Image.Image:
    return ImageEnhance.Brightness(image).enhance(gain)


def _jpeg(image: Image.Image, quality: int) -> Image.Image:
    image.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


ALTERATIONS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "blur": partial(_blur, share_of_width=0.006),
    "noise": partial(_noise, deviation=12),
    "dim": partial(_light, gain=0.5),
    "bright": partial(_light, gain=1.5),
    "jpeg": partial(_jpeg, quality=20),
}
# These take nothing from a photo that an expert would need.
HARMLESS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "rotated": partial(Image.Image.transpose, method=Image.Transpose.ROTATE_90),
    "flipped": partial(Image.Image.transpose, method=Image.Transpose.FLIP_LEFT_RIGHT),
    "recompressed": partial(_jpeg, quality=75),
}


def robustness(model: Model, predictions: Sequence[Prediction]) -> dict[str, Rate]:
    samples = [prediction.sample for prediction in named(predictions)]
    return {name: accuracy(predict(model, samples, alter)) for name, alter in ALTERATIONS.items()}


def consistency(model: Model, predictions: Sequence[Prediction]) -> dict[str, Rate]:
    """How often the likeliest label stays the same."""
    before, rates = named(predictions), {}
    for name, alter in HARMLESS.items():
        after = predict(model, [prediction.sample for prediction in before], alter)
        rates[name] = rate(before, [a.label == b.label for a, b in zip(after, before, strict=True)])
    return rates
