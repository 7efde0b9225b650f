from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from makers import save, scene

from leafscout.datasets.manifest import write_manifest
from leafscout.datasets.read import read_datasets
from leafscout.datasets.sample import Sample
from leafscout.datasets.split import deal
from leafscout.errors import LeafscoutError


@pytest.fixture
def folder(tmp_path):
    for name in ("Rust/a.jpg", "Healthy/b.JPG", ".ipynb_checkpoints/c.jpg"):
        save(scene(), tmp_path / name)
    return tmp_path


def listing(*locations):
    return sorted((Path(sample.path).name, sample.label) for sample in read_datasets(locations))


def test_stray_folders_are_not_classes(folder):
    assert listing(folder) == [("a.jpg", "rust"), ("b.JPG", "healthy")]


@pytest.mark.parametrize(
    "text",
    [
        "path,label\nRust/a.jpg,rust\nHealthy/b.JPG,healthy\n",
        "\ufeffPath;Label\r\nRust\\a.jpg;Rust\r\n;\r\n\r\nHealthy\\b.JPG;HEALTHY\r\n",
        "Survey, June\n\nFile name,Notes,Class\nrust/A.JPG,x,rust\nhealthy/b.jpg,,healthy\n",
        "path\tlabel\nC:\\Users\\me\\Rust\\a.jpg\trust\nC:\\Users\\me\\Healthy\\b.JPG\thealthy\n",
    ],
)
def test_label_lists_as_spreadsheets_save_them(folder, text):
    (folder / "list.csv").write_bytes(text.encode())
    assert listing(folder / "list.csv") == listing(folder)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n1,2\n", "header"),
        ("path,label\nRust/a.jpg,\n", "line 2"),
        ("path,label,split\nRust/a.jpg,rust,later\n", "not train, val or test"),
        ("path,label\nRust/a.jpg,rust\nRust/a.jpg,healthy\n", "listed twice"),
        ("path,label,class\nRust/a.jpg,rust,x\n", "two columns"),
    ],
)
def test_a_bad_label_list_names_the_cause(folder, text, cause):
    (folder / "list.csv").write_text(text)
    with pytest.raises(LeafscoutError, match=cause):
        listing(folder / "list.csv")


def test_public_sets_spellings_become_standard_labels(tmp_path):
    spellings = {
        "Tomato___Late_blight": "late_blight",
        "Tomato leaf late blight": "late_blight",
        "Tomato Early blight leaf": "early_blight",
        "Tomato___Spider_mites Two-spotted_spider_mite": "spider_mites",
        "Tomato___Tomato_Yellow_Leaf_Curl_Virus": "yellow_leaf_curl_virus",
        "Tomato leaf yellow virus": "yellow_leaf_curl_virus",
        "Tomato mold leaf": "leaf_mold",
        "Tomato leaf": "healthy",
        "Potato___Late_blight": "potato_late_blight",
    }
    for name in spellings:
        save(scene(), tmp_path / name / "a.jpg")
    assert {Path(s.path).parent.name: s.label for s in read_datasets([tmp_path])} == spellings


def test_a_manifest_reads_back_and_holds_no_formula(tmp_path):
    photo = save(scene(), tmp_path / "=a.jpg")
    write_manifest([Sample(str(photo), "=rust", "", "@leaf", "val")], tmp_path / "manifest.csv")
    assert "./=a.jpg,'=rust,'@leaf" in (tmp_path / "manifest.csv").read_text()
    (sample,) = read_datasets([tmp_path])
    assert (sample.label, sample.group, sample.split) == ("=rust", "@leaf", "val")


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.integers(1, 4)), min_size=1), st.integers(0, 9)
)
def test_a_group_stays_whole_and_every_class_is_trained_on(groups, seed):
    samples = [
        Sample(f"{group}/{shot}", label, "", str(group))
        for group, (label, shots) in enumerate(groups)
        for shot in range(shots)
    ]
    parts = deal(samples, {"train": 0.7, "val": 0.15, "test": 0.15}, seed)
    dealt = list(zip(samples, parts, strict=True))
    assert len({(sample.group, part) for sample, part in dealt}) == len(groups)
    assert {s.label for s, part in dealt if part == "train"} == {label for label, _ in groups}


def test_each_class_is_dealt_in_the_asked_shares():
    labels = ["a"] * 200 + ["b"] * 20
    samples = [Sample(str(index), label, "") for index, label in enumerate(labels)]
    parts = deal(samples, {"train": 0.7, "val": 0.1, "test": 0.2})
    assert Counter(zip(labels, parts, strict=True)) == {
        ("a", "train"): 140,
        ("a", "val"): 20,
        ("a", "test"): 40,
        ("b", "train"): 14,
        ("b", "val"): 2,
        ("b", "test"): 4,
    }
