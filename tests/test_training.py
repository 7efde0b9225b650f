import json
import shutil

import numpy as np
import pytest
import torch
from makers import TINTS, colour_dataset, save, scene
from power_cut import power_cut

import leafscout
from leafscout.ablation.plan import PAPERS
from leafscout.cli.options import parse_settings
from leafscout.diagnosis.decide import softmax
from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.methods.detection.recipe import DetectorRecipe
from leafscout.methods.registry import RECIPES, find_recipe
from leafscout.training.calibrate import fit_temperature, fit_threshold
from leafscout.training.examples import find_task
from leafscout.training.run import Run
from leafscout.training.train import train, training_samples

SMALL = {"pretrained": "false", "size": 64, "batch_size": 8}
PAPER = SMALL | {"learning_rate": 0.003, "keep": "last"}
TINY = {
    "field": SMALL | {"convnet": "test_convnext", "transformer": "test_vit", "views": 8},
    "fast": SMALL | {"backbone": "test_efficientnet", "views": 8, "learning_rate": 0.01},
    "ldamnet": PAPER | {"stretch_bounds": "10,245", "augment": "turn", "learning_rate": 0.001},
    "dccam-mrnet": PAPER | {"slim": "true", "size": 32, "nlm_search": 3, "learning_rate": 3e-4},
    "ca-cssae": PAPER | {"embedding": 32, "agents": 4, "iterations": 2, "augment": "turn"},
    "adclr": PAPER | {"gan_epochs": 1, "per_class": '{"red": 5}', "segment": "false"},
    "densenet77": SMALL | {"growth": 4, "views": 6, "keep": "last", "learning_rate": 0.003},
    "test_resnet": SMALL | {"views": 8},
}
# These have no fixed views, and so take few steps an epoch.
EPOCHS = {"dccam-mrnet": 8, "ca-cssae": 12}


def flags(recipe, **more):
    return [f"--set={name}={value}" for name, value in (TINY[recipe] | more).items()]


def tiny(recipe, **more):
    return find_recipe(
        recipe, parse_settings([f.removeprefix("--set=") for f in flags(recipe)]) | more
    )


def weights(run, checkpoint="last"):
    return Run.open(run).network(checkpoint).state_dict()


def test_every_classifier_in_the_registry_is_covered():
    detectors = {name for name, kind in RECIPES.items() if issubclass(kind, DetectorRecipe)}
    assert RECIPES.keys() - detectors < set(TINY)


@pytest.mark.parametrize("recipe", TINY)
def test_each_recipe_learns_exports_and_diagnoses(cli, colours, tmp_path, recipe):
    run = tmp_path / "run"
    cli("train", recipe, colours, "--out", run, "--epochs", EPOCHS.get(recipe, 3), *flags(recipe))
    losses = np.genfromtxt(run / "history.csv", delimiter=",", names=True)["train_loss"]
    assert losses[-1] < losses[0]
    scores = json.loads(cli("evaluate", run / "model.onnx", colours, "--format", "json").stdout)
    assert scores["n"] == 12
    assert scores["accuracy"] > 0.8  # Chance is a third. So short a training varies by processor.
    model = leafscout.load(run / "model.onnx")
    assert (model.spec.labels, model.spec.tomato) == (tuple(TINTS), False)
    assert b"site-packages" not in model.path.read_bytes()
    photo, prepare = scene(999, (64, 64), TINTS["red"]), model.spec.preprocessing
    assert prepare == Run.open(run).recipe.preprocessing
    pixels = torch.tensor(prepare.filtered(prepare.pixels(prepare.read(photo).image)))
    with torch.no_grad():
        expected = Run.open(run).network()(pixels[None])["logits"][0]
    assert model.examine(photo).outputs.logits == pytest.approx(expected.numpy(), abs=0.1)
    assert not (run / ".cache").exists()


@pytest.mark.parametrize("recipe", ["field", "test_resnet", *PAPERS])
def test_a_stopped_run_resumes_to_the_same_weights(colours, tmp_path, recipe):
    more = {"ldamnet": {"augment": "auto,expand"}, "field": {"views": 2}}.get(
        recipe, {"views": None}
    )
    chosen = tiny(recipe, epochs=2 if recipe in PAPERS else 3, **more)
    samples = training_samples([colours])
    train(chosen, samples, tmp_path / "whole")
    with power_cut():
        train(chosen, samples, tmp_path / "cut")
    train(chosen, samples, tmp_path / "cut")
    for checkpoint in ("last", "best"):
        whole, cut = (weights(tmp_path / name, checkpoint) for name in ("whole", "cut"))
        torch.testing.assert_close(cut, whole, rtol=0, atol=0)
    if recipe in PAPERS:
        return
    train(chosen.model_copy(update={"seed": 1}), samples, tmp_path / "other")
    other = weights(tmp_path / "other", "best")
    assert any(not torch.equal(other[name], whole[name]) for name in whole)


