"""An evaluation's figures, as SVG that a paper can use."""

import io
import warnings
from collections.abc import Callable

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leafscout.evaluation.scores import Curve, Scores


def figures(scores: Scores) -> dict[str, bytes]:
    drawings: dict[str, Callable[[Axes, Scores], None]] = {
        "Confusion matrix": _confusion,
        "ROC curves": _roc,
        "Precision and recall": _precision_recall,
        "Calibration": _calibration,
        "Risk against coverage": _risk,
    }
    return {title: _svg(draw, scores) for title, draw in drawings.items() if scores.n}


def _svg(draw: Callable[[Axes, Scores], None], scores: Scores) -> bytes:
    # Class names are users' text: never mathematics, and drawn by the viewer's own fonts.
    settings = {"text.parse_math": False, "svg.fonttype": "none", "font.size": 9}
    with matplotlib.rc_context(settings), warnings.catch_warnings(action="ignore"):  # type: ignore[arg-type]
        figure = Figure(figsize=(4.4, 4))
        draw(figure.add_subplot(), scores)
        figure.savefig(out := io.BytesIO(), format="svg", bbox_inches="tight")
    return out.getvalue()


def _confusion(axes: Axes, scores: Scores) -> None:
    rows = list(scores.confusion)
    columns = [*rows, *(name for name in scores.confusion[rows[0]] if name not in rows)]
    counts = np.array([[scores.confusion[row][column] for column in columns] for row in rows])
    shares = counts / counts.sum(1, keepdims=True)
    axes.imshow(shares, cmap="Greens", vmin=0, vmax=1, interpolation="none")
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.6 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    axes.set_xticks(range(len(columns)), columns, rotation=45, ha="right")
    axes.set_yticks(range(len(rows)), rows)
    axes.set(xlabel="Predicted", ylabel="True")


def _curves(axes: Axes, curves: dict[str, Curve], x: str, y: str) -> None:
    for index, (name, curve) in enumerate(curves.items()):
        if curve:
            axes.plot(*zip(*curve, strict=True), label=name, ls=("-", "--", ":")[index // 10 % 3])
    axes.set(xlabel=x, ylabel=y, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    axes.grid(alpha=0.25)
    if len(curves) > 1:
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _roc(axes: Axes, scores: Scores) -> None:
    curves = {name: one.roc_curve for name, one in scores.by_class.items()}
    _curves(axes, curves, "False positive rate", "True positive rate")


def _precision_recall(axes: Axes, scores: Scores) -> None:
    curves = {name: one.pr_curve for name, one in scores.by_class.items()}
    _curves(axes, curves, "Recall", "Precision")


def _calibration(axes: Axes, scores: Scores) -> None:
    points = [(one.confidence, one.accuracy) for one in scores.calibration]
    _curves(axes, {"": points}, "Confidence", "Share right")
    axes.axline((0, 0), slope=1, color="grey", ls=":")
    for one, point in zip(scores.calibration, points, strict=True):
        axes.plot(*point, "oC0")
        axes.annotate(f"n={one.n}", point, (4, -10), textcoords="offset points", size=7)


def _risk(axes: Axes, scores: Scores) -> None:
    _curves(axes, {"": scores.risk_coverage}, "Share answered, surest first", "Share wrong")
    axes.set_ylim(0, max(0.1, *(1.1 * risk for _, risk in scores.risk_coverage)))
