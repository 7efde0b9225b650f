"""Small copies of photos, for pages."""

import base64
import io
from typing import Literal

from PIL import Image

from leafscout.errors import UnreadablePhotoError
from leafscout.photos.decode import read_photo

type Format = Literal["JPEG", "WEBP"]


def encode(image: Image.Image, kind: Format, quality: int) -> bytes:
    # A picture that is passed on must carry nothing from the original. On a copy, since a WebP
    # that is still its file's own object needs its `info`.
    image = image.copy()
    image.info.clear()
    # `method` is WebP's effort: at 2 it is twice as quick as by default, and hardly larger.
    image.save(file := io.BytesIO(), kind, quality=quality, method=2)
    return file.getvalue()


def reduced(photo: str | bytes, side: int) -> Image.Image:
    """Upright, and at most `side` pixels long."""
    # The shorter side of a 4:3 photo, which lets a JPEG decode at a smaller scale.
    image = read_photo(photo, min_side=side * 3 // 4).image
    image.thumbnail((side, side))
    return image


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def thumbnail(path: str, side: int = 200, kind: Format = "JPEG", quality: int = 70) -> str:
    try:
        return data_url(encode(reduced(path, side), kind, quality), f"image/{kind.lower()}")
    except UnreadablePhotoError:  # Moved or deleted since it was read.
        return "data:,"