def test_a_run_is_protected_and_can_be_extended(cli, colours, tmp_path):
    run = tmp_path / "run"
    start = ["train", "test_resnet", colours, "--out", run]
    cli(*start, "--epochs", 1, *flags("test_resnet", views=1))
    assert "--resume" in cli(*start, status=2).stderr
    assert "size=64" in cli(*start, "--resume", "--set", "size=32", status=2).stderr
    other = colour_dataset(tmp_path / "other", (("train", 3), ("val", 1)))
    assert (
        "other photos"
        in cli("train", "test_resnet", other, *start[3:], "--resume", status=2).stderr
    )
    cli(*start, "--resume", "--epochs", 2)
    assert [row.split(",")[0] for row in (run / "history.csv").read_text().split()] == [
        "epoch",
        "1",
        "2",
    ]
    moved = shutil.move(run, tmp_path / "moved")
    cli("export", moved, "--out", tmp_path / "mine.onnx")
    assert leafscout.load(tmp_path / "mine.onnx").spec == leafscout.load(moved / "model.onnx").spec


def test_a_version_1_adclr_run_keeps_the_filters_that_it_learnt_with(tmp_path):
    recipe, task = {"name": "adclr", "size": 64}, {"labels": ["a", "b"], "tomato": False}
    stored = {"format_version": 1, "recipe": recipe, "task": task, "samples": []}
    (tmp_path / "run.json").write_text(json.dumps(stored))
    as_exported = Preprocessing(size=64, filters=[{"name": "bilateral"}, {"name": "otsu"}])
    assert Run.open(tmp_path).recipe.preprocessing == as_exported
    assert list(as_exported.filters[0].model_dump().values()) == ["bilateral", 9, 3, 30]
    assert as_exported.filters[1].channel == "saturation"


@pytest.mark.parametrize("name", ["field", "fast"])
def test_a_version_2_run_keeps_the_use_of_lab_photos_that_it_began_with(tmp_path, name):
    task = {"labels": ["a", "b"], "tomato": False}
    stored = {"format_version": 2, "recipe": {"name": name}, "task": task, "samples": []}
    (tmp_path / "run.json").write_text(json.dumps(stored))
    settings = Run.open(tmp_path).recipe.model_dump()
    assert (settings["pasted"], settings["lab_share"], settings.get("look_shift", 0)) == (0, 1, 0)


def test_a_time_limit_ends_a_run_for_good(colours, tmp_path):
    recipe, samples = tiny("ldamnet", epochs=50, minutes=1e-6), training_samples([colours])
    assert [train(recipe, samples, tmp_path).epochs_done() for _ in range(2)] == [1, 1]


def test_a_run_can_start_from_anothers_weights(colours, tmp_path):
    samples = training_samples([colours])
    first = train(tiny("ldamnet", epochs=1), samples, tmp_path / "a")
    settings = {"epochs": 1, "start": str(first.folder), "learning_rate": 1e-9, "seed": 1}
    second = train(tiny("ldamnet", **settings), samples, tmp_path / "b")
    torch.testing.assert_close(weights(second.folder), weights(first.folder))
    with pytest.raises(leafscout.LeafscoutError, match="another network"):
        train(tiny("ldamnet", block="ib", **settings), samples, tmp_path / "c")


def test_a_student_learns_what_only_its_teacher_knows(colours, tmp_path):
    samples = training_samples([colours])
    teacher = train(find_recipe("field", TINY["field"] | {"epochs": 1}), samples, tmp_path / "a")
    settings = {"teacher": str(teacher.folder), "embedding": 64, "epochs": 2}
    student = train(find_recipe("fast", TINY["fast"] | settings), samples, tmp_path / "b")
    pixels = torch.tensor(np.stack([scene(0, (64, 64), tint) for tint in TINTS.values()]))
    embeddings = [run.network()(pixels)["embedding"] for run in (teacher, student)]
    assert torch.cosine_similarity(*embeddings).min() > 0.7


