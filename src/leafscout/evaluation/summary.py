"""Scores as tables of text, for the terminal and the page alike."""

from leafscout.evaluation.scores import Interval, Rate, Scores
from leafscout.reports.text_table import percent

type Table = list[list[str]]

_DECISIONS = {
    "leaves_diagnosed": "leaves diagnosed",
    "right_when_diagnosed": "right when diagnosed",
    "listed_when_unsure": "truth listed when unsure",
    "leaves_refused": "leaves refused",
    "others_diagnosed": "other photos diagnosed",
    "untaught_diagnosed": "untaught classes diagnosed",
    "late_blight_flagged": "late blight named or warned of",
    "false_late_blight_flags": "the same, on other leaves",
}


def span(interval: Interval | None) -> str:
    return f"{interval[0]:.1%} to {interval[1]:.1%}" if interval else ""


def tables(scores: Scores) -> dict[str, Table]:
    """Each table's first row is its header. Tables with nothing to say are left out."""
    header, n = ["value", "95% interval", "n"], str(scores.n)
    taught = scores.taught_accuracy
    naming = [
        ["accuracy", percent(scores.accuracy), span(scores.accuracy_interval), n],
        ["macro F1", percent(scores.macro_f1), span(scores.macro_f1_interval), n],
        ["MCC", f"{scores.mcc or 0:.3f}", "", n],
        ["calibration error", f"{scores.ece or 0:.3f}", "", n],
    ]
    everything = {
        "Overall": [
            ["measure", *header],
            *(naming if scores.n else []),
            *_rows({"accuracy on taught classes": taught} if taught else {}),
            *_rows({_DECISIONS[name]: rate for name, rate in scores.decisions}),
        ],
        "By source": [
            ["source", "accuracy", *header[1:], "diagnosed", "of those, right", "refused"],
            *(
                [
                    name + (" (lab)" if source.lab else ""),
                    *_cells(source.accuracy),
                    percent(source.decisions.leaves_diagnosed.value),
                    percent(source.decisions.right_when_diagnosed.value),
                    percent(source.decisions.leaves_refused.value),
                ]
                for name, source in scores.by_source.items()
                if source.accuracy.n and len(scores.by_source) > 1
            ),
        ],
        "By class": [
            ["class", "n", "precision", "recall", "specificity", "F1", "AUC"],
            *(
                [name, str(c.n), *map(percent, (c.precision, c.recall, c.specificity, c.f1, c.auc))]
                for name, c in scores.by_class.items()
            ),
        ],
        "Robustness": [["photos", "accuracy", *header[1:]], *_rows(scores.robustness)],
        "Consistency": [["photos", "same answer", *header[1:]], *_rows(scores.consistency)],
    }
    return {title: table for title, table in everything.items() if len(table) > 1}


def remarks(scores: Scores) -> list[str]:
    unknown = ", ".join(scores.unknown_labels)
    settings = {source.lab for source in scores.by_source.values() if source.accuracy.n}
    listed = scores.mean_listed_when_unsure
    candidates = [
        (listed, f"An unsure answer lists {listed or 0:.1f} conditions on average."),
        (unknown, f"The model has no class {unknown}: those photos count as wrong."),
        (scores.doubtful, f"{scores.doubtful} photos with doubtful disease names are not scored."),
        (scores.unreadable, f"{len(scores.unreadable)} photos could not be read."),
        (len(settings) > 1, "The overall figures mix lab and field photos: see each source."),
    ]
    return [text for applies, text in candidates if applies]


def _cells(rate: Rate) -> list[str]:
    return [percent(rate.value), span(rate.interval), str(rate.n)]


def _rows(rates: dict[str, Rate]) -> Table:
    return [[name, *_cells(rate)] for name, rate in rates.items() if rate.n]
