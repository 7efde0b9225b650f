"""Results as Markdown tables."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import stats

from leafscout.ablation.results import Figures, Trial


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, rule, *rows))


def points(share: float | None) -> str:
    return "-" if share is None else f"{100 * share:.1f}"


def with_interval(figures: Figures) -> str:
    low, high = figures.accuracy.interval or (None, None)
    return f"{points(figures.accuracy.value)} ({points(low)} to {points(high)})"


def results_table(rows: dict[str, list[Trial]]) -> str:
    """In percent. F1 and mAP are of the test photos."""
    if any(len(trials) > 1 for trials in rows.values()):
        return _folds_table(rows)
    field = all("field" in trial.figures for (trial,) in rows.values())
    header = ["row", "train", "val", "test (95% interval)", "F1", "mAP", "parameters", "M MACs"]
    return markdown(
        header + ["field"] * field,
        (
            [
                label,
                *(points(trial.figures[split].accuracy.value) for split in ("train", "val")),
                with_interval(trial.figures["test"]),
                points(trial.figures["test"].f1),
                points(trial.figures["test"].average_precision),
                f"{trial.parameters:,}",
                f"{trial.macs / 1e6:,.1f}",
                *([with_interval(trial.figures["field"])] if field else []),
            ]
            for label, (trial,) in rows.items()
        ),
    )


def _folds_table(rows: dict[str, list[Trial]]) -> str:
    scores = {
        label: np.array([trial.figures["test"].accuracy.value for trial in trials])
        for label, trials in rows.items()
    }
    first, lines = next(iter(scores.values())), []
    for label, folds in scores.items():
        mean, margin = folds.mean(), stats.t.ppf(0.975, len(folds) - 1) * stats.sem(folds)
        varies = np.ptp(folds - first) > 1e-9
        lines.append(
            [
                label,
                ", ".join(map(points, folds)),
                points(mean),
                points(folds.std(ddof=1)),
                f"{points(max(mean - margin, 0))} to {points(min(mean + margin, 1))}",
                f"{stats.ttest_rel(folds, first).pvalue:.3f}" if varies else "-",
            ]
        )
    return markdown(["row", "folds", "mean", "deviation", "95% interval", "p, paired t"], lines)
