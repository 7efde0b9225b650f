import json
import sys

import numpy as np
import onnx
import pytest
import torch
from makers import TINTS, colour_dataset, colour_model, save, scene
from PIL import Image, ImageEnhance
from scipy import stats

import leafscout
from leafscout.ablation.markdown import results_table
from leafscout.ablation.pictures import look_inside
from leafscout.ablation.plan import PAPERS, plan_tables
from leafscout.ablation.results import Results
from leafscout.methods.recipe import Task
from leafscout.methods.registry import find_recipe
from leafscout.methods.tables import Table
from leafscout.training import loop
from leafscout.training.run import Run

QUICK = ["--set=size=64", "--set=batch_size=8", "--set=epochs=1"]


@pytest.mark.parametrize("paper", PAPERS)
def test_every_row_of_every_table_is_a_different_recipe_that_can_take_a_step(paper):
    tried = set()
    for plan in plan_tables(paper, (), {"size": 64}, (), reduced=True).values():
        assert len({row.model_dump_json() for row in plan.rows.values()}) == len(plan.rows)
        for recipe in plan.rows.values():
            schedule = {"batch_size", "epochs", "label_noise", "learning_rate", "per_class"}
            if (key := recipe.model_dump_json(exclude=schedule)) in tried:
                continue
            tried.add(key)
            network = recipe.build(Task(labels=("a", "b"), tomato=False))
            pixels = torch.randint(256, (2, *recipe.preprocessing.blank().shape), dtype=torch.uint8)
            batch = network.encode({"pixels": pixels, "allowed": torch.eye(2, dtype=bool)})
            network.loss(batch).backward()
            assert all(w.grad is not None and w.grad.isfinite().all() for w in network.parameters())


def test_a_stopped_table_goes_on_and_trains_no_row_twice(cli, colours, tmp_path, monkeypatch):
    field = colour_dataset(tmp_path / "field", (("train", 12),))
    command = ["ablate", "ldamnet", colours, "--out", tmp_path / "t", "--field", field, *QUICK]
    step, trained = loop.Trainee.training_step, []

    def watch(self, batch, index):
        if index == 0:
            trained.append(self.run.recipe.stretch)
            if trained == [True, False]:
                raise RuntimeError("power cut")
        return step(self, batch, index)

    monkeypatch.setattr(loop.Trainee, "training_step", watch)
    with pytest.raises(RuntimeError, match="power cut"):
        cli(*command, "--table", "stretch")
    printed = cli(*command, "--table", "stretch", "--table", "whole").stdout
    assert trained == [True, False, False, True]
    tables = Results.read(tmp_path / "t" / "results.json").tables
    assert (
        "| as shot |" in printed and tables["whole"]["ldamnet"] == tables["stretch"]["percentiles"]
    )
    (trial,) = tables["stretch"]["as shot"]
    counts = {name: figures.accuracy.n for name, figures in trial.figures.items()}
    # Of its 36 photos, 15 are also train or val photos.
    assert counts == {"train": 24, "val": 9, "test": 12, "field": 21}
    network = Run.open(tmp_path / "t" / "runs" / trial.run).network()
    prepare = network.recipe.preprocessing
    for row, label in zip(trial.confusion, trial.labels, strict=True):
        photos = [
            prepare.pixels(prepare.read(p).image) for p in (colours / "test" / label).iterdir()
        ]
        guesses = network(torch.tensor(np.stack(photos)))["logits"].argmax(1)
        assert guesses.bincount(minlength=3).tolist() == row
    assert trial.figures["test"].accuracy.value == np.trace(trial.confusion) / 12


def test_a_baseline_gets_the_papers_budget():
    plans = plan_tables("adclr", ["whole"], {"epochs": 7}, ["test_resnet"], reduced=True)
    paper, baseline = plans["baselines"].rows.values()
    assert (baseline.name, baseline.epochs, baseline.pretrained) == ("test_resnet", 7, False)
    assert (baseline.size, baseline.per_class) == (paper.size, paper.per_class)


