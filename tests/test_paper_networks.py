"""The four papers' networks, against their published sizes and the properties of their parts."""

from itertools import islice, product

import numpy as np
import pytest
import torch
import torchvision
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.testing import assert_close

from leafscout.ablation.measure import count_macs
from leafscout.methods.adclr.capsules import Capsules, route
from leafscout.methods.adclr.cgan import Generator, missing_labels, train_generator
from leafscout.methods.attention import CoordinateAttention
from leafscout.methods.ca_cssae.coati import coati_search, select_channels
from leafscout.methods.ca_cssae.layers import CrossAttention, sparsity_cost
from leafscout.methods.dccam_mrnet.blocks import Block
from leafscout.methods.ldamnet.blocks import CoordinateSpaceAttention, HybridChannelAttention
from leafscout.methods.ldamnet.losses import gce, rce
from leafscout.methods.ldamnet.mirror import add_mirrored
from leafscout.methods.recipe import Task
from leafscout.methods.registry import find_recipe
from leafscout.methods.variation import Variation
from leafscout.training.held import flip_labels

RESNEXT = {"dilation": 1, "attention": "none", "residual": "plain"}


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def build(name, classes=10, **settings):
    task = Task(labels=tuple("abcdefghij"[:classes]), tomato=False)
    return find_recipe(name, settings).build(task)


def size(module):
    return sum(weights.numel() for weights in module.parameters())


def random_pixels(count, side):
    return torch.randint(256, (count, side, side, 3), dtype=torch.uint8)


@pytest.mark.parametrize(
    ("name", "classes", "settings", "parameters"),
    [
        ("ldamnet", 10, {}, 910_024),
        ("dccam-mrnet", 6, RESNEXT, 22_992_198),
        ("dccam-mrnet", 10, {"attention": "none"}, 23_000_394),
        ("dccam-mrnet", 6, {}, 22_992_198 + 944_048),
        ("dccam-mrnet", 10, {}, 23_944_442),
        ("dccam-mrnet", 10, {"residual": "multistep"}, 23_944_442 + 12),
        ("ca-cssae", 10, {}, 675_394),
        ("adclr", 10, {}, 439_434),
        ("adclr", 10, {"dilation": 1}, 439_434),
    ],
)
def test_parameter_counts(name, classes, settings, parameters):
    with torch.device("meta"):
        assert build(name, classes, **settings).count_parameters() == parameters


def test_sizes_of_the_parts():
    assert size(build("ca-cssae")) == 961_418
    adclr = build("adclr")
    assert (size(adclr.stages), size(adclr) - size(adclr.head)) == (187_200, 433_024)
    for stage, width, k in zip(
        build("ldamnet").stages, (32, 64, 128, 256), (3, 5, 5, 5), strict=True
    ):
        assert size(stage[-1]) == 6 * width**2 + 19 * width + k + 11
    ib, cib, dac = (size(build("ldamnet", block=block)) for block in ("ib", "cib", "dac"))
    assert ib > cib > dac


def test_ldamnet_has_the_published_multiply_adds():
    prepare = find_recipe("ldamnet").preprocessing
    assert count_macs(build("ldamnet", attention="none"), prepare) == 141_837_568
    assert round(count_macs(build("ldamnet"), prepare) / 1e6, 2) == 142.04


def test_hca_and_csa_keep_the_shape_and_only_ever_damp():
    x, hca = 3 * torch.randn(2, 96, 5, 9), HybridChannelAttention(96, "group")
    nn.init.normal_(hca.norm.weight)
    assert hca.shares().sum().item() == pytest.approx(1) and hca.shares().min() >= 0
    for gate, least in ((hca, 0), (CoordinateSpaceAttention("group"), 0.2499)):
        ratio = gate(x) / x
        assert ratio.shape == x.shape and least < ratio.min() < ratio.max() < 1


@pytest.mark.parametrize(("norm", "alone"), [("group", True), ("batch", False)])
def test_with_group_norm_a_photo_does_not_feel_its_batch_in_training(norm, alone):
    network, pixels = build("ldamnet", norm=norm).train(), random_pixels(4, 64)
    together, apart = network(pixels)["logits"][:2], network(pixels[:2])["logits"]
    assert torch.allclose(together, apart, atol=1e-4) == alone


def test_the_losses_have_their_stated_values():
    p = torch.tensor([0.1, 0.5, 0.9, 2 / 3])
    assert rce(p.log()).tolist() == pytest.approx([1.5197, 0.6238, 0.1201, np.log(1.5)], abs=1e-4)
    assert_close(gce(p.log(), 0.7), (1 - p**0.7) / 0.7)
    logits, labels = torch.randn(8, 10), torch.randint(10, (8,))
    batch = {"allowed": nn.functional.one_hot(labels, 10).bool()}
    expected = nn.functional.cross_entropy(logits, labels)
    for settings, same in (
        ({"rce_alpha": 0, "rce_beta": 1}, True),
        ({"loss": "ce"}, True),
        ({}, False),
    ):
        loss = build("ldamnet", **settings).label_loss({"logits": logits}, batch)
        assert torch.isclose(loss, expected) == same


