import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from makers import TINTS, save, scene
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

CHANGES = {
    "flipped": ImageOps.mirror,
    "turned": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "tilted": lambda image: image.rotate(20, Image.Resampling.BICUBIC),
    "smaller": lambda image: image.reduce(2),
    "brighter": lambda image: ImageEnhance.Brightness(image).enhance(1.3),
    "cropped": lambda image: ImageOps.crop(image, 25),
}


@pytest.fixture
def planted(tmp_path):
    root = tmp_path / "set"
    for seed in range(30):
        save(scene(seed, (256, 256)), root / "train" / "ab"[seed % 2] / f"{seed}.jpg")
    for seed, (name, change) in enumerate(CHANGES.items()):
        with Image.open(root / "train" / "ab"[seed % 2] / f"{seed}.jpg") as image:
            save(change(image), root / "test" / "ab"[seed % 2] / f"{seed}-{name}.jpg", quality=50)
    shutil.copy(root / "train/a/10.jpg", root / "train/b/10-exact.jpg")
    return root


def audit(cli, *arguments, status=0):
    return json.loads(cli("audit", *arguments, "--format", "json", status=status).stdout)


def test_planted_copies_are_found_and_nothing_else(cli, planted, tmp_path):
    (planted / "train/a/<i>.jpg").touch()
    found = audit(cli, planted, "--report", tmp_path / "audit.html", status=1)
    sets = {frozenset(Path(p["path"]).stem for p in one["photos"]) for one in found["duplicates"]}
    pairs = [*enumerate(CHANGES), (10, "exact")]
    assert sets == {frozenset((str(seed), f"{seed}-{name}")) for seed, name in pairs}
    assert (found["duplicates_across_splits"], found["conflicting_labels"]) == (6, 1)
    assert list(found["unreadable"].values()) == ["the file is empty"]
    assert found["background_accuracy"] < 0.75
    page = (tmp_path / "audit.html").read_text()
    assert page.count('src="data:image/jpeg') >= 14
    assert "<i>" not in page


def test_another_shot_in_another_light_is_the_same_leaf(cli, tmp_path):
    for seed in range(8):
        save(scene(seed, (256, 256)), tmp_path / "a" / f"{seed}.jpg", quality=95)
    shot = scene(0, (256, 256)).transform(
        (256, 256), Image.Transform.AFFINE, (0.9, 0.1, 0, 0, 0.9, 9)
    )
    shade = np.random.default_rng(0).uniform(0.35, 1.1, (40, 40)).astype("f4")
    light = np.asarray(Image.fromarray(shade).resize((256, 256)))[..., None]
    relit = Image.fromarray((np.asarray(shot) * light).clip(0, 255).astype("u1"))
    save(relit, tmp_path / "a" / "again.jpg", quality=95)
    [found] = audit(cli, tmp_path)["duplicates"]
    assert found["kinds"] == ["same_leaf"]
    assert {Path(photo["path"]).stem for photo in found["photos"]} == {"0", "again"}


def test_a_shared_watermark_is_no_copy(cli, tmp_path):
    for seed in range(8):
        image = scene(seed, (256, 256))
        ImageDraw.Draw(image).text((20, 200), "stock photo 2026", "white", font_size=28)
        save(image, tmp_path / "ab"[seed % 2] / f"{seed}.jpg")
    assert audit(cli, tmp_path)["duplicates"] == []


def test_a_telling_background_and_a_wrong_label_are_found(cli, colours, tmp_path):
    root = shutil.copytree(colours, tmp_path / "set")
    wrong = save(scene(500, tint=TINTS["red"]), root / "train" / "green" / "wrong.jpg")
    found = audit(cli, root)
    assert found["background_accuracy"] > 0.9
    assert found["chance_accuracy"] == pytest.approx(16 / 46)
    suspects = [(s["photo"]["path"], s["looks_like"]) for s in found["likely_wrong_labels"]]
    assert suspects == [(str(wrong), "red")]


def test_one_photo_is_enough(cli, tmp_path):
    save(scene(), tmp_path / "a" / "1.jpg")
    found = audit(cli, tmp_path)
    assert (found["n"], found["duplicates"], found["background_accuracy"]) == (1, [], None)


def test_split_moves_nothing_and_leaves_no_copy_across_splits(cli, planted, tmp_path):
    before = sorted(planted.rglob("*"))
    cli("split", planted, "--out", tmp_path / "split.csv")
    assert sorted(planted.rglob("*")) == before
    with (tmp_path / "split.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 37
    assert len({(row["label"], row["split"]) for row in rows}) == 6
    assert audit(cli, tmp_path / "split.csv")["duplicates_across_splits"] == 0