def test_folds_hold_out_each_photo_once_and_are_compared_in_pairs(
    cli, colours, tmp_path, monkeypatch
):
    monkeypatch.setitem(
        PAPERS["adclr"].tables, "folds", Table({"LR": {"features": "pixels"}}, folds=3)
    )
    settings = [*QUICK, "--set=balance=false", "--format=json"]
    output = cli(
        "ablate", "adclr", colours, "--out", tmp_path, "--table", "folds", *settings
    ).stdout
    trials = Results.model_validate_json(output).tables["folds"]["LR"]
    held = [
        s.path for trial in trials for s in Run.open(tmp_path / "runs" / trial.run).split("test")
    ]
    assert len(held) == len(set(held)) == 33 and not any("/test/" in path for path in held)
    rows, scores = {}, {"a": [0.5, 0.6, 0.7], "b": [0.6, 0.8, 0.8]}
    for label, values in scores.items():
        rows[label] = [trial.model_copy(deep=True) for trial in trials]
        for trial, value in zip(rows[label], values, strict=True):
            trial.figures["test"].accuracy.value = value
    first, second = results_table(rows).splitlines()[2:]
    assert first == "| a | 50.0, 60.0, 70.0 | 60.0 | 10.0 | 35.2 to 84.8 | - |"
    assert second.endswith(f"| {2 * stats.t.sf(4, 2):.3f} |")


def test_wrong_uses_of_ablate_are_explained(cli, colours, tmp_path):
    def error(paper, *more, data=colours, out=tmp_path / "new"):
        return cli("ablate", paper, data, "--out", out, *more, status=2).stderr

    assert "use ldamnet, dccam-mrnet" in error("field")
    assert "It has: whole, baselines, attention" in error("ldamnet", "--table", "heads")
    assert "no setting heads" in error("ldamnet", "--set", "heads=2")
    assert "in use" in error("ldamnet", out=colours)
    assert "no new photos" in error("ldamnet", "--field", colours / "train")
    untested = colour_dataset(tmp_path / "data", (("train", 2), ("val", 1)))
    assert "no test split" in error("ldamnet", data=untested)
    assert not (tmp_path / "new").exists()
    (tmp_path / "results.json").write_text('{"recipe": "adclr"}')
    assert "tables of adclr" in error("ldamnet", out=tmp_path)
    (tmp_path / "results.json").write_text("[]")
    assert "is damaged" in error("ldamnet", out=tmp_path)


def filtered_model(path, *filters):
    model = onnx.load(colour_model(path))
    spec = json.loads(model.metadata_props[0].value)
    spec["preprocessing"]["filters"] = [{"name": name} for name in filters]
    onnx.helper.set_model_props(model, {"leafscout": json.dumps(spec)})
    onnx.save(model, path)
    return path


def test_a_model_whose_filter_needs_opencv_says_so(cli, tmp_path, monkeypatch):
    model, photo = filtered_model(tmp_path / "m.onnx", "otsu"), save(scene(), tmp_path / "a.jpg")
    cli("diagnose", photo, "--model", model)
    monkeypatch.setitem(sys.modules, "cv2", None)
    message = cli("diagnose", photo, "--model", model, status=2).stderr
    assert "otsu filter needs OpenCV" in message and ".[train]" in message


def test_a_filter_reaches_the_network_but_hides_no_flaw_of_the_photo(tmp_path):
    dark = ImageEnhance.Brightness(scene(tint=TINTS["red"])).enhance(0.15)
    plain = leafscout.load(colour_model(tmp_path / "a.onnx")).examine(dark)
    stretched = leafscout.load(filtered_model(tmp_path / "b.onnx", "stretch")).examine(dark)
    assert stretched.outputs.logits.sum() > 3 * plain.outputs.logits.sum()
    assert stretched.diagnosis.retake == plain.diagnosis.retake is not None


def test_a_tables_figures_are_drawn(cli, colours, tmp_path):
    settings = [*QUICK, "--set=gan_epochs=1", '--set=per_class={"red": 4}']
    cli("ablate", "adclr", colours, "--out", tmp_path, "--table", "whole", "--figures", *settings)
    kinds = {"scores", "curves", "classes", "filters", "feature-maps", "activations", "generated"}
    files = list((tmp_path / "figures").iterdir())
    assert {file.stem.removeprefix("whole-") for file in files} == kinds
    assert all(np.asarray(Image.open(file)).std() > 10 for file in files)


def test_ldamnets_activation_map_is_its_head_applied_at_each_place():
    network = find_recipe("ldamnet").build(Task(labels=("a", "b"), tomato=False)).eval()
    pixels = np.asarray(scene(size=(128, 128)))
    stages, heat, probabilities = look_inside(network, pixels)
    assert [len(stage) for stage in stages] == [32, 16, 8, 4]
    maps = network.stages(network.encoder(torch.tensor(pixels)[None]))[0]
    expected = torch.einsum("c,chw->hw", network.head.weight[probabilities.argmax()], maps)
    torch.testing.assert_close(16 * heat, expected.relu(), rtol=0, atol=1e-4)
