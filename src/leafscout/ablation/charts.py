"""A table's figures that need no photo."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from leafscout.ablation.results import Trial
from leafscout.methods.ldamnet.losses import gce, rce


def table_charts(rows: dict[str, Trial], runs: Path) -> Iterator[tuple[str, Figure]]:
    yield "scores", _scores(rows)
    yield "curves", _curves(rows, runs)
    yield "classes", _classes(rows)


def _scores(rows: dict[str, Trial]) -> Figure:
    figure = Figure((10, 1.2 + 0.35 * len(rows)), layout="constrained")
    accuracy, training, scoring = figure.subplots(1, 3, sharey=True)
    names, tests = list(rows), [trial.figures["test"] for trial in rows.values()]
    accuracy.barh(names, [test.accuracy.value for test in tests])
    accuracy.hlines(names, *np.transpose([test.accuracy.interval or () for test in tests]), "k")
    accuracy.set(xlabel="Test accuracy, with its 95% interval", xlim=(0, 1))
    accuracy.invert_yaxis()
    training.barh(names, [trial.training_seconds for trial in rows.values()])
    training.set(xlabel="Seconds to train")
    scoring.barh(names, [test.seconds for test in tests])
    scoring.set(xlabel="Seconds to score the filtered test photos")
    return figure


def _curves(rows: dict[str, Trial], runs: Path) -> Figure:
    figure = Figure((12, 3.4), layout="constrained")
    panels = dict(
        zip(("train_loss", "val_loss", "val_accuracy"), figure.subplots(1, 3), strict=True)
    )
    for label, trial in rows.items():
        file = runs / trial.run / "history.csv"
        history = np.genfromtxt(file, delimiter=",", names=True, ndmin=1)
        for column, axes in panels.items():
            axes.plot(history["epoch"], history[column], ".-", markersize=2, label=label)
            axes.set(xlabel="Epoch", ylabel=column.replace("_", " ").capitalize())
    figure.legend(*panels["val_loss"].get_legend_handles_labels(), loc="outside right center")
    return figure


def _classes(rows: dict[str, Trial]) -> Figure:
    """Each row's confusion matrix, and each class's precision, recall and F1."""
    figure = Figure((9, 3.8 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), 2, squeeze=False, width_ratios=(3, 1))
    for (label, trial), (matrix, table) in zip(rows.items(), grid, strict=True):
        counts, places = np.array(trial.confusion), range(len(trial.labels))
        right, named, true = counts.diagonal(), counts.sum(0), counts.sum(1)
        shares = right[:, None] / np.stack([named, true, (named + true) / 2], 1).clip(min=0.5)
        for axes, cells in ((matrix, counts), (table, (100 * shares).round().astype(int))):
            axes.imshow(cells, "Greens", aspect="auto", vmin=0, vmax=1.6 * cells.max() + 1)
            for row, column in np.argwhere(cells):
                axes.text(column, row, cells[row, column], ha="center", va="center")
        matrix.set_xticks(places, trial.labels, rotation=30, ha="right")
        matrix.set_yticks(places, trial.labels)
        matrix.set(title=label, xlabel="Predicted", ylabel="True")
        table.set_xticks(range(3), ("precision", "recall", "F1"))
        table.set_yticks(())
    return figure


def loss_chart() -> Figure:
    """LDAMNet's losses against the probability of the true class."""
    figure = Figure((5, 3.4), layout="constrained")
    axes, p = figure.add_subplot(), torch.linspace(0.01, 1, 200)
    axes.plot(p, -p.log(), "k", label="CE")
    axes.plot(p, gce(p.log()), "k:", label="GCE, q = 0.7")
    for alpha in (-0.3, 0, 0.6, 1.2):
        axes.plot(p, rce(p.log(), alpha), label=f"RCE, alpha = {alpha}, beta = 0.6")
    axes.set(xlabel="Probability of the true class", ylabel="Loss")
    axes.legend()
    return figure
