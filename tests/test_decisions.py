import itertools

import numpy as np
import pytest
from makers import encoded, fixed_model, save, scene
from PIL import Image, ImageEnhance, ImageFilter

import leafscout
from leafscout.advice.advise import advise
from leafscout.advice.facts import conditions, phrases

SURE = {"healthy": 0.02, "early_blight": 0.95, "late_blight": 0.02, "leaf_mold": 0.01}
TORN = {"healthy": 0.02, "early_blight": 0.4, "septoria_leaf_spot": 0.55, "late_blight": 0.03}


@pytest.fixture
def model(tmp_path):
    return lambda *a, **k: leafscout.load(fixed_model(tmp_path / "model.onnx", *a, **k))


def test_a_sure_answer_has_label_confidence_and_advice(model):
    result = model(SURE).diagnose(scene())
    assert (result.status, result.label, result.confidence) == ("diagnosed", "early_blight", 0.95)
    assert [candidate.probability for candidate in result.candidates] == [0.95, 0.02, 0.02, 0.01]
    assert result.advice.now
    assert result.advice.sources
    assert result.advice.conditions[0].look_alikes
    assert result.advice.warning is None


def test_an_unsure_answer_lists_what_is_in_play_with_shared_advice(model):
    result = model(TORN).diagnose(scene())
    assert (result.status, result.label, result.confidence) == ("unsure", None, None)
    assert result.in_play == ("septoria_leaf_spot", "early_blight")
    each = [set(advise((x,), sure=True, late_blight_possible=False).now) for x in result.in_play]
    assert each[0] & each[1] & set(result.advice.now)
    assert not (each[0] ^ each[1]) & set(result.advice.now)


def test_a_small_chance_of_late_blight_is_a_warning(model):
    result = model({"healthy": 0.01, "early_blight": 0.9, "late_blight": 0.09}).diagnose(scene())
    assert result.label == "early_blight"
    assert "Late blight" in result.advice.warning
    assert result.advice.urgency == "today"


def test_the_temperature_is_applied(model):
    roots = np.sqrt(list(SURE.values()))
    best = model(SURE, temperature=2).diagnose(scene()).candidates[0]
    assert best.probability == pytest.approx(roots.max() / roots.sum(), abs=1e-4)


@pytest.mark.parametrize(
    ("subject", "status", "hint"),
    [
        ((0.1, 0.8, 0.05, 0.05), "not_tomato_leaf", "another kind of plant"),
        ((0.1, 0.05, 0.8, 0.05), "not_tomato_leaf", "No leaf"),
        ((0.5, 0.4, 0.05, 0.05), "unsure", "may be another"),
        ((0.1, 0.05, 0.05, 0.8), "unsure", "too far"),
    ],
)
def test_the_subject_overrules_a_sure_label(model, subject, status, hint):
    result = model(SURE, subject).diagnose(scene())
    assert (result.status, result.label) == (status, None)
    assert hint in result.retake
    assert len(result.candidates) >= 3


def test_a_hint_of_distance_withholds_a_diagnosis_but_not_a_refusal(model):
    assert "too far" in model(SURE, far_above=0.005).diagnose(scene()).retake
    dog = model(SURE, (0.01, 0.01, 0.97, 0.01), far_above=0.005).diagnose(scene())
    assert dog.status == "not_tomato_leaf"


@pytest.mark.parametrize(
    ("photo", "status", "hint"),
    [
        (Image.new("RGB", (300, 200)), "not_tomato_leaf", "blank"),
        (Image.new("RGB", (300, 200), "green"), "not_tomato_leaf", "blank"),
        (ImageEnhance.Brightness(scene()).enhance(0.15), "unsure", "dark"),
        (scene(size=(900, 600)).filter(ImageFilter.GaussianBlur(15)), "unsure", "blurred"),
        (scene(size=(40, 30)), "unsure", "too few pixels"),
    ],
)
def test_a_bad_photo_overrules_a_sure_label(model, photo, status, hint):
    result = model(SURE).diagnose(photo)
    assert (result.status, result.advice) == (status, None)
    assert hint in result.retake


def test_another_crops_model_gives_no_tomato_advice(model):
    result = model(SURE, tomato=False).diagnose(scene())
    assert (result.label, result.advice) == ("early_blight", None)


def test_a_path_bytes_an_image_and_an_array_agree(tmp_path):
    image = scene()
    path = save(image, tmp_path / "leaf.png")
    photos = (path, str(path), encoded(image, "PNG"), image, np.asarray(image))
    assert len({leafscout.diagnose(photo).candidates for photo in photos}) == 1


def test_a_model_from_a_newer_release_is_refused(model):
    with pytest.raises(leafscout.LeafscoutError, match="newer leafscout"):
        model(SURE, version=99)


def test_no_unsure_advice_names_a_treatment():
    treatments = set(phrases().treatments.values())
    for pair in itertools.combinations(conditions(), 2):
        advice = advise(pair, sure=False, late_blight_possible=False)
        assert advice.now
        assert not treatments & set(advice.now)


def test_every_treatment_comes_with_the_label_caution():
    for label, condition in conditions().items():
        now = advise((label,), sure=True, late_blight_possible=False).now
        treated = bool(phrases().treatments.keys() & set(condition.now))
        assert (phrases().notes["treatment"] in now) == treated
