import csv
import io
import json
import os
import subprocess
import sys

import onnxruntime
import pytest
from makers import fixed_model, save, scene

FIELDS = {"path", "status", "label", "confidence", "candidates", "width", "height", "taken_at"}
FIELDS |= {"latitude", "longitude", "leaves", "severity", "error"}


@pytest.fixture
def diagnose(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(5):
        save(scene(number), tmp_path / "plot" / f"{number}.jpg")
    chances = {"healthy": 0.02, "early_blight": 0.95, "leaf_mold": 0.03}
    model = fixed_model(tmp_path / "model.onnx", chances)
    return lambda *arguments, **options: cli("diagnose", *arguments, "--model", model, **options)


def test_bad_photos_are_reported_and_the_batch_goes_on(diagnose, tmp_path):
    (tmp_path / "plot" / "2.jpg").write_bytes(b"")
    rows = json.loads(diagnose("plot", "gone.jpg", "--format", "json", status=1).stdout)
    assert [row["path"] for row in rows] == [*(f"plot/{n}.jpg" for n in range(5)), "gone.jpg"]
    errors = {row["path"]: row["error"] for row in rows if row["status"] == "unreadable"}
    assert errors == {"plot/2.jpg": "the file is empty", "gone.jpg": "no such file or folder"}
    assert all(row.keys() >= FIELDS for row in rows)


def test_all_formats_say_the_same(diagnose):
    out = {k: diagnose("plot", "--format", k).stdout for k in ("json", "jsonl", "csv", "geojson")}
    rows = json.loads(out["json"])
    assert rows == [json.loads(line) for line in out["jsonl"].splitlines()]
    expected = [(row["path"], row["label"]) for row in rows]
    assert [(r["path"], r["label"]) for r in csv.DictReader(io.StringIO(out["csv"]))] == expected
    features = json.loads(out["geojson"])["features"]
    assert [(f["properties"]["path"], f["properties"]["label"]) for f in features] == expected
    assert all(feature["geometry"] is None for feature in features)


def test_the_table_gives_the_advice_once(diagnose):
    table = diagnose("plot").stdout
    assert table.count("95%") == 5
    assert table.count("Do now") == table.count("Sources") == 1


def test_file_names_stay_text(diagnose, tmp_path):
    save(scene(), tmp_path / "=1+1.jpg")
    save(scene(), tmp_path / "\x1b[2J.jpg")
    assert "\n'=1+1.jpg," in diagnose("=1+1.jpg", "--format", "csv").stdout
    assert "\x1b" not in diagnose("\x1b[2J.jpg").stdout


@pytest.mark.parametrize("kind", ["table", "json", "jsonl", "csv", "geojson"])
def test_a_name_that_is_not_utf8_is_diagnosed(diagnose, tmp_path, kind):
    save(scene(), tmp_path / "old" / os.fsdecode(b"caf\xe9.jpg"))
    diagnose("old", "--format", kind, "--out", "out.txt")
    assert "old/caf" in (tmp_path / "out.txt").read_text("utf-8")


def test_results_are_replaced_only_when_asked(diagnose, tmp_path):
    (out := tmp_path / "out.csv").write_text("last week")
    assert "--overwrite" in diagnose("plot", "--out", out, status=2).stderr
    assert out.read_text() == "last week"
    diagnose("plot", "--out", out, "--overwrite")
    assert out.read_text().startswith("path,status")


def test_a_photo_is_never_written_to(diagnose, tmp_path):
    before = (tmp_path / "plot/0.jpg").read_bytes()
    diagnose("plot", "--out", "plot/0.jpg", "--overwrite", status=2)
    assert (tmp_path / "plot/0.jpg").read_bytes() == before


@pytest.mark.parametrize("share", [0, 0.001, 0.3, 0.4, 0.999, 1])
def test_resume_loses_and_repeats_nothing(diagnose, tmp_path, share):
    whole = diagnose("plot", "--format", "jsonl").stdout
    (out := tmp_path / "out.jsonl").write_text(whole[: int(len(whole) * share)])
    diagnose("plot", "--out", out, "--resume")
    assert out.read_text() == whole


def test_resume_leaves_another_kind_of_file_alone(diagnose, tmp_path):
    (out := tmp_path / "notes.jsonl").write_text("my notes")
    assert "line 1" in diagnose("plot", "--out", out, "--resume", status=2).stderr
    assert out.read_text() == "my notes"


def test_wrong_usage_names_the_cause(cli, tmp_path):
    assert "no photos" in cli("diagnose", tmp_path, status=2).stderr
    photo = save(scene(), tmp_path / "a.jpg")
    assert "fast, field" in cli("diagnose", photo, "--model", "best", status=2).stderr
    assert "not an ONNX model" in cli("diagnose", photo, "--model", photo, status=2).stderr


def test_a_closed_pipe_ends_quietly(diagnose):
    command = [sys.executable, "-m", "leafscout", "diagnose", *["plot"] * 40]
    command += ["--model", "model.onnx", "--format", "jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("arguments", [["diagnose", "plot/0.jpg"], ["models"]])
def test_a_grower_never_imports_torch(diagnose, arguments):
    command = [sys.executable, "-X", "importtime", "-m", "leafscout", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}
    assert "onnxruntime" in imported
    assert not imported & {"torch", "sklearn", "cv2", "onnx"}


def test_benchmark_gives_a_rate_for_each_model(cli, tmp_path):
    save(scene(), tmp_path / "a.jpg")
    rates = json.loads(cli("benchmark", tmp_path, "--seconds", 0, "--format", "json").stdout)
    assert list(rates[str(tmp_path)]) == ["decode only", "fast", "field", "ldamnet"]
    assert min(rates[str(tmp_path)].values()) > 0


def test_resume_knows_a_photo_under_another_spelling(diagnose, tmp_path):
    diagnose("plot", "--out", "out.jsonl")
    diagnose(tmp_path / "plot", "./plot/", "--out", "out.jsonl", "--resume")
    assert (tmp_path / "out.jsonl").read_text().count("\n") == 5


def test_a_gpu_build_with_no_gpu_gives_the_same_results(diagnose, monkeypatch):
    expected, start, asked = diagnose("plot").stdout, onnxruntime.InferenceSession, []

    def no_gpu(*arguments, providers, **options):
        asked.append(providers[0])
        if len(providers) > 1:
            raise RuntimeError("no CUDA-capable device")
        return start(*arguments, providers=providers, **options)

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    monkeypatch.setattr(onnxruntime, "InferenceSession", no_gpu)
    assert diagnose("plot").stdout == expected
    assert asked[0][0] == "CUDAExecutionProvider"