def test_unsplit_folders_are_split_with_copies_kept_together(tmp_path):
    for seed in range(20):
        label = list(TINTS)[seed % 2]
        photo = scene(seed, tint=TINTS[label])
        save(photo, tmp_path / "a" / label / f"{seed}.jpg")
        save(photo.rotate(180), tmp_path / "b" / label / f"{seed}.jpg")
    (tmp_path / "a" / "blue" / "broken.jpg").write_bytes(b"")
    samples = training_samples([tmp_path / "a", tmp_path / "b"])
    assert len(samples) == 40
    assert len({(sample.path.rpartition("/")[2], sample.split) for sample in samples}) == 20
    assert {sample.label for sample in samples if sample.split == "val"} == {"blue", "green"}


def test_cross_validation_scores_each_train_and_val_photo_once(cli, colours):
    arguments = ["--folds", 2, "--format", "json", *flags("test_resnet", epochs=3)]
    scores = json.loads(cli("evaluate", "test_resnet", colours, *arguments).stdout)
    assert {name: one["n"] for name, one in scores["by_class"].items()} == dict.fromkeys(TINTS, 11)
    assert scores["accuracy"] > 0.8


def test_what_is_left_out_is_scored_and_never_trained_on(cli, colours, tmp_path):
    for seed in range(500, 503):
        save(scene(seed, tint=TINTS["red"]), tmp_path / "far-farm" / "red" / f"{seed}.jpg")
    data, runs = [colours, tmp_path / "far-farm"], tmp_path / "runs"
    names = ["--leave-out", "Far-Farm", "--leave-out", "Green"]
    arguments = [*names, "--runs", runs, "--format", "json", *flags("test_resnet", epochs=3)]
    scores = json.loads(cli("evaluate", "test_resnet", *data, *arguments).stdout)
    assert {name: one["n"] for name, one in scores["by_class"].items()} == {"green": 11, "red": 3}
    assert scores["decisions"]["untaught_diagnosed"]["n"] == 11
    assert (scores["taught_accuracy"]["n"], scores["taught_accuracy"]["value"]) == (3, 1)
    seen = {(sample.source, sample.label) for sample in Run.open(runs / "left-out").samples}
    assert seen == {(colours.name, "blue"), (colours.name, "red")}
    for more, cause in [
        (["--leave-out", "mauve"], "no folder or class called mauve"),
        (["--leave-out", "red", f"--set=teacher={runs / 'left-out'}"], "has seen the held-out"),
        (["--folds", 2, f"--set=start={runs / 'left-out'}"], "has seen the held-out"),
    ]:
        assert cause in cli("evaluate", "test_resnet", *data, *more, status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["feild"], "no recipe or timm model"),
        (["field", "--set", "colour=red"], "no setting colour"),
        (["field", "--set", "size=big"], "size is wrong"),
        (["fast", "--set", "teacher=run"], "views"),
        (["ldamnet", "--set", "stretch_bounds=200,50"], "rising levels"),
        (["ldamnet", "--set", "rce_alpha=-1"], "above minus rce_beta"),
        (["ldamnet", "--set", "refusal=true"], "do not go with augment"),
        (["ldamnet", "--set", "classes=red,pink"], "no class called pink"),
        (["dccam-mrnet", "--set", "nlm_patch=4"], "must be odd"),
        (["ca-cssae", "--set", "heads=7"], "multiple of heads"),
        (["adclr", "--set", "size=224"], "power of two"),
    ],
)
def test_a_wrong_recipe_is_explained(cli, colours, tmp_path, arguments, cause):
    assert cause in cli("train", *arguments, colours, "--out", tmp_path / "run", status=2).stderr
    assert not (tmp_path / "run").exists()


def test_calibration_recovers_a_known_temperature_and_keeps_its_promise():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 3, (5000, 5))
    truth = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    assert fit_temperature(logits * 2.5, truth) == pytest.approx(2.5, rel=0.07)
    confidence, right = softmax(logits).max(1), logits.argmax(1) == truth
    threshold = fit_threshold(confidence, right)
    assert (
        right[confidence >= threshold].mean() >= 0.92 > right[confidence >= threshold - 0.01].mean()
    )


@pytest.mark.parametrize(("setting", "tomato"), [({}, True), ({"tomato": "false"}, False)])
def test_a_crop_with_a_tomatos_disease_names_can_be_marked(tmp_path, setting, tomato):
    for split in ("train", "val"):
        for name in ("Early blight", "Late blight"):
            save(scene(), tmp_path / split / name / "a.jpg")
    recipe = find_recipe("field", setting)
    task = find_task(training_samples([tmp_path], tomato=recipe.tomato), recipe)
    assert (task.labels, task.tomato) == (("early_blight", "late_blight"), tomato)
