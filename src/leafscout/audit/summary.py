"""Findings as tables of text, for the terminal and the page alike."""

from leafscout.audit.findings import Findings
from leafscout.datasets.sample import SPLITS
from leafscout.reports.text_table import percent


def tables(findings: Findings) -> dict[str, list[list[object]]]:
    classes = findings.classes
    splits = [s for s in (*SPLITS, "unsplit") if any(s in counts for counts in classes.values())]
    unreadable: list[list[object]] = [[*row] for row in findings.unreadable.items()]
    shown: dict[str, list[list[object]]] = {
        "Findings": [
            ["check", "result"],
            ["readable photos", findings.n],
            ["sets of copies or shots of one leaf", len(findings.duplicates)],
            ["photos with a copy in an earlier split", findings.duplicates_across_splits],
            ["sets with conflicting labels", findings.conflicting_labels],
            ["accuracy from 8 border pixels", percent(findings.background_accuracy)],
            ["accuracy from naming the largest class", percent(findings.chance_accuracy)],
            ["likely wrong labels", len(findings.likely_wrong_labels)],
            ["largest class over smallest", f"{findings.imbalance:.1f}"],
        ],
        "Classes": [
            ["class", *splits],
            *([name, *(counts.get(s, 0) for s in splits)] for name, counts in classes.items()),
        ],
    }
    return shown | ({"Unreadable": [["unreadable", "cause"], *unreadable]} if unreadable else {})
