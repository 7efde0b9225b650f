"""An evaluation as one HTML page."""

from collections.abc import Sequence
from pathlib import Path

from leafscout.evaluation.figures import figures
from leafscout.evaluation.metrics import named
from leafscout.evaluation.predictions import Prediction
from leafscout.evaluation.scores import Scores
from leafscout.evaluation.summary import remarks, tables
from leafscout.reports.html import write_page

_WORST = 24


def write_evaluation(
    file: Path, model: str, scores: Scores, predictions: Sequence[Prediction]
) -> None:
    wrong = [prediction for prediction in named(predictions) if not prediction.right]
    write_page(
        file,
        "evaluation.html",
        title=f"Evaluation of {model}",
        remarks=remarks(scores),
        tables=tables(scores),
        figures=figures(scores),
        worst=sorted(wrong, key=lambda prediction: -prediction.confidence)[:_WORST],
    )
