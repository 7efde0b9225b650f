"""Fill the tables in docs/methods from the JSON files in docs/methods/results.

A page asks for one with `<!-- FILE TABLE -->`, and ends it with `<!-- end -->`.
"""

import json
import re
import shlex
from pathlib import Path

import numpy as np

from leafscout.ablation.markdown import markdown, points, results_table, with_interval
from leafscout.ablation.plan import plan_tables
from leafscout.ablation.results import Results, Trial
from leafscout.methods.registry import find_recipe

PAGES = Path(__file__).parents[1] / "docs" / "methods"
RESULTS = PAGES / "results"
# Test accuracy in percent, as each paper gives it.
CLAIMS = {"ldamnet": "98.71", "dccam-mrnet": "97.0", "ca-cssae": "99.5", "adclr": "96.6"}


def rows_of(file: str, table: str) -> dict[str, list[Trial]]:
    return Results.read(RESULTS / f"{file}.json").tables[table]


def photos(trial: Trial) -> int:
    return trial.training_photos or trial.figures["train"].accuracy.n


def side(trial: Trial) -> int:
    return find_recipe(trial.settings["name"], trial.settings).size


def comparison() -> str:
    files = [f"{paper}{size}" for paper in CLAIMS for size in ("", "-full")]
    tables = [rows_of(file, "whole") for file in files if (RESULTS / f"{file}.json").exists()]
    rows = [(name, trial) for table in tables for name, (trial,) in table.items()]
    baselines = rows_of("dccam-mrnet", "baselines").items()
    rows += [(name, trial) for name, (trial,) in baselines if name not in CLAIMS]
    latency = json.loads((RESULTS / "speed.json").read_text())["models"]
    header = ["model", "paper", "lab", "field", "M parameters", "M MACs", "ms", "start", "training"]
    return markdown(
        header,
        (
            [
                f"[{name}]({name}.md)" if name in CLAIMS else name,
                CLAIMS.get(name, "-"),
                with_interval(trial.figures["test"]),
                with_interval(trial.figures["field"]),
                f"{trial.parameters / 1e6:.2f}",
                f"{trial.macs / 1e6:,.0f}",
                f"{latency[name]:.0f}",
                "ImageNet" if find_recipe(name, trial.settings).pretrained else "random",
                f"{trial.epochs} x {photos(trial):,} at {side(trial)} px",
            ]
            for name, trial in rows
        ),
    )


def filters() -> str:
    speed = json.loads((RESULTS / "speed.json").read_text())["filters"]
    rows = ([name, one["side"], one["n"], one["ms"]] for name, one in speed.items())
    return markdown(["filter", "side", "photos", "ms"], rows)


def cornernet() -> str:
    runs = {
        "plantvillage": "PlantVillage, 10 epochs",
        "plantvillage-context": "PlantVillage, 5 epochs with `context`",
        "plantdoc": "PlantDoc, 14 epochs",
    }
    rows = []
    for file, title in runs.items():
        scores = json.loads((RESULTS / f"cornernet-{file}.json").read_text())
        map50 = "{:.3f} ({:.2f} to {:.2f})".format(scores["map50"], *scores["map50_interval"])
        others = (f"{scores[name]:.3f}" for name in ("leaf_ap50", "mean_iou", "accuracy"))
        rows.append([title, scores["n"], map50, *others])
    header = ["run", "test photos", "mAP@0.5", "AP for any leaf", "mean IoU", "photo's class right"]
    return markdown(header, rows)


def command(file: str, table: str, trial: Trial) -> str:
    """The shortest one that gives the first row's settings."""
    paper = trial.settings["name"]
    used, choices = find_recipe(paper, trial.settings).model_dump(), []
    for reduced in (False, True):
        plan = plan_tables(paper, [table], {}, (), reduced=reduced)[table]
        usual = next(iter(plan.rows.values())).model_dump()
        changes = [f"{name}={spell(value)}" for name, value in used.items() if usual[name] != value]
        choices.append(["--reduced"] * reduced + [f"--set {shlex.quote(c)}" for c in changes])
    data = "rice" if "rice" in file else "full/plantvillage" if "full" in file else "plantvillage"
    words = ["leafscout ablate", paper, data, f"--out {file}"]
    words += [] if file.endswith("-tables") else [f"--table {table}"]
    words += ["--field plantdoc"] * ("field" in trial.figures) + min(choices, key=len)
    lines = [""]
    for word in words:
        if len(lines[-1] + word) > 96:
            lines.append("  ")
        lines[-1] += f"{word} "
    return "```sh\n" + "\\\n".join(lines).rstrip() + "\n```"


def spell(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(str, value)) or "none"
    return value if isinstance(value, str) else json.dumps(value)


def classes(trial: Trial) -> str:
    counts = np.array(trial.confusion)
    right, named, true = counts.diagonal(), counts.sum(0).clip(min=1), counts.sum(1)
    shares = zip(right / named, right / true, 2 * right / (named + true), strict=True)
    rows = ([label, *map(points, row)] for label, row in zip(trial.labels, shares, strict=True))
    test = trial.figures["test"]
    return (
        markdown(["class", "precision", "recall", "F1"], rows)
        + f"\n\nMean one-against-the-rest accuracy is {points(test.one_vs_rest_accuracy)}, "
        + f"and mean ROC area {test.auc:.4f}."
    )


def block(file: str, table: str) -> str:
    if file == "all":
        return {"comparison": comparison, "filters": filters, "cornernet": cornernet}[table]()
    tables = Results.read(RESULTS / f"{file}.json").tables
    name = {"classes": "whole", "every": next(iter(tables))}.get(table, table)
    first = next(iter(tables[name].values()))[0]
    if table == "classes":
        return classes(first)
    train, test = photos(first), first.figures["test"].accuracy.n
    epochs = f"{first.epochs} epoch{'s' * (first.epochs > 1)}"
    budget = f"{epochs} at {side(first)} px in {first.training_seconds:.0f} s"
    facts = f"{train:,} training and {test:,} test photos; {budget} ({first.device})."
    shown = [results_table(tables[name])]
    if table == "every":
        shown = [f"### `{title}`\n\n{results_table(rows)}" for title, rows in tables.items()]
    return "\n\n".join([command(file, name, first), facts, *shown])


def filled(page: str) -> str:
    return re.sub(
        r"<!-- (\S+) (\S+) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} {found[2]} -->\n{block(found[1], found[2])}\n<!-- end -->",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for path in PAGES.glob("*.md"):
        path.write_text(filled(path.read_text()))
