import csv
import io
import json
import math
import shutil

import pytest
from makers import TINTS, colour_model, fixed_model, save, scene


@pytest.fixture
def known(tmp_path):
    """Labels against colours: the colour model gets 5 of 6 red, 2 of 4 green and no blue label."""
    plan = [("red", "red")] * 5 + [("red", "green")] + [("green", "green"), ("green", "blue")] * 2
    for seed, (label, colour) in enumerate(plan):
        save(scene(seed, tint=TINTS[colour]), tmp_path / "set" / "test" / label / f"{seed}.jpg")
    return colour_model(tmp_path / "model.onnx"), tmp_path / "set"


def evaluate(cli, *arguments, status=0):
    return json.loads(cli("evaluate", *arguments, "--format", "json", status=status).stdout)


def test_figures_match_those_worked_by_hand(cli, known):
    scores = evaluate(cli, *known)
    assert (scores["n"], scores["accuracy"]) == (10, 0.7)
    assert scores["macro_f1"] == pytest.approx((10 / 11 + 4 / 7) / 2)
    assert scores["mcc"] == pytest.approx((70 - 42) / math.sqrt((100 - 38) * (100 - 52)))
    assert scores["confusion"]["green"] == {"blue": 2, "green": 2, "red": 0}
    green = scores["by_class"]["green"]
    figures = green["precision"], green["recall"], green["specificity"]
    assert figures == pytest.approx((2 / 3, 1 / 2, 5 / 6))
    assert scores["risk_coverage"][-1] == [1, 0.3]
    low, high = scores["accuracy_interval"]
    assert 0.3 <= low < 0.7 < high


def test_it_agrees_with_diagnose(cli, known):
    rows = json.loads(cli("diagnose", known[1], "--model", known[0], "--format", "json").stdout)
    confidence = sum(row["confidence"] for row in rows)
    bins = evaluate(cli, *known)["calibration"]
    assert sum(b["n"] * b["confidence"] for b in bins) == pytest.approx(confidence, abs=1e-3)


def test_more_shots_of_the_same_leaves_do_not_narrow_the_interval(cli, known):
    model, folder = known
    once = evaluate(cli, model, folder)
    rows = ["path,label,group,split"]
    for photo in sorted(folder.glob("*/*/*.jpg")):
        for shot in range(9):
            copy = shutil.copy(photo, folder / f"{photo.stem}-{shot}.jpg")
            rows.append(f"{copy},{photo.parent.name},{photo.stem},test")
    (folder / "manifest.csv").write_text("\n".join(rows))
    often = evaluate(cli, model, folder)
    assert often["n"] == 90
    assert often["accuracy_interval"] == pytest.approx(once["accuracy_interval"])


def test_a_perfect_score_on_few_photos_claims_no_certainty(cli, known, colours):
    scores = evaluate(cli, known[0], colours)
    assert scores["accuracy_interval"] == pytest.approx([12 / (12 + 1.96**2), 1], abs=1e-3)


def test_unknown_classes_count_as_wrong_and_other_photos_apart(cli, known):
    model, folder = known
    save(scene(), folder / "test" / "amber" / "a.jpg")
    save(scene(), folder / "test" / "not_a_leaf" / "a.jpg")
    (folder / "test" / "red" / "empty.jpg").touch()
    scores = evaluate(cli, model, folder, status=1)
    assert (scores["n"], scores["accuracy"], scores["unknown_labels"]) == (11, 7 / 11, ["amber"])
    assert scores["decisions"]["others_diagnosed"]["n"] == len(scores["unreadable"]) == 1


def test_a_missing_split_is_an_error(cli, known):
    assert "no val split" in cli("evaluate", *known, "--split", "val", status=2).stderr


def test_the_report_is_self_contained_and_keeps_names_as_text(cli, known, tmp_path):
    save(scene(), known[1] / "test" / "<b>$x^$" / "<script>.jpg")
    table = cli("evaluate", *known, "--robustness", "--report", tmp_path / "r.html").stdout
    page = (tmp_path / "r.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;.jpg" in page
    assert page.count("<img") == page.count('src="data:image/') == 5 + 4
    assert all(name in table and name in page for name in ("blur", "noise", "dim", "jpeg"))


def test_compare_gives_mcnemars_p_and_escapes_names(cli, known, tmp_path):
    model, folder = known
    worse = colour_model(tmp_path / "a_b|c.onnx", ("blue", "green", "red"))
    out = cli("compare", model, worse, folder, "--format", "csv").stdout
    first, second = csv.DictReader(io.StringIO(out))
    assert (first["accuracy"], second["accuracy"], first["p_value"]) == ("0.7", "0.2", "")
    assert float(second["p_value"]) == pytest.approx(2 / 2**5)
    assert r"a\_b\|c" in cli("compare", model, worse, folder).stdout
    assert r"a\_b\textbar{}c" in cli("compare", model, worse, folder, "--format", "latex").stdout


@pytest.mark.parametrize(("chance", "flagged"), [(0.02, 0), (0.04, 1), (0.9, 1)])
def test_late_blight_counts_as_caught_when_named_or_warned_of(cli, tmp_path, chance, flagged):
    for seed, label in enumerate(("late_blight", "late_blight", "healthy")):
        save(scene(seed), tmp_path / "set" / label / f"{seed}.jpg")
    model = fixed_model(tmp_path / "m.onnx", {"healthy": 1 - chance, "late_blight": chance})
    decisions = evaluate(cli, model, tmp_path / "set")["decisions"]
    rates = [decisions[name] for name in ("late_blight_flagged", "false_late_blight_flags")]
    assert [(rate["n"], rate["value"]) for rate in rates] == [(2, flagged), (1, flagged)]


def test_consistency_is_about_the_answer_and_not_the_truth(cli, known):
    scores = evaluate(cli, *known, "--robustness")
    assert {name: rate["value"] for name, rate in scores["consistency"].items()} == dict.fromkeys(
        ("rotated", "flipped", "recompressed"), 1
    )
