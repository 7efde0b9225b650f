"""Accuracy on photos made worse in the ways that phones and weather do."""

import io
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from PIL import Image, ImageEnhance, ImageFilter

from leafscout.diagnosis.model import Model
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


def robustness(model: Model, predictions: Sequence[Prediction]) -> dict[str, Rate]:
    samples = [prediction.sample for prediction in named(predictions)]
    return {name: accuracy(predict(model, samples, alter)) for name, alter in ALTERATIONS.items()}
