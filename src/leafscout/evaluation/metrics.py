"""From predictions to scores."""

import warnings
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn import metrics

from leafscout.datasets.known import source_facts
from leafscout.diagnosis.result import Status
from leafscout.evaluation.intervals import middle_95, rate, resampled_weights
from leafscout.evaluation.predictions import Prediction
from leafscout.evaluation.scores import (
    CalibrationBin,
    ClassScores,
    Curve,
    Decisions,
    Rate,
    Scores,
    SourceScores,
)

_CURVE_POINTS = 200
_BINS = 10


def named(predictions: Sequence[Prediction]) -> list[Prediction]:
    return [prediction for prediction in predictions if prediction.role == "named"]


def accuracy(predictions: Sequence[Prediction]) -> Rate:
    return _share(named(predictions), lambda p: p.right)


def score(predictions: Sequence[Prediction]) -> Scores:
    sources: dict[str, list[Prediction]] = {}
    for prediction in predictions:
        sources.setdefault(prediction.sample.source, []).append(prediction)
    overall = accuracy(predictions)
    scores = Scores(
        n=overall.n,
        accuracy=overall.value,
        accuracy_interval=overall.interval,
        decisions=_decisions(predictions),
        by_source={
            name: SourceScores(
                lab=source_facts(name).lab, accuracy=accuracy(part), decisions=_decisions(part)
            )
            for name, part in sources.items()
        },
        doubtful=sum(p.role == "doubtful" for p in predictions),
        unreadable=[p.sample.path for p in predictions if p.role == "unreadable"],
    )
    if leaves := named(predictions):
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of a lone class.
            _add_class_scores(scores, leaves)
        _add_confidence_scores(scores, leaves)
    if lengths := [len(p.in_play) for p in leaves if p.in_play]:
        scores.mean_listed_when_unsure = float(np.mean(lengths))
    return scores


def _share(predictions: Sequence[Prediction], test: Callable[[Prediction], bool]) -> Rate:
    return rate(predictions, [test(prediction) for prediction in predictions])


def _decisions(predictions: Sequence[Prediction]) -> Decisions:
    leaves = named(predictions)
    at_risk = [p for p in leaves if "late_blight" in p.labels]
    return Decisions(
        late_blight_flagged=_share(
            [p for p in at_risk if p.sample.label == "late_blight"], lambda p: p.flags_late_blight
        ),
        false_late_blight_flags=_share(
            [p for p in at_risk if p.sample.label != "late_blight"], lambda p: p.flags_late_blight
        ),
        leaves_diagnosed=_share(leaves, lambda p: p.status is Status.DIAGNOSED),
        right_when_diagnosed=accuracy([p for p in leaves if p.status is Status.DIAGNOSED]),
        listed_when_unsure=_share(
            [p for p in leaves if p.in_play], lambda p: p.sample.label in p.in_play
        ),
        leaves_refused=_share(
            [p for p in predictions if p.role in {"named", "doubtful"}],
            lambda p: p.status is Status.NOT_TOMATO_LEAF,
        ),
        untaught_diagnosed=_share(
            [p for p in leaves if not p.taught], lambda p: p.status is Status.DIAGNOSED
        ),
        others_diagnosed=_share(
            [p for p in predictions if p.role == "other"], lambda p: p.status is Status.DIAGNOSED
        ),
    )


def _add_class_scores(scores: Scores, leaves: Sequence[Prediction]) -> None:
    names, codes = np.unique([(p.sample.label, p.label) for p in leaves], return_inverse=True)
    truth, guess = codes.reshape(-1, 2).T
    present = np.unique(truth)

    def macro_f1(weights: NDArray[np.int_]) -> float:
        drawn = np.unique(truth[weights > 0])
        return float(
            metrics.f1_score(
                truth, guess, labels=drawn, average="macro", sample_weight=weights, zero_division=0
            )
        )

    scores.macro_f1 = macro_f1(np.ones_like(truth))
    scores.macro_f1_interval = middle_95([macro_f1(w) for w in resampled_weights(leaves)])
    scores.mcc = float(metrics.matthews_corrcoef(truth, guess))
    scores.unknown_labels = sorted({p.sample.label for p in leaves if not p.taught})
    if scores.unknown_labels:
        scores.taught_accuracy = accuracy([p for p in leaves if p.taught])
    matrix = metrics.confusion_matrix(truth, guess)
    table = metrics.precision_recall_fscore_support(
        truth, guess, labels=present, average=None, zero_division=0
    )
    for code, precision, recall, f1, count in zip(present, *table, strict=True):
        name, positive = str(names[code]), truth == code
        evidence = [p.probability(name) for p in leaves]
        alone = positive.all()
        false_rates, true_rates, _ = metrics.roc_curve(positive, evidence)
        precisions, recalls, _ = metrics.precision_recall_curve(positive, evidence)
        scores.confusion[name] = dict(zip(names.tolist(), matrix[code].tolist(), strict=True))
        scores.by_class[name] = ClassScores(
            n=count,
            precision=precision,
            recall=recall,
            specificity=None if alone else metrics.recall_score(~positive, guess != code),
            f1=f1,
            auc=None if alone else metrics.roc_auc_score(positive, evidence),
            average_precision=metrics.average_precision_score(positive, evidence),
            roc_curve=[] if alone else _curve(false_rates, true_rates),
            pr_curve=_curve(recalls, precisions),
        )


def _add_confidence_scores(scores: Scores, leaves: Sequence[Prediction]) -> None:
    surest_first = sorted(leaves, key=lambda p: -p.confidence)
    confidence = np.array([p.confidence for p in surest_first])
    right = np.array([p.right for p in surest_first])
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    scores.calibration = [
        CalibrationBin(
            n=inside.sum(), confidence=confidence[inside].mean(), accuracy=right[inside].mean()
        )
        for inside in (bins == number for number in np.unique(bins))
    ]
    scores.ece = sum(b.n * abs(b.confidence - b.accuracy) for b in scores.calibration) / len(right)
    answered = np.arange(1, len(right) + 1)
    scores.risk_coverage = _curve(answered / len(right), (~right).cumsum() / answered)


def _curve(x: NDArray[np.float64], y: NDArray[np.float64]) -> Curve:
    kept = np.unique(np.linspace(0, len(x) - 1, _CURVE_POINTS).round().astype(int))
    return list(zip(x[kept].round(4).tolist(), y[kept].round(4).tolist(), strict=True))
