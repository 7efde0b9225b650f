"""Against local repositories that are laid out as the makers' are."""

import csv
import shutil
import subprocess
from pathlib import Path

import pytest
from makers import save, scene

from leafscout.datasets import public, remote
from leafscout.datasets.read import read_datasets


def publish(folder):
    identity = ["-c", "user.name=Maker", "-c", "user.email=maker@example.org"]
    for step in (
        ["init"],
        ["config", "uploadpack.allowFilter", "true"],
        ["config", "uploadpack.allowAnySHA1InWant", "true"],
        ["add", "."],
        [*identity, "commit", "-m", "Photos"],
    ):
        subprocess.run(["git", *step], cwd=folder, check=True, capture_output=True)
    return folder.as_uri()


def test_plantdoc_resumes_and_keeps_test_copies_out_of_training(cli, tmp_path, monkeypatch):
    maker, out = tmp_path / "maker", tmp_path / "plantdoc"
    for seed in range(12):
        kind = ("Tomato leaf", "Tomato leaf late blight")[seed % 2]
        save(scene(seed), maker / ("test" if seed < 2 else "train") / kind / f"a?b={seed}.jpg")
    save(scene(0).rotate(180), maker / "train" / "Tomato leaf" / "copy.jpg")
    save(scene(50), maker / "train" / "Apple leaf" / "apple.jpg")
    command = ["data", "get", "plantdoc", "--out", out, "--source", publish(maker)]
    written, write = [], remote.write_whole

    def write_until_full(file, content):
        if len(written) == 5:
            written.append(None)
            raise OSError(28, "No space left on device", str(file))
        written.append(file)
        write(file, content)

    monkeypatch.setattr(remote, "write_whole", write_until_full)
    assert "No space left" in cli(*command, status=2).stderr
    cli(*command)
    assert len(written) == len(set(written)) == 13 + 1
    samples = read_datasets([out])
    assert sorted(sample.split for sample in samples) == ["test"] * 2 + ["train"] * 8 + ["val"] * 2
    assert {sample.label for sample in samples} == {"healthy", "late_blight"}
    assert "in use" in cli(*command, status=2).stderr


def test_plantvillage_gets_the_split_of_our_tables(cli, data, tmp_path):
    with (data / "plantvillage" / "manifest.csv").open() as file:
        rows = list(csv.DictReader(file))[::90]
    colour = tmp_path / "maker" / "raw" / "color"
    for number, row in enumerate(rows):
        (folder := colour / f"Tomato___{row['label']}").mkdir(parents=True, exist_ok=True)
        shutil.copy(data / "plantvillage" / row["path"], folder / f"{number}___Leaf {number}.JPG")
    save(scene(), colour / "Apple___healthy" / "a.JPG")
    source = publish(tmp_path / "maker")
    cli("data", "get", "plantvillage", "--out", tmp_path / "pv", "--source", source)
    got = {(s.path, s.label, s.group, s.split) for s in read_datasets([tmp_path / "pv"])}
    assert got == {
        (str(tmp_path / "pv" / r["path"]), r["label"], r["group"], r["split"]) for r in rows
    }


@pytest.mark.parametrize("name", ["plantvillage", "plantdoc"])
def test_a_wrong_source_is_explained(cli, tmp_path, name):
    command = ["data", "get", name, "--out", tmp_path / "out", "--source"]
    assert "cannot download" in cli(*command, tmp_path / "nowhere", status=2).stderr
    save(scene(), tmp_path / "maker" / "a.jpg")
    assert "none of the photos" in cli(*command, publish(tmp_path / "maker"), status=2).stderr


def test_a_listed_set_is_gathered_from_several_repositories(cli, tmp_path, monkeypatch):
    rows = ["# Two makers."]
    for seed, (label, split) in enumerate([("bean_rust", "train"), ("coffee", "test")]):
        photo = save(scene(seed), tmp_path / label / "wanted.jpg")
        save(scene(9), tmp_path / label / "unlisted.jpg")
        blob = subprocess.check_output(["git", "hash-object", photo], text=True)[:10]
        rows += [f"from {publish(tmp_path / label)}", f"{label} {split} - {blob}"]
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists" / "other-crops.txt").write_text("\n".join(rows))
    monkeypatch.setattr(public, "files", lambda package: tmp_path)
    cli("data", "get", "other-crops", "--out", tmp_path / "out")
    got = {(s.label, s.split): Path(s.path).read_bytes() for s in read_datasets([tmp_path / "out"])}
    assert got == {
        (label, split): (tmp_path / label / "wanted.jpg").read_bytes()
        for label, split in [("bean_rust", "train"), ("coffee", "test")]
    }
