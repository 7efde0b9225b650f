import json

import numpy as np
import pytest
from leaf_makers import coco, drawn_leaf, voc
from makers import save, scene
from PIL import Image, ImageOps

from leafscout.datasets.annotations.read import read_boxed
from leafscout.errors import LeafscoutError

SIZE = (200, 100)
BOXES = [("green", (20, 10, 100, 60)), ("red", (150, 50, 200, 100))]
EXPECTED = [("green", (0.1, 0.1, 0.5, 0.6)), ("red", (0.75, 0.5, 1, 1))]
YOLO = "0 0.3 0.35 0.4 0.5\n\n1 0.75 0.5 1 0.5 1 1\n"
SHAPES = [
    {"label": "green", "shape_type": "rectangle", "points": [[100, 60], [20, 10]]},
    {"label": "red", "shape_type": "circle", "points": [[175, 75], [175, 100]]},
    {"label": "red", "shape_type": "point", "points": [[1, 1]]},
]
CVAT = """<annotations><image name="a.JPG" width="200" height="100">
<box label="green" xtl="20" ytl="10" xbr="100" ybr="60"/>
<polygon label="red" points="150,50;200,50;200,100"/></image></annotations>"""
LAYOUTS = {
    "coco": {"annotations/all.json": coco({"C:\\Users\\me\\images\\A.jpg": BOXES}, SIZE)},
    "coco with a BOM": {"x.json": "\ufeff" + coco({"a.JPG": BOXES}, SIZE, ids=(90, "3"))},
    "voc": {"Annotations/a.XML": voc(BOXES, SIZE, name="renamed since.jpg")},
    "voc of size 0": {"images/a.xml": voc(BOXES, (0, 0))},
    "voc of the photo before it was halved": {
        "a.xml": voc([(name, [2 * edge for edge in box]) for name, box in BOXES], (400, 200))
    },
    "voc a little outside": {"a.xml": voc([BOXES[0], ("Red", (150, "50,0", 206, 104))], SIZE)},
    "yolo": {"labels/a.txt": YOLO, "data.yaml": "names: [green, red]", "README.txt": "Hello"},
    "yolo by number": {"labels/a.txt": YOLO, "my.yml": "names:\n  1: red\n  0: green"},
    "yolo from LabelImg": {"images/a.txt": YOLO, "images/classes.txt": "green\r\nred\r\n"},
    "labelme": {"a.json": json.dumps({"shapes": SHAPES, "imageWidth": 200, "imageHeight": 100})},
    "cvat": {"annotations.xml": CVAT},
}


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    return root


def boxes_in(sample):
    return [(box.label, pytest.approx(box.xyxy, abs=0.006)) for box in sample.boxes]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_format_gives_the_same_boxes(tmp_path, layout):
    save(scene(size=SIZE), tmp_path / "images" / "a.JPG")
    (sample,), causes = read_boxed([write(tmp_path, LAYOUTS[layout])])
    assert (boxes_in(sample), causes) == (EXPECTED, [])


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("drawn_on", ["upright", "stored", "upright, size 0", "stored, size 0"])
def test_a_box_on_a_turned_photo_lands_on_its_leaf(tmp_path, orientation, drawn_on):
    stored = Image.new("L", SIZE)
    stored.paste(255, (140, 10, 190, 40))
    (exif := Image.Exif())[0x112] = orientation
    with Image.open(save(stored, tmp_path / "a.png", exif=exif)) as image:
        upright = ImageOps.exif_transpose(image)
    # Where a turn keeps the shape, nothing tells the two apart, and upright is assumed.
    seen = stored if "stored" in drawn_on and orientation > 4 else upright
    write(
        tmp_path,
        {"a.xml": voc([("leaf", seen.getbbox())], (0, 0) if "0" in drawn_on else seen.size)},
    )
    (sample,), _ = read_boxed([tmp_path])
    assert boxes_in(sample) == [("leaf", tuple(np.divide(upright.getbbox(), upright.size * 2)))]


