import numpy as np
import pytest
import torch
from makers import TINTS, scene
from test_training import TINY

from leafscout.methods.registry import find_recipe
from leafscout.training.train import train, training_samples


def test_evidence_lies_where_the_class_is(colours, tmp_path):
    recipe = find_recipe("field", TINY["field"] | {"epochs": 3, "size": 128})
    run = train(recipe, training_samples([colours]), tmp_path)
    photo = scene(0, (128, 128), TINTS["red"])
    photo.paste(scene(1, (64, 128), TINTS["blue"]))
    outputs = run.network()(torch.tensor(np.stack([photo])))
    blue, _, red = (side.chunk(2, 1) for side in outputs["evidence"][0])
    assert blue[0].mean() > blue[1].mean()
    assert red[0].mean() < red[1].mean()


@pytest.mark.parametrize("rate", [0, 1e-4])
def test_the_backbones_learn_only_when_given_a_rate(colours, tmp_path, rate):
    recipe = find_recipe("field", TINY["field"] | {"epochs": 1, "backbone_learning_rate": rate})
    run = train(recipe, training_samples([colours]), tmp_path)
    torch.manual_seed(recipe.seed)
    before, after = recipe.build(run.task).state_dict(), run.network().state_dict()
    changed = [name for name in before if not torch.equal(before[name], after[name])]
    assert {part: any(part in name for name in changed) for part in ("convnet", "transformer")} == {
        "convnet": rate > 0,
        "transformer": rate > 0,
    }
