import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from leaf_makers import fixed_finder, with_outputs
from makers import encoded, fixed_model, linear_model, save, scene
from PIL import Image

import leafscout
from leafscout.diagnosis.severity import horsfall_barratt

LEFT, RIGHT = (0.05, 0.1, 0.45, 0.9), (0.55, 0.1, 0.95, 0.9)
LABELS = ("early_blight", "healthy", "late_blight")
EARLY, HEALTHY, LATE = (170, 40, 40), (40, 170, 40), (40, 40, 170)
# A leaf of 100 cells, with 10 of lesion on it and 5 beside it.
MASKS = np.zeros((2, 20, 20))
MASKS[0, 5:15, 5:15] = MASKS[1, 5, :15] = 1


def halves(left, right, size=(400, 200), share=0.5):
    image = scene(0, size, right)
    image.paste(scene(1, size, left).crop((0, 0, round(size[0] * share), size[1])))
    return image


@pytest.fixture
def files(tmp_path):
    """The model names each photo by its strongest channel, and the finder sees two leaves."""
    outputs = {"logits": (np.eye(3) / 20, np.zeros(3))}
    model = linear_model(tmp_path / "model.onnx", LABELS, outputs, diagnose_from=0.7)
    return model, fixed_finder(tmp_path / "finder.onnx", [LEFT, RIGHT], MASKS)


@pytest.fixture
def model(files):
    return leafscout.load(*files)