@pytest.mark.parametrize("share", [0, 0.2, 0.4])
def test_under_flipped_labels_the_robust_losses_stay_surer_of_the_truth(share):
    """Where photos look alike, cross-entropy's best answer is the noisy labels' own frequency."""
    labels = flip_labels(torch.zeros(1000, dtype=torch.long), share, 5, seed=0)
    assert (labels != 0).sum() == 1000 * share
    belief = {}
    for name, loss in {"ce": torch.neg, "rce": rce, "gce": gce}.items():
        optimizer = torch.optim.Adam([logits := torch.zeros(5, requires_grad=True)], 0.1)
        for _ in range(200):
            optimizer.zero_grad()
            loss(logits.log_softmax(0)[labels]).mean().backward()
            optimizer.step()
        belief[name] = logits.softmax(0)[0].item()
    assert belief["ce"] == pytest.approx(1 - share, abs=0.01)
    assert (
        belief["gce"] > belief["rce"] > belief["ce"] + 0.01
        if share
        else min(belief.values()) > 0.99
    )


@given(st.lists(st.integers(1, 12), min_size=2, max_size=4))
def test_mirroring_fills_classes_with_distinct_mirror_images(counts):
    labels = torch.repeat_interleave(torch.tensor(counts))
    pixels = torch.arange(len(labels) * 12).view(-1, 2, 2, 3)
    filled = add_mirrored({"pixels": pixels, "label": labels})
    assert filled["label"].bincount().tolist() == [min(max(counts), 4 * n) for n in counts]
    assert len(filled["pixels"].unique(dim=0)) == len(filled["label"])
    assert torch.equal(labels[filled["pixels"].amin((1, 2, 3)) // 12], filled["label"])


@pytest.mark.parametrize("settings", [RESNEXT, RESNEXT | {"residual": "mixed", "mix": 1}])
def test_with_its_parts_off_dccam_is_torchvisions_resnext(settings):
    theirs, ours = (
        torchvision.models.resnext50_32x4d(num_classes=10),
        build("dccam-mrnet", **settings),
    )
    ours.copy_resnext(theirs)
    ours.head.load_state_dict(theirs.fc.state_dict())
    inputs = torch.randn(2, 3, 64, 64)
    with torch.no_grad():
        assert_close(
            ours.eval().classify(inputs)["logits"], theirs.eval()(inputs), rtol=1e-3, atol=1e-3
        )


@pytest.mark.parametrize(("before", "stride"), [(64, 1), (32, 2)])
def test_mixed_residuals_follow_their_formulas(before, stride):
    recipe = find_recipe("dccam-mrnet", {"mix": 0.3})
    block = Block(recipe, before, 32, stride, mixing=True).eval()
    x, past = torch.randn(2, 2, before, 8, 8)
    y, branch = block((x, past))
    assert_close(y, (block.downsample(x + 0.7 * past) + 0.3 * branch).relu())
    opening = Block(recipe, 32, 32, stride, mixing=False).eval()
    y, branch = opening((x[:, :32], past))
    assert_close(y, (opening.downsample(x[:, :32]) + branch).relu())


def test_the_dilated_stem_spans_13_pixels():
    image = torch.zeros(1, 3, 224, 224, requires_grad=True)
    maps = build("dccam-mrnet", slim=True).conv1(image)
    maps[0, 0, 50, 50].backward()
    seen = image.grad[0, 0].nonzero()
    assert maps.shape[2:] == (112, 112)
    assert (seen.amax(0) - seen.amin(0) + 1).tolist() == [13, 13]


def test_coordinate_attention_with_zeroed_gates_gives_a_quarter():
    attention, x = CoordinateAttention(32), torch.randn(2, 32, 5, 9)
    assert attention(x).shape == x.shape and not torch.allclose(attention(x), x / 4)
    for gate in (attention.rows, attention.columns):
        nn.init.zeros_(gate.weight)
    assert_close(attention(x), x / 4)


def test_the_coatis_solve_a_sphere_on_budget_and_never_lose_ground():
    calls = []

    def sphere(point):
        calls.append(point)
        return float(point @ point)

    search = coati_search(sphere, 10, 30, np.random.default_rng(0), (-100, 100))
    values = [value for _, value in islice(search, 100)]
    assert values == sorted(values, reverse=True) and values[-1] < 1e-8
    assert len(calls) == 30 + 2.5 * 30 * 100


def test_the_coatis_find_planted_channels():
    rng = np.random.default_rng(0)
    features, planted = rng.normal(size=(1500, 2, 24)), [3, 11, 20]
    labels = features[:, 0, planted].argmax(1)
    chosen = select_channels(features, labels, agents=20, iterations=30, seed=0)
    assert chosen[planted].all() and chosen.sum() < 16


def test_cross_attention_ignores_token_order_and_heeds_the_other_stream():
    attention, tokens, query = CrossAttention(32, 4), torch.randn(2, 9, 32), torch.randn(2, 32)
    assert_close(attention.weights(tokens, query).sum(1), torch.ones(2, 4))
    assert_close(attention(tokens[:, torch.randperm(9)], query), attention(tokens, query))
    assert not torch.allclose(attention(tokens, -query), attention(tokens, query), atol=1e-3)


def test_sparsity_costs_nothing_at_its_target():
    assert sparsity_cost(torch.full((7,), 0.05)).item() == pytest.approx(0, abs=1e-6)
    wanted, found = (torch.distributions.Bernoulli(p) for p in (0.05, torch.tensor([0.01, 0.6])))
    assert_close(sparsity_cost(found.probs), torch.distributions.kl_divergence(wanted, found).sum())


def test_a_photo_with_no_keypoints_gets_finite_logits():
    grid = torch.tensor(find_recipe("ca-cssae").preprocessing.blank())[None]
    assert build("ca-cssae").eval()(grid)["logits"].isfinite().all()


def test_turning_a_sift_grid_turns_its_cells_and_its_small_photo_alike():
    quarter = Variation(torch.tensor([[[0.0, -1, 0], [1, 0, 0]]]), torch.ones(1, 1, 1, 1))
    grid = torch.randint(256, (1, 4, 4, 155), dtype=torch.uint8)
    before, after = (
        g.permute(0, 3, 1, 2).float() for g in (grid, build("ca-cssae").vary(grid, quarter))
    )
    assert_close(after[:, :128], before[:, :128].rot90(1, (2, 3)))
    was, now = (torch.pixel_shuffle(g[:, 128:], 3) for g in (before, after))
    assert_close(now, was.rot90(1, (2, 3)), rtol=0, atol=0.01)


@pytest.mark.parametrize(("dilation", "span"), [(1, 190), (2, 316)])
def test_dilation_widens_adclrs_receptive_field(dilation, span):
    stages = build("adclr", dilation=dilation).stages.eval()
    for stage in stages:  # So that every pixel in reach gets a gradient.
        stage[1], stage[3] = nn.Identity(), nn.AvgPool2d(2)
    strip = torch.zeros(1, 3, 64, 512, requires_grad=True)
    stages(strip)[0, 0, 0, 4].backward()
    seen = strip.grad.abs().sum((0, 1, 2)).nonzero()
    assert seen.max() - seen.min() + 1 == span


def test_routing_shares_out_each_input_in_any_order():
    votes = 5 * torch.randn(2, 16, 10, 8)
    targets, couplings = route(votes)
    assert_close(couplings.sum(2), torch.ones(2, 16))
    assert couplings.std() > 0.01 and targets.norm(dim=2).max() < 1
    assert_close(route(votes[:, torch.randperm(16)])[0], targets, rtol=0, atol=1e-4)
    route(silent := torch.zeros(1, 16, 10, 8, requires_grad=True))[0].sum().backward()
    assert silent.grad.isfinite().all()


def test_attention_over_levels_is_a_weighted_mean():
    capsules, vectors = Capsules(6, 10, 8, routing=True, attention=True), torch.randn(2, 6, 16, 8)
    assert_close(capsules(vectors), capsules.levels(vectors).mean(1))
    nn.init.normal_(capsules.query, std=5)
    assert not torch.allclose(capsules(vectors), capsules.levels(vectors).mean(1), atol=1e-3)
    capsules.vote.data[:], vectors[:] = capsules.vote.data[0].clone(), vectors[:, :1].clone()
    assert_close(capsules(vectors), capsules.levels(vectors)[:, 0])


@pytest.mark.parametrize(("features", "classes"), [*product(("capsules", "pixels"), (2, 3))])
def test_the_head_becomes_scikit_learns_regression_and_the_rest_stays(features, classes):
    network = build("adclr", classes, size=64, features=features).eval()
    batch = network.encode({"pixels": random_pixels(12, 64), "label": torch.arange(12) % classes})
    before = {name: value.clone() for name, value in network.state_dict().items()}
    network.finish([batch])
    with torch.no_grad():
        table, unseen = network.features(batch["inputs"]), network.encoder(random_pixels(5, 64))
        expected = (
            LogisticRegression().fit(table, batch["label"]).predict_proba(network.features(unseen))
        )
        assert network.classify(unseen)["logits"].softmax(1).numpy() == pytest.approx(
            expected, abs=1e-3
        )
    changed = {
        name for name, now in network.state_dict().items() if not torch.equal(now, before[name])
    }
    assert changed == {"head.weight", "head.bias"}


def test_the_gan_follows_its_label():
    labels = torch.arange(3)
    pixels = (40 + 160 * torch.eye(3)[labels]).byte()[:, None, None].expand(-1, 64, 64, -1)
    train_generator(generator := Generator(3, width=16), pixels, labels, epochs=120)
    made = generator.photos(labels, 32)
    assert made.shape == (3, 32, 32, 3)
    assert torch.equal(made.float().mean((1, 2)).argmax(1), labels)


def test_small_classes_rise_towards_the_median_and_at_most_double():
    labels = torch.repeat_interleave(torch.tensor([2, 8, 10, 30, 40]))
    assert missing_labels(labels).bincount().tolist() == [2, 2]
