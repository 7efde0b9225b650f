import json

import numpy as np
import pytest
import torch
from leaf_makers import coco, fixed_finder
from makers import colour_model, save
from PIL import Image
from torchvision.ops import box_iou

from leafscout.datasets.annotations.boxed import Box
from leafscout.diagnosis.boxes import detections, overlap
from leafscout.diagnosis.network import Outputs
from leafscout.evaluation.detection import Boxes, match, score_boxes

LEFT, RIGHT = (0, 0, 0.4, 1), (0.6, 0, 1, 1)


def random_boxes(rng, count):
    starts = rng.uniform(0, 0.5, (count, 2))
    return np.hstack([starts, starts + rng.uniform(0.1, 0.5, (count, 2))])


def test_overlap_equals_torchvisions():
    first, second = (random_boxes(np.random.default_rng(seed), 30) for seed in (0, 1))
    expected = box_iou(torch.tensor(first), torch.tensor(second)).numpy()
    assert overlap(first, second) == pytest.approx(expected)


def test_neighbours_of_a_class_fade_or_join():
    boxes = np.float32([(0, 0, 1, 1), (0, 0, 1, 0.6), (0, 0, 1, 1)])
    guesses = {"box_scores": np.float32([0.9, 0.8, 0.7]), "box_labels": np.array([0, 0, 1])}
    outputs = Outputs(np.zeros(2), boxes=boxes, **guesses)
    soft = [one.score for one in detections(outputs, soft=True)]
    assert soft == pytest.approx([0.9, 0.7, 0.8 * np.exp(-0.36 / 0.5)])
    joined, other = detections(outputs, soft=False)
    assert (0.6 < joined.xyxy[3] < 1, other.label) == (True, 1)


def test_the_figures_match_a_case_worked_by_hand():
    guesses = [(Box("a", (0, 0, 0.4, 0.82)), 0.9), (Box("a", LEFT), 0.8), (Box("a", RIGHT), 0.2)]
    photos = [Boxes([Box("a", LEFT), Box("a", RIGHT)], guesses), Boxes([Box("b", LEFT)], [])]
    scores = score_boxes(photos, found_from=0.85)
    one = scores.by_class["a"]
    assert one.ap50 == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert (one.precision, one.recall, one.mean_iou) == pytest.approx((1, 0.5, 0.41))
    assert (scores.map50, scores.mean_iou) == pytest.approx((one.ap50 / 2, 0.82 / 3))


def test_no_guesses_score_nothing():
    assert score_boxes([Boxes([Box("a", LEFT)], [])], 0.3).map50 == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_interval_resamples_the_same_figure_as_cocos(seed):
    rng, photos = np.random.default_rng(seed), []
    for _ in range(20):
        truth = random_boxes(rng, rng.integers(4))
        guesses = np.vstack([truth + rng.normal(0, 0.02, truth.shape), random_boxes(rng, 3)])
        scored = [(Box("a", tuple(box)), rng.random()) for box in guesses.tolist()]
        photos.append(Boxes([Box("a", tuple(box)) for box in truth.tolist()], scored))
    scores = score_boxes(photos, 0.5)
    assert match(photos, "a").average_precision(np.ones(20, int)) == pytest.approx(scores.map50)
    assert scores.map50_interval[0] < scores.map50 < scores.map50_interval[1]


def test_a_classifier_is_scored_leaf_by_leaf(cli, tmp_path):
    image = Image.new("RGB", (200, 100), (30, 200, 30))
    image.paste((200, 30, 30), (100, 0, 200, 100))
    save(image, tmp_path / "data" / "a.png")
    boxes = [("green", (0, 0, 80, 100)), ("red", (120, 0, 200, 100))]
    (tmp_path / "data" / "test.json").write_text(coco({"a.png": boxes, "gone.png": []}, image.size))
    finder, model = fixed_finder(tmp_path / "f.onnx", [RIGHT]), colour_model(tmp_path / "m.onnx")
    start = ["evaluate", model, tmp_path / "data", "--finder", finder]
    result = cli(*start, "--format", "json", status=1)
    scores = json.loads(result.stdout)
    assert {name: one["ap50"] for name, one in scores["by_class"].items()} == {"green": 0, "red": 1}
    assert scores["leaf_ap50"] == pytest.approx(51 / 101)
    assert "gone.png" in result.stderr
    assert "mAP@0.5 " in cli(*start, status=1).stdout
