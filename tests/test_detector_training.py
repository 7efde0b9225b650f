import json
import shutil

import pytest
import torch
from leaf_makers import blob_dataset, blobs, coco
from makers import save
from power_cut import power_cut

import leafscout
from leafscout.diagnosis.finder import load_finder
from leafscout.training.detection.augment import move, splice
from leafscout.training.run import Run

SMALL = {"pretrained": "false", "size": 64, "batch_size": 10, "learning_rate": 0.01}
CORNERNET = SMALL | {"growth": 4, "width": 16, "views": 15, "least_zoom": 0.9, "most_zoom": 1.1}
FINDER = SMALL | {"backbone": "mobilenetv3_small_050", "width": 16, "views": 10, "close_ups": 4}


def flags(settings, **more):
    return [f"--set={name}={value}" for name, value in (settings | more).items()]


@pytest.fixture(scope="module")
def ovals(tmp_path_factory):
    return blob_dataset(tmp_path_factory.mktemp("data") / "ovals")


def test_cornernet_learns_exports_and_names_each_box(cli, ovals, tmp_path):
    run, model = tmp_path / "run", tmp_path / "run" / "model.onnx"
    cli("train", "densenet77-cornernet", ovals, "--out", run, "--epochs", 5, *flags(CORNERNET))
    page = tmp_path / "page.html"
    arguments = ["--split", "train", "--format", "json", "--report", page, "--robustness"]
    scores = json.loads(cli("evaluate", model, ovals, *arguments).stdout)
    assert (scores["n"], scores["boxes"], list(scores["by_class"])) == (20, 30, ["green", "red"])
    assert scores["map50"] > 0.85
    assert scores["mean_iou"] > 0.6
    assert page.read_text().count("data:image/jpeg") == 20
    assert "dim" in scores["robustness"]
    image, ((label, box),) = blobs(2)
    result = leafscout.load(model).diagnose(image.resize((960, 800), 0), leaves=True)
    assert result.candidates[0].label == result.leaves[0].label == label
    assert result.leaves[0].xyxy == pytest.approx([10 * edge for edge in box], abs=90)
    assert b"site-packages" not in model.read_bytes()


def test_a_finder_learns_boxes_and_outlines(cli, ovals, tmp_path):
    run, model = tmp_path / "run", tmp_path / "run" / "model.onnx"
    cli("train", "leaf-finder", ovals, "--out", run, "--epochs", 8, *flags(FINDER))
    assert json.loads(cli("evaluate", model, ovals, "--format", "json").stdout)["map50"] > 0.5
    image, ((_, box),) = blobs(100, (400, 400))
    outline = load_finder(model).outline(image, [edge / 400 for edge in box])
    oval = 0.785 * (box[2] - box[0]) * (box[3] - box[1]) / 400**2
    assert outline.area == pytest.approx(oval, rel=0.2)
    assert "--finder" in cli("diagnose", ovals, "--model", model, status=2).stderr


def test_a_stopped_detector_resumes_to_the_same_weights(cli, ovals, tmp_path, monkeypatch):
    monkeypatch.setattr("leafscout.training.export.export", lambda run, file: None)
    data = shutil.copytree(ovals, tmp_path / "data")
    start = ["train", "leaf-finder", data, "--epochs", 2, *flags(FINDER, views=1), "--out"]
    cli(*start, tmp_path / "whole")
    with power_cut():
        cli(*start, tmp_path / "cut")
    cli(*start, tmp_path / "cut", "--resume")
    whole, cut = (Run.open(tmp_path / name).network().state_dict() for name in ("whole", "cut"))
    torch.testing.assert_close(cut, whole, rtol=0, atol=0)
    content = json.loads((data / "train.json").read_text())
    content["annotations"][0]["bbox"][0] += 1
    (data / "train.json").write_text(json.dumps(content))
    assert "other photos" in cli(*start, tmp_path / "cut", "--resume", status=2).stderr


@pytest.mark.parametrize("seed", range(5))
def test_boxes_follow_their_pixels_through_each_variation(seed):
    torch.manual_seed(seed)
    images = torch.zeros(8, 3, 100, 100)
    images[:, :, 30:50, 25:70] = 1
    boxes = torch.tensor([[[0.25, 0.3, 0.7, 0.5]]] * 8)
    images, boxes = move(images, boxes, (0.6, 1.3), 100)
    images, boxes, labels = splice(images, boxes, torch.zeros(8, 1, dtype=torch.long), 0.5)
    for image, own, real in zip(images[:, 0] > 0.5, boxes, labels >= 0, strict=True):
        drawn = torch.zeros_like(image)
        for left, top, right, bottom in (own * 100).round().long():
            drawn[top:bottom, left:right] = True
        assert (drawn != image).sum() <= 0.1 * image.sum()
        assert real.any() or image.sum() < 700


def test_data_that_cannot_teach_a_detector_is_explained(cli, tmp_path):
    for split in ("train", "val"):
        image, boxes = blobs(len(split))
        save(image, tmp_path / "data" / f"{split}.png")
        content = coco({f"{split}.png": boxes}, image.size)
        (tmp_path / "data" / f"{split}.json").write_text(content)
    start = ["train", "leaf-finder", tmp_path / "data", "--out", tmp_path / "run"]
    assert "close_ups=0" in cli(*start, status=2).stderr
    assert "no teacher" in cli(*start, "--set", "teacher=run", status=2).stderr
    assert "size is wrong" in cli(*start, "--set", "size=100", status=2).stderr
    assert not (tmp_path / "run").exists()
