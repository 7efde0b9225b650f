"""Made-up pictures of what a model must not diagnose, and the data sets lack."""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def rough_ground(size: int, rng: np.random.Generator) -> Image.Image:
    grain = sum(
        np.asarray(Image.fromarray(rng.normal(0, 14, (n, n)).astype("f4")).resize((size, size)))
        for n in (3, 9, 30, 100)
    )
    ground = rng.uniform(50, 180) + grain * rng.uniform(0.2, 1.5)
    tint = np.array([1.1, 1, 0.85]) ** rng.uniform(0, 2)
    return Image.fromarray((np.multiply.outer(ground, tint)).clip(0, 255).astype(np.uint8))


def leafless(size: int, rng: np.random.Generator) -> Image.Image:
    """A screen, a page, a drawing, static, cloth or bare ground, as often green as not."""
    return (_screen, _screen, _static, _cloth, rough_ground)[rng.integers(5)](size, rng)


def _screen(size: int, rng: np.random.Generator) -> Image.Image:
    shape = rng.integers(size, 3 * size, 2)
    paper, ink = (("white", "black"), ("black", "white"), (_colour(rng), _colour(rng)))[
        rng.integers(3)
    ]
    image = Image.new("RGB", shape.tolist(), paper)
    draw, shapes = ImageDraw.Draw(image), rng.choice([0, 4, 30])
    for _ in range(shapes):
        corners = np.sort(rng.random((2, 2)) * shape, 0).ravel().tolist()
        (draw.rectangle, draw.ellipse, draw.line)[rng.integers(3)](corners, _colour(rng))
    if not shapes or rng.random() < 0.5:
        height = int(rng.integers(image.height // 30, image.height // 10))
        font = ImageFont.load_default(height)
        letters = list(string.ascii_letters + string.digits + " " * 12)
        for top in range(0, image.height, round(height * rng.uniform(1.3, 3))):
            draw.text((height, top), "".join(rng.choice(letters, rng.integers(4, 32))), ink, font)
    return image


def _static(size: int, rng: np.random.Generator) -> Image.Image:
    side = round(size * 2 ** rng.uniform(-5, 0.5)) + 2
    noise = rng.normal(0, rng.uniform(8, 90), (side, side, rng.choice([1, 3])))
    return Image.fromarray((noise + _colour(rng)).clip(0, 255).astype(np.uint8))


def _cloth(size: int, rng: np.random.Generator) -> Image.Image:
    places = np.mgrid[:size, :size].T / size
    waves = np.sin(places @ rng.normal(0, 2 ** rng.uniform(1, 6), (2, 2))).prod(2, keepdims=True)
    mix = (waves * rng.choice([0.5, 5]) + 0.5).clip(0, 1)
    return Image.fromarray((mix * _colour(rng) + (1 - mix) * _colour(rng)).astype(np.uint8))


def _colour(rng: np.random.Generator) -> tuple[int, ...]:
    low, high = (((0, 0, 0), (256, 256, 256)), ((20, 90, 10), (130, 200, 100)))[rng.integers(2)]
    return tuple(rng.integers(low, high, 3).tolist())
