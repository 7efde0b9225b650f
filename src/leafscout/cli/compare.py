from pathlib import Path
from typing import Annotated, Literal

import typer

from leafscout.cli.options import SplitChoice
from leafscout.errors import LeafscoutError


def compare(
    models: Annotated[
        list[str], typer.Argument(metavar="MODEL...", help="field, fast or exported files.")
    ],
    data: Annotated[Path, typer.Argument(metavar="DATA", help="Labelled photos.")],
    split: SplitChoice = None,
    output_format: Annotated[
        Literal["markdown", "csv", "latex", "json"], typer.Option("--format", case_sensitive=False)
    ] = "markdown",
) -> None:
    """Put models side by side: accuracy, size, speed and a paired test against the first.

    Example: leafscout compare field fast run/model.onnx plantdoc/
    """
    from leafscout.diagnosis.model import load
    from leafscout.evaluation.compare import compare
    from leafscout.evaluation.comparison_formats import FORMATS
    from leafscout.evaluation.predictions import choose_samples

    loaded = {name: load(name) for name in models}
    tomato, *others = {model.spec.tomato for model in loaded.values()}
    if others:
        raise LeafscoutError("these models are for different crops")
    entries = compare(loaded, choose_samples([data], split, tomato=tomato))
    print(FORMATS[output_format](entries), end="")