def test_photos_with_no_boxes_are_kept_and_splits_are_found(tmp_path):
    for split in ("train", "valid"):
        for name in "abc":
            save(scene(size=SIZE), tmp_path / "y" / "images" / split / f"{name}.jpg")
        write(
            tmp_path / "y" / "labels" / split,
            {"a.txt": YOLO[: 19 if split == "valid" else 99], "b.txt": ""},
        )
    samples, _ = read_boxed(
        [write(tmp_path / "y", {"data.yaml": "names: [green, red]"}) / "data.yaml"]
    )
    assert sorted((s.split, s.path[-5], len(s.boxes)) for s in samples) == [
        *(("train", "a", 2), ("train", "b", 0), ("train", "c", 0)),
        *(("val", "a", 1), ("val", "b", 0), ("val", "c", 0)),
    ]
    for name in "ab":
        save(scene(size=SIZE), tmp_path / "c" / f"{name}.jpg")
    files = {"instances_test2017.json": coco({"a.jpg": [], "b.jpg": BOXES}, SIZE)}
    samples, _ = read_boxed([write(tmp_path / "c", files)])
    assert [(s.split, len(s.boxes)) for s in samples] == [("test", 0), ("test", 2)]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("b.xml", "<annotation><object>", "damaged"),
        ("b.xml", voc([("green", (10, 10, 10, 50))], SIZE), "no area"),
        ("b.xml", voc([("green", (10, 10, 900, 50))], SIZE), "far outside"),
        ("b.xml", voc([("green", (10, "nan", 20, 50))], SIZE), "not a number"),
        ("b.xml", voc([("", (10, 10, 20, 50))], SIZE), "no class name"),
        ("b.xml", voc(BOXES, SIZE).replace("ymax", "y"), "lacks its ymax"),
        ("b.xml", voc(BOXES, (300, 300)), "300 x 300"),
        ("c.xml", voc(BOXES, SIZE, "c.jpg"), "no photo c.jpg"),
        ("b.txt", "0 0.5 0.5 0.2 0.2", "classes.txt"),
        ("b.json", '{"images": [', "damaged"),
        ("b.json", coco({"b.jpg": BOXES}, SIZE).replace('"id": 7', '"id": 8'), "category 7"),
        ("b.json", coco({"b.jpg": BOXES}, SIZE).replace("bbox", "box"), "lacks its bbox"),
        ("b.json", coco({"a.jpg": BOXES}, SIZE), "another entry"),
    ],
)
def test_an_unusable_annotation_is_named_and_the_rest_are_read(tmp_path, name, text, cause):
    for stem in "ab":
        save(scene(size=SIZE), tmp_path / f"{stem}.jpg")
    samples, (message,) = read_boxed([write(tmp_path, {"a.xml": voc(BOXES, SIZE), name: text})])
    assert [boxes_in(sample) for sample in samples] == [EXPECTED]
    assert message.startswith(str(tmp_path / name))
    assert cause in message


def test_nothing_usable_is_an_error(tmp_path):
    with pytest.raises(LeafscoutError, match="no annotation can be used"):
        read_boxed([write(tmp_path, {"a.xml": voc(BOXES, SIZE)})])


def test_written_voc_reads_back_the_same(cli, tmp_path):
    names = ("train/a.jpg", "train/a.png", "val/a.jpg")
    for name in names:
        save(scene(size=SIZE), tmp_path / "in" / name)
    write(tmp_path / "in", {"all.json": coco(dict.fromkeys(names, BOXES), SIZE)})
    cli("boxes", tmp_path / "in", "--out", tmp_path / "out")
    samples, causes = read_boxed([tmp_path / "out"])
    assert [(s.split, boxes_in(s)) for s in samples] == [(n.split("/")[0], EXPECTED) for n in names]
    assert not causes
    assert "in use" in cli("boxes", tmp_path / "in", "--out", tmp_path / "out", status=2).stderr


def test_class_folders_get_model_labelled_boxes(tmp_path, capsys):
    image, box, _ = drawn_leaf(0, 8)
    save(image, tmp_path / "Tomato___Early_blight" / "a.jpg")
    save(scene(), tmp_path / "not_a_leaf" / "b.jpg")
    (leaf, other), _ = read_boxed([tmp_path])
    assert (leaf.boxes[0].label, other.boxes) == ("early_blight", ())
    assert leaf.boxes[0].xyxy == pytest.approx(np.divide(box, 400), abs=0.1)
    assert "model-labelled" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("folder", "photos", "labels"),
    [
        ("labelimg-voc", 1, {"rbc", "wbc"}),
        ("roboflow-coco", 2, {"primary", "shark"}),
        ("roboflow-yolo", 3, {"primary", "shark"}),
    ],
)
def test_real_exports_load(data, folder, photos, labels):
    samples, causes = read_boxed([data / "formats" / "annotations" / folder])
    assert (len(samples), causes) == (photos, [])
    assert {box.label for sample in samples for box in sample.boxes} == labels
