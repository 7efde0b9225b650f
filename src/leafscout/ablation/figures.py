"""Write the figures of finished tables."""

import io
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from leafscout.ablation.charts import loss_chart, table_charts
from leafscout.ablation.pictures import table_pictures
from leafscout.ablation.results import Results
from leafscout.files import write_whole
from leafscout.training.run import Run


def write_figures(results: Results, tables: Iterable[str], folder: Path) -> None:
    (out := folder / "figures").mkdir(exist_ok=True)
    # Class names are users' text: never mathematics, and perhaps in a script that the font lacks.
    settings = matplotlib.rc_context({"text.parse_math": False, "font.size": 8})
    with settings, warnings.catch_warnings(action="ignore"):
        for name, figure in _figures(results, tables, folder / "runs"):
            figure.savefig(file := io.BytesIO(), format="png", dpi=110)
            write_whole(out / f"{name}.png", file.getvalue())


def _figures(results: Results, tables: Iterable[str], runs: Path) -> Iterator[tuple[str, Figure]]:
    if results.recipe == "ldamnet":
        yield "losses", loss_chart()
    for table in tables:
        # Of a cross-validated row, the first fold.
        rows = {label: trials[0] for label, trials in results.tables[table].items()}
        opened = {label: Run.open(runs / trial.run) for label, trial in rows.items()}
        for name, figure in chain(table_charts(rows, runs), table_pictures(opened)):
            yield f"{table}-{name}", figure
