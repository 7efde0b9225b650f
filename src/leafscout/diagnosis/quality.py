"""Faults of the photo itself, which no model should answer through."""

from typing import Literal

import numpy as np
from PIL import Image

from leafscout.diagnosis.preprocess import Pixels
from leafscout.diagnosis.rules import Rule, first_outcome, rule

type Flaw = Literal["blank", "dark", "bright", "blurred", "small"]

# The bounds hold at this size, whatever the model's own.
SIDE = 224
# The shares of pixels that are no lighter than the shadows, and than the highlights.
TONE_SHARES = (0.01, 0.99)
FLAW_RULES: tuple[Rule[Flaw | None], ...] = (
    rule("blank", ("tonal_range", "<", 8)),
    rule("small", ("shorter_side", "<", 64)),
    rule("dark", ("highlights", "<", 70)),
    rule("bright", ("shadows", ">", 170)),
    rule("blurred", ("sharpness", "<", 0.62)),
    rule(None),
)


def find_flaw(pixels: Pixels, width: int, height: int) -> Flaw | None:
    return first_outcome(FLAW_RULES, quality_figures(pixels, width, height))


def quality_figures(pixels: Pixels, width: int, height: int) -> dict[str, float]:
    """The browser app measures the same figures, in web/offline/figures.js."""
    image = Image.fromarray(pixels).convert("L").resize((SIDE, SIDE))
    share_below = np.cumsum(image.histogram()) / SIDE**2
    shadows, highlights = np.searchsorted(share_below, TONE_SHARES).tolist()
    return {
        "shadows": shadows,
        "highlights": highlights,
        "tonal_range": highlights - shadows,
        "shorter_side": min(width, height),
        "sharpness": sharpness(image),
    }


def sharpness(image: Image.Image) -> float:
    """How abruptly the strongest edges bend, in the softer of the two directions.

    A ratio of second to first differences ignores contrast. High powers let the sharpest parts
    decide, so a leaf in focus before a soft background passes.
    """
    # Averaged as floats: rounding to whole levels would pass for detail in a very soft photo.
    gray = np.asarray(image.convert("F").reduce(2))
    ratios = []
    for lines in (gray, gray.T):
        slope = np.diff(lines)
        bend = np.square(np.diff(slope)).ravel()
        slope = np.square(slope).ravel()
        ratios.append((float(bend @ bend) / (float(slope @ slope) or 1)) ** 0.25)
    return float(min(ratios))
