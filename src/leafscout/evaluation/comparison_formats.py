"""A comparison as Markdown, CSV, LaTeX or JSON."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import asdict

from leafscout.evaluation.compare import Entry
from leafscout.evaluation.summary import Table, span
from leafscout.progress import printable
from leafscout.reports.as_csv import as_text
from leafscout.reports.text_table import percent

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
)


def _table(entries: Sequence[Entry]) -> Table:
    return [
        ["model", "n", "accuracy", "95% interval", "macro F1", "p", "parameters", "MB", "ms"],
        *(
            [
                printable(entry.model),
                str(entry.n),
                percent(entry.accuracy),
                span(entry.accuracy_interval),
                percent(entry.macro_f1),
                "" if entry.p_value is None else f"{entry.p_value:.2g}",
                f"{entry.parameters:,}",
                f"{entry.megabytes:.1f}",
                f"{entry.milliseconds:.1f}",
            ]
            for entry in entries
        ),
    ]


def _markdown(entries: Sequence[Entry]) -> str:
    header, *rows = (
        [re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", cell) for cell in row] for row in _table(entries)
    )
    rule = ["---", *["---:"] * (len(header) - 1)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def _latex(entries: Sequence[Entry]) -> str:
    table = _table(entries)
    header, *rows = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in table)
    begin = rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}"
    return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])


def _csv(entries: Sequence[Entry]) -> str:
    rows = [asdict(entry) for entry in entries]
    for row in rows:
        row["accuracy_low"], row["accuracy_high"] = row.pop("accuracy_interval")
    csv.writer(out := io.StringIO()).writerows([rows[0], *(map(as_text, r.values()) for r in rows)])
    return out.getvalue()


def _json(entries: Sequence[Entry]) -> str:
    return json.dumps([asdict(entry) for entry in entries], indent=2) + "\n"


FORMATS: dict[str, Callable[[Sequence[Entry]], str]] = {
    "markdown": _markdown,
    "csv": _csv,
    "latex": _latex,
    "json": _json,
}
