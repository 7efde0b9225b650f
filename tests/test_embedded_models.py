"""Floors on `val` photos, which catch a broken model file or a drift in preprocessing."""

import json

import numpy as np
import pytest
from makers import encoded
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter

import leafscout
from leafscout.advice.facts import conditions

pytestmark = pytest.mark.parametrize("name", ["field", "fast"])


def test_it_is_listed_and_has_advice_for_each_label(cli, name):
    rows = {row["name"]: row for row in json.loads(cli("models", "--format", "json").stdout)}
    assert rows[name]["trained"] is True
    assert rows[name]["parameters"] > 10**6
    assert set(rows[name]["labels"]) == set(conditions())


def test_it_holds_no_path_of_the_machine_that_made_it(name):
    assert b"site-packages" not in leafscout.load(name).path.read_bytes()


def test_a_screen_and_noise_get_no_diagnosis(name):
    screen = Image.new("RGB", (540, 960), "white")
    for row in range(20):
        ImageDraw.Draw(screen).text(
            (20, 45 * row), "Meeting at nine, bring the keys", "black", font_size=30
        )
    noise = np.random.default_rng(0).integers(0, 256, (300, 300, 3), np.uint8)
    model = leafscout.load(name)
    assert model.diagnose(screen).status == "not_tomato_leaf"
    assert model.diagnose(noise).status != "diagnosed"


def test_it_names_field_photos_and_refuses_others(cli, data, name):
    sets = [data / "taiwan", data / "tom2024", data / "everyday"]
    scores = json.loads(cli("evaluate", name, *sets, "--split", "val", "--format", "json").stdout)
    assert scores["accuracy"] > 0.7
    assert scores["decisions"]["leaves_refused"]["value"] < 0.08
    assert scores["decisions"]["others_diagnosed"]["value"] < 0.05


def test_a_spoiled_leaf_photo_is_unsure_and_a_turned_one_is_unchanged(data, name):
    model = leafscout.load(name)
    for path in sorted((data / "plantdoc" / "val").glob("*/*.jpg"))[::8]:
        with Image.open(path) as image:
            dark = ImageEnhance.Brightness(image).enhance(0.12)
            blurred = image.filter(ImageFilter.GaussianBlur(image.width / 50))
            assert {model.diagnose(photo).status for photo in (dark, blurred)} == {"unsure"}, path
            (exif := Image.Exif())[0x112] = 6
            turned = encoded(image.transpose(Image.Transpose.ROTATE_90), "PNG", exif=exif)
            assert model.diagnose(turned).candidates[0].label == (
                model.diagnose(image).candidates[0].label
            )
