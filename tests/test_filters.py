import subprocess
import sys
from itertools import product

import cv2
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from makers import scene
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.metrics import peak_signal_noise_ratio as psnr
from skimage.restoration import denoise_nl_means

from leafscout.filters.nonlocal_means import integral_nlm, plain_nlm
from leafscout.filters.segment import bilateral, cut_out_leaf, otsu_mask
from leafscout.filters.sift_grid import sift_grid
from leafscout.filters.steps import Bilateral
from leafscout.filters.stretch import stretch
from leafscout.filters.trimmed_bilateral import (
    edge_saving_index,
    equivalent_looks,
    trimmed_bilateral,
)

photos = arrays(np.uint8, st.tuples(st.integers(8, 14), st.integers(8, 14), st.just(3)))
RAMP = np.arange(256, dtype=np.uint8).reshape(16, 16, 1).repeat(3, 2)


def noisy(image, deviation):
    noise = np.random.default_rng(0).normal(0, deviation, image.shape)
    return (image + noise).round().clip(0, 255).astype(np.uint8)


def windows(plane, side):
    padded = np.pad(plane.astype(float), side // 2, "reflect")
    for y, x in np.ndindex(plane.shape):
        yield (y, x), padded[y : y + side, x : x + side]


def bilateral_mean(window, centre, sigma_space, sigma_range, kept):
    distance = np.hypot(*(np.indices(window.shape) - len(window) // 2))
    exponent = distance**2 / sigma_space**2 + (window - centre) ** 2 / sigma_range**2
    return np.average(window, weights=np.exp(-exponent / 2) * kept)


def test_stretch_follows_its_formula():
    assert np.array_equal(stretch(RAMP, (0, 255)), RAMP)
    curve = stretch(RAMP, (50, 200))[..., 0].ravel()
    assert curve[[0, 50, 110, 200, 255]].tolist() == [0, 0, 102, 255, 255]


@given(photos)
def test_stretch_is_monotone_between_each_channels_percentiles(photo):
    for before, after in zip(photo.reshape(-1, 3).T, stretch(photo).reshape(-1, 3).T, strict=True):
        low, high = np.percentile(before, (1, 99), method="inverted_cdf").astype(float)
        expected = (255 * (before - low) / (high - low)).clip(0, 255) if high > low else before
        assert after == pytest.approx(expected, abs=0.501)
        assert (np.diff(after[before.argsort()].astype(int)) >= 0).all()


@pytest.mark.parametrize(("patch", "search"), [(3, 5), (5, 7), (7, 3)])
def test_both_nonlocal_means_equal_a_pixel_by_pixel_one(patch, search):
    photo = noisy(np.asarray(scene(size=(11, 9))), 8)
    grey = (photo @ np.array([19595, 38470, 7471]) + 2**15) >> 16
    reach, expected = search // 2, np.empty(photo.shape)
    colours = np.pad(photo, ((reach, reach), (reach, reach), (0, 0)), "reflect")
    for (y, x), around in windows(grey, search + patch - 1):
        own, weights = around[reach:-reach, reach:-reach], np.zeros((search, search))
        for i, j in product(range(search), repeat=2):
            if (i, j) != (reach, reach):
                distance = np.mean((around[i : i + patch, j : j + patch] - own) ** 2)
                weights[i, j] = np.exp(-distance / 15**2)
        weights[reach, reach] = weights.max()
        nearby = colours[y : y + search, x : x + search]
        expected[y, x] = np.tensordot(weights, nearby, 2) / weights.sum()
    for means in (integral_nlm, plain_nlm):
        assert means(photo, patch, search, 15, float) == pytest.approx(expected, abs=1e-6)
    assert integral_nlm(photo, patch, search, 15) == pytest.approx(expected, abs=0.01)


def test_nonlocal_means_is_exact_where_its_integral_image_overflows():
    photo = np.random.default_rng(0).choice(np.uint8([0, 255]), (300, 300, 1)).repeat(3, 2)
    assert abs(integral_nlm(photo, 3, 3, 200) - plain_nlm(photo, 3, 3, 200)).max() < 1e-3


@given(photos)
def test_smoothing_stays_in_range_and_leaves_a_constant_alone(photo):
    flat = np.broadcast_to(photo[0, 0], photo.shape).copy()
    for smooth in (integral_nlm, trimmed_bilateral, Bilateral()):
        assert smooth(flat) == pytest.approx(flat, abs=1e-2)
        assert (
            photo.min() - 0.01 <= smooth(photo).min() <= smooth(photo).max() <= photo.max() + 0.01
        )


def test_nonlocal_means_keeps_a_pixel_whose_weights_all_underflow():
    photo = np.random.default_rng(0).integers(0, 256, (12, 12, 3), np.uint8)
    assert np.array_equal(integral_nlm(photo, h=0.1)[5:7, 5:7], photo[5:7, 5:7])


def test_nonlocal_means_removes_noise_about_as_well_as_scikit_images():
    clean = np.asarray(scene(size=(480, 480)).crop((0, 0, 96, 96)).convert("L"))
    spoiled = noisy(clean, 10)
    ours = integral_nlm(spoiled[..., None].repeat(3, 2))[..., 0]
    theirs = denoise_nl_means(spoiled, 5, 5, 10, preserve_range=True)
    before, after, peer = (
        psnr(clean * 1.0, x * 1.0, data_range=255) for x in (spoiled, ours, theirs)
    )
    assert after > before + 1
    assert after > peer - 1.5


@pytest.mark.parametrize("threshold", [None, 0, 0.5])
def test_the_trimmed_filter_equals_a_pixel_by_pixel_one(threshold):
    plane = noisy(np.asarray(scene(size=(18, 14)))[..., 1], 15)
    expected = np.empty(plane.shape)
    for at, window in windows(plane, 5):
        depth = np.exp(min((threshold or 0) * window.var() / plane.var(), 10))
        kept = (abs(window - window.mean()) <= depth * window.std()) | (threshold is None)
        centre = window[2, 2] if kept[2, 2] else window[kept].mean()
        expected[at] = bilateral_mean(window, centre, 2, 25, kept)
    assert trimmed_bilateral(plane[..., None], threshold)[..., 0] == pytest.approx(
        expected, abs=0.51
    )


@pytest.mark.parametrize(("share", "removed"), [(0.98, True), (1.02, False)])
def test_an_impulse_goes_exactly_when_the_depth_is_under_the_root_of_24(share, removed):
    plane = np.full((11, 11, 1), 100, np.uint8)
    plane[5, 5] = 250
    threshold = np.log(share * 24**0.5) * plane.var() / plane[3:8, 3:8].var()
    assert trimmed_bilateral(plane, threshold)[5, 5, 0] == (100 if removed else 250)


def test_the_trimmed_filter_calms_speckle_and_keeps_an_edge():
    step = np.where(np.arange(64) < 32, 60, 200).astype(np.uint8)[None, :, None].repeat(64, 0)
    speckled = (step * np.random.default_rng(0).gamma(100, 0.01, step.shape)).clip(0, 255)
    speckled = speckled.astype(np.uint8)
    looks = [equivalent_looks(x[:, :28]) for x in (speckled, trimmed_bilateral(speckled))]
    assert looks[0] == pytest.approx(100, rel=0.15)
    assert looks[1] > 5 * looks[0]
    assert edge_saving_index(step, trimmed_bilateral(step)) == 1
    assert edge_saving_index(step, step // 2) == 0.5


def test_the_bilateral_filter_equals_a_pixel_by_pixel_one_and_tends_to_a_blur():
    photo = noisy(np.asarray(scene(size=(20, 16))), 15)
    distance = np.hypot(*(np.indices((9, 9)) - 4))
    plane, round_window = photo[..., 1], distance <= 4
    expected = [bilateral_mean(w, w[4, 4], 3, 30, round_window) for _, w in windows(plane, 9)]
    assert bilateral(photo, 9, 3, 30)[..., 1].ravel() == pytest.approx(np.array(expected), abs=1)
    kernel = np.exp(-(distance**2) / 18) * round_window
    blurred = ndimage.convolve(plane * 1.0, kernel / kernel.sum(), mode="mirror")
    assert bilateral(photo, 9, 3, 1e6)[..., 1] == pytest.approx(blurred, abs=1)


@pytest.mark.parametrize("seed", range(4))
def test_otsu_agrees_with_scikit_image_and_leaves_the_least_variance_within(seed):
    grey = noisy(np.asarray(scene(seed, (48, 40)).convert("L")), 5)
    assert np.array_equal(otsu_mask(grey), grey > threshold_otsu(grey))

    def within(mask):
        share, above, below = mask.mean(), grey[mask], grey[~mask]
        inside = share * above.var() + (1 - share) * below.var()
        between = share * (1 - share) * (above.mean() - below.mean()) ** 2
        assert inside + between == pytest.approx(grey.var())
        return inside

    assert within(otsu_mask(grey)) == min(within(grey > t) for t in range(grey.min(), grey.max()))


@pytest.mark.parametrize("channel", ["yellowness", "saturation"])
def test_a_leaf_is_cut_out_with_its_pale_lesion_unless_it_is_tiny(channel):
    photo = np.full((40, 40, 3), 150, np.uint8)
    photo[:3, :3] = (40, 160, 40)
    assert np.array_equal(cut_out_leaf(photo, channel), photo)
    photo[:30, :30] = (40, 160, 40)
    photo[10:15, 10:15] = 220
    leaf = cut_out_leaf(photo, channel)
    assert np.array_equal(leaf[:30, :30], photo[:30, :30])
    assert not leaf[30:].any() and not leaf[:, 30:].any()


def test_a_dull_leaf_is_cut_out_of_a_vivid_card():
    photo = np.full((40, 40, 3), (90, 100, 170), np.uint8)
    photo[5:20, 5:35], photo[20:35, 5:35] = (100, 125, 95), (130, 90, 40)
    expected = np.zeros_like(photo)
    expected[5:35, 5:35] = photo[5:35, 5:35]
    assert np.array_equal(cut_out_leaf(photo, "yellowness"), expected)


def test_the_sift_grid_holds_each_cells_mean_descriptor_and_the_small_photo():
    photo = np.asarray(scene(size=(256, 256)))
    grid = sift_grid(photo)
    assert grid.shape == (32, 32, 155)
    colour = torch.pixel_shuffle(torch.tensor(grid[..., 128:]).permute(2, 0, 1), 3)
    small = cv2.resize(photo, (96, 96), interpolation=cv2.INTER_AREA)
    assert np.array_equal(colour.permute(1, 2, 0), small)
    found = cv2.SIFT.create(500).detectAndCompute(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), None)
    cells = {}
    for keypoint, descriptor in zip(*found, strict=True):
        at = int(keypoint.pt[1] // 8), int(keypoint.pt[0] // 8)
        cells.setdefault(at, []).append(descriptor / np.linalg.norm(descriptor))
    assert grid[..., :128].any(2).sum() == len(cells) > 50
    for at, descriptors in cells.items():
        assert grid[at][:128] / 512 == pytest.approx(np.mean(descriptors, 0), abs=0.002)
    assert not sift_grid(np.full_like(photo, 90))[..., :128].any()


def test_the_shipped_ldamnet_needs_neither_opencv_nor_torch():
    program = """
import sys
sys.modules |= dict.fromkeys(["cv2", "scipy", "sklearn", "torch"])
import leafscout, PIL.Image
print(len(leafscout.load("ldamnet").diagnose(PIL.Image.effect_noise((300, 300), 60)).candidates))
"""
    assert int(subprocess.check_output([sys.executable, "-c", program])) >= 3
