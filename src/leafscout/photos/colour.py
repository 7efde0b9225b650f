"""Any pixel format and colour profile to 8-bit sRGB."""

import io
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms


def to_eight_bits(image: Image.Image) -> Image.Image:
    """Return an opaque L, RGB or CMYK image. Transparency shows white, as in a viewer."""
    if image.mode.startswith("I") or image.mode == "F":
        values = np.asarray(image)
        # Pillow's own conversion clips at 255, which turns 16-bit grey white.
        peak = values.max()
        white = 1 if image.mode == "F" and peak <= 1 else 65535
        if not image.mode.startswith("I;16") and 1 < peak <= 255:
            white = 255
        return Image.fromarray((values * np.float32(255 / white)).round().clip(0, 255).astype("u1"))
    if image.has_transparency_data:
        mode = "L" if image.mode in {"L", "LA"} else "RGB"
        clear = image if image.mode == mode + "A" else image.convert(mode + "A")
        opaque = Image.new(mode, image.size, "white")
        opaque.paste(clear, mask=clear)
        return opaque
    return image if image.mode in {"L", "RGB", "CMYK"} else image.convert("RGB")


def to_srgb(image: Image.Image, icc_profile: bytes | None) -> Image.Image:
    if icc_profile and (transform := _transform(icc_profile, image.mode)):
        return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=16)
def _transform(icc_profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None for a profile that is broken or made for another kind of pixel: viewers ignore it."""
    try:
        return ImageCms.buildTransform(
            io.BytesIO(icc_profile), ImageCms.createProfile("sRGB"), mode, "RGB"
        )
    except ImageCms.PyCMSError:
        return None
