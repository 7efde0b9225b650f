"""How lab photos are made to teach what holds in a field."""

from collections import Counter

import numpy as np
import pytest
from makers import save
from PIL import Image, ImageDraw

from leafscout.datasets.sample import Sample
from leafscout.methods.recipe import Task
from leafscout.methods.registry import find_recipe
from leafscout.training.examples import epoch_examples, in_turn

TASK = Task(labels=("healthy", "late_blight"), tomato=True)


def photo(number, label, source, path=""):
    return Sample(str(path), label, source, digest=f"{number:016x}")


def test_a_lab_leaf_is_pasted_on_a_sound_plant_and_keeps_its_label(tmp_path):
    lab = Image.new("RGB", (256, 256), (130, 125, 140))
    ImageDraw.Draw(lab).ellipse((50, 50, 206, 206), (40, 170, 40))
    scene = save(Image.new("RGB", (300, 300), (170, 30, 30)), tmp_path / "scene.png")
    samples = [
        photo(1, "late_blight", "plantvillage", save(lab, tmp_path / "lab.png")),
        photo(2, "bean_healthy", "farm", scene),
        photo(3, "bean_rust", "farm"),
        photo(4, "healthy", "farm"),
    ]
    recipe = find_recipe("field", {"pasted": 1, "views": 8, "source_weights": {}})
    pasted = [e for e in epoch_examples(samples, recipe, TASK, 0) if e.view.kind == "pasted"]
    assert [(e.view.digest, e.allowed) for e in pasted] == [(samples[0].digest, (False, True))] * 8
    for example in pasted:
        red, green, _ = np.moveaxis(example.view.pixels(recipe.preprocessing).astype(int), 2, 0)
        leaf, behind = (green > red + 40).mean(), (red > green + 40).mean()
        assert 0.1 < leaf < 0.5
        assert leaf + behind > 0.95


def test_lab_leaves_take_even_turns_but_only_beside_field_leaves():
    recipe = find_recipe("field", {"views": 1})
    lab = [photo(number, "healthy", "plantvillage") for number in range(400)]
    alone = list(epoch_examples(lab, recipe, TASK, 0))
    assert in_turn(alone, 0.25, 0) == alone
    others = [photo(500, "healthy", "farm"), photo(501, "potato", "other-lab")]
    mixed = list(epoch_examples(lab + others, recipe, TASK, 0))
    epochs = [in_turn(mixed, 0.25, epoch) for epoch in range(4)]
    assert [len(epoch) for epoch in epochs] == pytest.approx([100] * 4, abs=30)
    seen = Counter(example for epoch in epochs for example in epoch)
    assert seen == {example: 1 if example in alone else 4 for example in mixed}