@pytest.fixture
def diagnose(cli, files, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = ["--model", files[0], "--finder", files[1]]
    return lambda *arguments, **expected: cli("diagnose", *arguments, *options, **expected)


def test_each_leaf_gets_its_own_disease_and_severity(model):
    result = model.diagnose(halves(EARLY, LATE), leaves=True)
    assert [(leaf.label, leaf.severity, leaf.severity_class) for leaf in result.leaves] == [
        ("early_blight", 10, 4),
        ("late_blight", 10, 4),
    ]
    assert (result.diseases, result.severity) == (("early_blight", "late_blight"), 10)
    assert result.advice.urgency == "today"
    assert leafscout.Diagnosis.model_validate_json(result.model_dump_json()) == result
    plain = model.diagnose(halves(EARLY, LATE))
    assert (plain.leaves, plain.severity, plain.candidates) == ((), None, result.candidates)


def test_boxes_are_in_pixels_of_the_upright_full_size_photo(model):
    (exif := Image.Exif())[0x112] = 6
    photo = halves(EARLY, LATE).resize((9000, 4500), 0).transpose(Image.Transpose.ROTATE_90)
    first, second = model.diagnose(encoded(photo, exif=exif), leaves=True).leaves
    assert (first.label, second.label) == ("early_blight", "late_blight")
    assert first.xyxy == pytest.approx((450, 450, 4050, 4050))


def test_one_sick_leaf_withholds_the_all_clear(files, tmp_path):
    model = leafscout.load(files[0], fixed_finder(tmp_path / "f.onnx", [(0, 0, 0.2, 1), RIGHT]))
    photo = halves(EARLY, HEALTHY, share=0.23)
    assert model.diagnose(photo).label == "healthy"
    result = model.diagnose(photo, leaves=True)
    assert (result.status, result.diseases) == ("unsure", ("early_blight",))
    assert [condition.label for condition in result.advice.conditions] == ["early_blight"]


@pytest.mark.parametrize(
    ("label", "masks", "box"),
    [
        ("mosaic_virus", MASKS, LEFT),
        ("yellow_leaf_curl_virus", MASKS, LEFT),
        ("early_blight", np.full((2, 20, 20), 0.6), LEFT),
        ("early_blight", np.zeros((2, 20, 20)), LEFT),
        ("early_blight", None, LEFT),
        ("early_blight", MASKS, (0.5, 0.5, 0.55, 0.6)),
    ],
)
def test_severity_is_null_where_it_cannot_be_measured(tmp_path, label, masks, box):
    model = fixed_model(tmp_path / "m.onnx", {label: 0.99, "healthy": 0.01})
    finder = fixed_finder(tmp_path / "f.onnx", [box], masks)
    result = leafscout.load(model, finder).diagnose(scene(size=(400, 200)), leaves=True)
    assert (result.label, result.severity, result.severity_class) == (label, None, None)
    assert [leaf.severity for leaf in result.leaves] == [None]


def test_a_refused_or_unreadable_photo_has_no_leaves(model):
    results = list(model.diagnose_many([Image.new("RGB", (99, 99)), b"no"], leaves=True))
    assert [(r.status, r.leaves) for r in results] == [("not_tomato_leaf", ()), ("unreadable", ())]


@given(
    st.integers(1, 80), st.integers(1, 80), st.lists(st.floats(-0.2, 1.2), min_size=4, max_size=4)
)
def test_any_box_on_any_photo_stays_in_the_frame(tmp_path_factory, width, height, edges):
    folder = tmp_path_factory.getbasetemp()
    model = fixed_model(folder / "any.onnx", {"early_blight": 0.9, "healthy": 0.1})
    finder = fixed_finder(folder / "any-finder.onnx", [edges], MASKS)
    result = leafscout.load(model, finder).diagnose(scene(size=(width, height)), leaves=True)
    for left, top, right, bottom in (leaf.xyxy for leaf in result.leaves):
        assert 0 <= left <= right <= width
        assert 0 <= top <= bottom <= height


def test_horsfall_barratt_classes():
    percents = (0, 0.1, 3, 3.1, 6.1, 12.1, 25.1, 50, 50.1, 75.1, 87.1, 94.1, 97.1, 100)
    assert [horsfall_barratt(p) for p in percents] == [1, 2, 2, 3, 4, 5, 6, 6, 7, 8, 9, 10, 11, 12]


def test_occlusion_finds_the_patch_that_decides(model):
    photo = scene(0, (420, 280), (90, 90, 90))
    photo.paste((255, 0, 0), (300, 40, 360, 80))
    (exif := Image.Exif())[0x112] = 3
    heat = model.evidence(encoded(photo.rotate(180), exif=exif), "early_blight")
    assert (heat.min(), heat.max()) == (0, 1)
    assert heat[1, 5] > 0.9 > 0.2 > heat[3:].max()
    with pytest.raises(leafscout.LeafscoutError, match="early_blight, healthy"):
        model.evidence(photo, "rust")


def test_a_models_own_evidence_is_used(files):
    maps = np.float32([[[0, 0], [0, 0]], [[-9, 4], [1, 2]], [[9, 0], [0, 0]]])
    model = leafscout.load(with_outputs(files[0], {"evidence": maps}))
    assert model.evidence(scene(tint=HEALTHY)).tolist() == [[0, 1], [0.25, 0.5]]
    assert not model.evidence(scene(tint=EARLY)).any()


def test_photos_that_agree_are_surer_together_but_copies_are_not(model):
    photos = [scene(seed, tint=(110, 82, 82)) for seed in range(4)]
    alone = [model.diagnose(photo).candidates[0].probability for photo in photos]
    together = model.diagnose_plant([*photos, b"broken"])
    assert together.label == "early_blight"
    assert together.confidence > np.mean(alone) + 0.03
    assert [photo.status for photo in together.photos][-1] == "unreadable"
    assert model.diagnose_plant([photos[0]] * 4).candidates[0].probability == alone[0]


def test_a_plants_sound_leaves_do_not_outvote_its_diseases(model):
    sound = [scene(seed, tint=HEALTHY) for seed in range(3)]
    assert model.diagnose_plant(sound).label == "healthy"
    assert model.diagnose_plant([*sound, scene(tint=EARLY)]).label == "early_blight"
    both = model.diagnose_plant([scene(tint=EARLY), scene(tint=LATE)])
    assert (both.status, set(both.diseases)) == ("unsure", {"early_blight", "late_blight"})
    assert model.diagnose_plant([b"broken"]).status == "unreadable"
    for count in (0, 21):
        with pytest.raises(leafscout.LeafscoutError, match="1 to 20"):
            model.diagnose_plant(sound[:1] * count)


def test_the_table_and_the_spreadsheet_name_both_diseases(diagnose, tmp_path):
    save(halves(EARLY, LATE), tmp_path / "a.png")
    table = diagnose("a.png", "--leaves").stdout
    for text in (
        "leaf 2 at 220,20 to 380,180",
        "10.0% of leaf",
        "Early blight: act",
        "Late blight: act",
    ):
        assert text in table
    (row,) = csv.DictReader(io.StringIO(diagnose("a.png", "--format", "csv").stdout))
    assert (row["diseases"], row["severity_class"]) == ("early_blight; late_blight", "4")
    assert row["leaves"].endswith("at 220 20 380 180 10.0%")


def test_same_plant_gives_one_row_and_names_a_bad_photo(diagnose, tmp_path):
    for seed in range(2):
        save(scene(seed, tint=EARLY), tmp_path / "plant" / f"{seed}.jpg")
    start = ["plant", "gone.jpg", "--same-plant"]
    (row,) = json.loads(diagnose(*start, "--format", "json", status=1).stdout)
    assert (row["label"], len(row["photos"])) == ("early_blight", 3)
    assert "gone.jpg: no such file" in diagnose(*start, status=1).stdout


def test_annotated_copies_show_the_masks_and_replace_nothing(diagnose, tmp_path):
    (exif := Image.Exif())[0x10F] = "Camera maker"
    save(halves(HEALTHY, HEALTHY), tmp_path / "plot" / "one" / "a.jpg", exif=exif)
    save(halves(EARLY, LATE), tmp_path / "plot" / "two" / "a.jpg")
    mine = save(scene(), tmp_path / "out" / "a.annotated.jpg").read_bytes()
    for _ in range(2):
        diagnose("plot/one", "--annotate", "out")
    diagnose("plot", "gone.jpg", "--annotate", "out", status=1)
    names = sorted(file.name for file in (tmp_path / "out").iterdir())
    assert names == ["a.annotated-2.jpg", "a.annotated-3.jpg", "a.annotated.jpg"]
    assert (tmp_path / "out" / names[2]).read_bytes() == mine
    with Image.open(tmp_path / "out" / names[0]) as copy:
        assert not copy.getexif()
        on_lesion, below = copy.getpixel((300, 44 + 166)), copy.getpixel((300, 44 + 300))
    assert on_lesion[0] > on_lesion[1]
    assert below[0] < below[1]
    assert "outside" in diagnose("plot", "--annotate", "plot/marked", status=2).stderr


def test_a_classifier_is_no_finder(cli, files, tmp_path):
    photo = save(scene(), tmp_path / "a.jpg")
    assert "not a detector" in cli("diagnose", photo, "--finder", files[0], status=2).stderr
