import numpy as np
import pytest
import torch
import torchvision
from hypothesis import given
from hypothesis import strategies as st

from leafscout.diagnosis.boxes import detections, overlap
from leafscout.diagnosis.network import Outputs
from leafscout.methods.cornernet.backbones import densenet77
from leafscout.methods.cornernet.corners import CornerMaps, corner_targets, decode, gaussian_radius
from leafscout.methods.cornernet.losses import focal_loss, pull_loss, push_loss
from leafscout.methods.cornernet.pooling import running_max
from leafscout.methods.recipe import Task
from leafscout.methods.registry import find_recipe

TEN = Task(labels=tuple("abcdefghij"), tomato=False)


def count(module):
    return sum(weights.numel() for weights in module.parameters())


def build(name="densenet77-cornernet", **settings):
    return find_recipe(name, {"pretrained": False} | settings).build(TEN)


def test_the_parts_have_the_sizes_that_their_layout_gives():
    network = build()
    assert count(network.backbone.features) == 3_290_816
    assert [count(branch) for branch in network.branches] == [1_051_917] * 2
    assert count(network) == 5_788_634
    assert count(build("densenet77")) == 3_295_946


def test_the_backbone_equals_torchvisions_densenet():
    ours = densenet77(32, 10, pretrained=False).eval()
    theirs = torchvision.models.DenseNet(32, (6, 12, 12, 6), 64, num_classes=10).eval()
    theirs.load_state_dict(ours.state_dict())
    photo = torch.rand(1, 3, 64, 64)
    torch.testing.assert_close(ours(photo), theirs(photo))


@given(st.lists(st.integers(-9, 9), min_size=1, max_size=20), st.booleans(), st.booleans())
def test_pooling_equals_a_plain_loop(row, from_end, learning):
    expected = [max(row[at:] if from_end else row[: at + 1]) for at in range(len(row))]
    values = torch.tensor([row], dtype=torch.float, requires_grad=learning)
    pooled = running_max(values, 1, from_end=from_end)
    assert pooled.tolist() == [expected]
    assert running_max(pooled.T, 0, from_end=from_end).T.tolist() == [expected]


def test_pooling_has_the_right_gradient():
    values = torch.randperm(24).view(4, 6).double().requires_grad_()
    assert torch.autograd.gradcheck(lambda v: running_max(v, 1, from_end=True), values)


def test_the_radius_is_the_largest_that_keeps_the_overlap():
    assert gaussian_radius(torch.tensor(20.0), torch.tensor(20.0)) == 4
    for width, height in np.random.default_rng(0).uniform(3, 60, (30, 2)):
        radius = float(gaussian_radius(torch.tensor(width), torch.tensor(height)))
        box = np.array([[0, 0, width, height]])
        strays = np.array([(1, 1, 1, 1), (1, 1, -1, -1), (-1, -1, 1, 1)])
        assert overlap(box, box + radius * strays).min() >= 0.3
        further = box + (radius + 1) * strays
        assert overlap(box, further).min() < 0.3 or (further[:, 2:] <= further[:, :2]).any()


@pytest.mark.parametrize("seed", range(10))
def test_decoding_perfect_targets_returns_the_boxes(seed):
    rng, side, labels = np.random.default_rng(seed), 64, torch.tensor([[0, 2, 2, 2, 1, -1]])
    # No two corners share a cell, which has one tag and one offset.
    cells = np.stack([rng.permutation(32)[:6] + 32 * end for end in (0, 0, 1, 1)], 1)
    boxes = torch.tensor((cells + rng.random((6, 4))) / side).float()[None]
    boxes[0, 0] = torch.tensor([0, 0, 1, 1]) if seed == 0 else boxes[0, 0]
    maps = []
    for target in corner_targets(boxes, labels, 3, side):
        tags, offsets = torch.full((1, 1, side**2), -9.0), torch.zeros(1, 2, side**2)
        tags[0, 0, target.cells[0]] = torch.arange(6.0)
        offsets[0, :, target.cells[0]] = target.offsets[0].T
        heat = target.heat.logit(1e-6)
        maps.append(CornerMaps(heat, *(m.unflatten(2, (side, side)) for m in (tags, offsets))))
    outputs = Outputs(**{name: value[0].numpy() for name, value in decode(*maps, 0.5).items()})
    found = sorted((d.label, *d.xyxy) for d in detections(outputs, soft=True) if d.score > 0.05)
    real = zip(labels[0, :5].tolist(), boxes[0, :5].tolist(), strict=True)
    expected = sorted((label, *box) for label, box in real)
    assert np.array(found) == pytest.approx(np.array(expected), abs=1e-4 / 256)


def test_the_losses_match_figures_worked_by_hand():
    both, one = torch.tensor([[True, True]]), torch.tensor([[True, False]])
    first, second = torch.tensor([[0.0, 0.5]]), torch.tensor([[0.2, 0.5]])
    assert pull_loss(first, second, both) == pytest.approx(0.01)
    assert push_loss(first, second, both) == pytest.approx(0.6)
    assert push_loss(first, second, one) == push_loss(4 * first, 4 * second, both) == 0
    expected = np.log(2) * (0.25 + 0.5**4 * 0.25 + 0.25)
    assert focal_loss(torch.zeros(3), torch.tensor([1, 0.5, 0]), one) == pytest.approx(expected)


@pytest.mark.parametrize(
    "settings",
    [{}, {"backbone": "hourglass", "context": True}, {"corner_pooling": False, "frozen_blocks": 2}],
)
def test_each_variant_has_a_gradient_even_with_no_boxes(settings):
    network = build(growth=4, width=8, **settings)
    batch = {"pixels": torch.rand(2, 64, 64, 3) * 255, "boxes": torch.zeros(2, 1, 4)}
    network.loss(network.encode(batch | {"labels": torch.full((2, 1), -1)})).backward()
    learning = [weights for weights in network.parameters() if weights.requires_grad]
    assert all(weights.grad.isfinite().all() for weights in learning)
    assert learning[0].grad.any()
    assert (next(network.parameters()).grad is None) == ("frozen_blocks" in settings)
