"""Make docs/phone.png: the real page, with a drawn leaf and an example result.

The result is made up, since the models do not take a drawing for a leaf.
"""

import io
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from leafscout.advice.advise import advise
from leafscout.diagnosis.result import Candidate, Diagnosis, Leaf, Status
from leafscout.reports.pictures import data_url
from leafscout.web.cases.store import CaseStore, Submission

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))
from web_helpers import as_file, chromium, pick, served, visitor  # noqa: E402

WIDTH, HEIGHT = 1000, 720
rng = np.random.default_rng(1)
y, x = np.mgrid[:HEIGHT, :WIDTH]


def noise(grain):
    coarse = rng.normal(size=(HEIGHT // grain + 2, WIDTH // grain + 2)).astype(np.float32)
    return np.asarray(Image.fromarray(coarse).resize((WIDTH, HEIGHT), Image.Resampling.BICUBIC))


def paint(under, colour, cover):
    cover = np.clip(cover, 0, 1)[..., None]
    return under * (1 - cover) + np.asarray(colour) * cover


def on_leaf(along, across):
    """From the stalk (0) to the tip (1), and from the midrib (0) to the edge (1)."""
    teeth = 1 + 0.3 * ((along * 5.5 + 0.4 * (across > 0)) % 1) ** 1.3 * (1 - along)
    half = 205 * np.sin(np.pi * along**0.68) ** 1.15 * teeth
    return 130 + 790 * along + 0.3 * abs(across) * half, 400 - 90 * along**2 + across * half


def strokes(draw_on, blur):
    draw_on(ImageDraw.Draw(sheet := Image.new("L", (WIDTH, HEIGHT))))
    return np.asarray(sheet.filter(ImageFilter.GaussianBlur(blur))) / 255


def blade(draw):
    steps = np.linspace(0, 1, 300)
    draw.polygon([on_leaf(t, 1) for t in steps] + [on_leaf(t, -1) for t in steps[::-1]], 255)
    draw.line([(0, 440), on_leaf(0.03, 0)], 255, 16)


def veins(draw):
    draw.line([(0, 440), *(on_leaf(t, 0) for t in np.linspace(0, 0.97, 30))], 255, 7)
    for start in np.arange(0.05, 0.85, 0.115):
        for side in (-1, 1):
            draw.line([on_leaf(start + 0.1 * t, side * t) for t in np.linspace(0, 0.9, 9)], 220, 3)


def drawn_leaf():
    ground = paint(np.array([74, 60, 46]), (44, 84, 38), 0.5 + noise(130))
    ground = ground * (1 + 0.2 * noise(45))[..., None]
    relief = 0.9 * np.gradient(strokes(veins, 11), axis=0) * 18 + 0.035 * noise(9)
    leaf = paint(np.array([70, 128, 56]), (104, 152, 72), 0.4 + 0.25 * noise(110))
    leaf = paint(leaf, (150, 184, 110), 0.7 * strokes(veins, 1.2))
    for along, across, radius in (
        (0.3, -0.5, 56),
        (0.52, 0.45, 46),
        (0.2, 0.55, 30),
        (0.66, -0.4, 27),
    ):
        centre_x, centre_y = on_leaf(along, across)
        reach = np.hypot(x - centre_x, 1.15 * (y - centre_y)) / radius + 0.08 * noise(24)
        leaf = paint(leaf, (196, 190, 58), 1.9 - 0.95 * reach + 0.1 * noise(14))
        rings = np.array([104, 72, 44]) * (1 + 0.24 * np.sin(reach * radius / 1.7))[..., None]
        leaf = paint(leaf, rings, (1 - reach) * 14)
    leaf = leaf * (1 + relief + 0.03 * noise(2))[..., None]
    image = Image.fromarray(paint(ground, leaf, strokes(blade, 1)).clip(0, 255).astype(np.uint8))
    image.save(file := io.BytesIO(), "JPEG", quality=92)
    return file.getvalue()


def example():
    sure = {"label": "early_blight", "confidence": 0.91, "severity": 14}
    chances = {"early_blight": 0.91, "target_spot": 0.04, "septoria_leaf_spot": 0.02}
    return Diagnosis(
        path="leaf.jpg",
        status=Status.DIAGNOSED,
        candidates=[Candidate(label=label, probability=p) for label, p in chances.items()],
        width=WIDTH,
        height=HEIGHT,
        leaves=[Leaf(xyxy=(115, 130, 935, 650), **sure)],
        advice=advise(("early_blight",), sure=True, late_blight_possible=False),
        **sure,
    )


def screens():
    photo, result = drawn_leaf(), example()
    with (
        tempfile.TemporaryDirectory() as data,
        served(data) as server,
        chromium() as browser,
        visitor(browser, server.url, device_scale_factor=1.25) as page,
    ):
        case = Submission(photo, photo, result, True, "It began on the lowest leaves.", "Top field")
        CaseStore(Path(data)).add("a grower", case, max_waiting=1)
        shown = {"diagnosis": result.model_dump(), "preview": data_url(photo, "image/jpeg")}
        page.route("**/api/examine", lambda route: route.fulfill(json=shown))
        page.goto(server.url)
        pick(page, as_file(photo))
        page.locator("article img").wait_for()
        yield page.screenshot()
        page.get_by_label("Language").select_option("es")
        page.get_by_text("Qué hacer ahora").evaluate("(heading) => heading.scrollIntoView()")
        page.evaluate("scrollBy(0, -16)")
        yield page.screenshot()
        page.get_by_label("Idioma").select_option("en")
        page.goto(f"{server.url}#adviser={server.adviser}")
        page.locator("article img").wait_for()
        page.locator("article").evaluate("(card) => card.scrollIntoView(false)")
        yield page.screenshot()


shots = [Image.open(io.BytesIO(shot)) for shot in screens()]
gap, (width, height) = 24, shots[0].size
sheet = Image.new("RGB", (len(shots) * (width + gap) + gap, height + 2 * gap), "#dfe7e0")
for place, shot in enumerate(shots):
    sheet.paste(shot, (gap + place * (width + gap), gap))
sheet.quantize(256, Image.Quantize.MEDIANCUT).save(ROOT / "docs" / "phone.png", optimize=True)
