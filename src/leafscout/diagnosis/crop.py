"""Cut a leaf out of its photo, for training and diagnosis alike."""

from PIL import Image

type Xyxy = tuple[float, float, float, float]
type Window = tuple[int, int, int, int]

# The leaf finder outlines the leaf that fills its input but for this share of it on each side.
OUTLINE_MARGIN = 0.12


def window_around(xyxy: Xyxy, size: tuple[int, int], margin: float) -> Window:
    """From fractions of the frame to pixels, which the margin may take beyond the frame."""
    left, top, right, bottom = (edge * side for edge, side in zip(xyxy, size * 2, strict=True))
    across, down = margin * (right - left), margin * (bottom - top)
    x, y = round(left - across), round(top - down)
    return x, y, max(round(right + across), x + 1), max(round(bottom + down), y + 1)


def close_up(image: Image.Image, xyxy: Xyxy, margin: float) -> Image.Image:
    """As a photo of that leaf alone would be: with no padding."""
    left, top, right, bottom = window_around(xyxy, image.size, margin)
    left, top = min(max(left, 0), image.width - 1), min(max(top, 0), image.height - 1)
    return image.crop((left, top, min(right, image.width), min(bottom, image.height)))
