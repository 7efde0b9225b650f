"""Arguments and options that several commands share."""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from leafscout.errors import LeafscoutError

Data = Annotated[
    list[Path],
    typer.Argument(
        metavar="DATA...",
        help="Folders with one folder a class (under train/, val/ and test/ or not), "
        "or CSV lists with the columns path and label.",
    ),
]
TableOrJson = Annotated[Literal["table", "json"], typer.Option("--format", case_sensitive=False)]
SplitChoice = Annotated[
    Literal["train", "val", "test", "all"] | None,
    typer.Option(
        case_sensitive=False, help="Default: test, or all photos where the data has no splits."
    ),
]
Report = Annotated[
    Path | None, typer.Option(metavar="FILE.html", help="Also write one self-contained page.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace output files that exist.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Change a setting of the recipe. Repeatable."),
]
Cache = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Keep the frozen backbones' output here, for later runs."),
]


def parse_settings(settings: list[str] | None) -> dict[str, Any]:
    parsed = {}
    for setting in settings or ():
        name, equals, value = setting.partition("=")
        if not equals:
            raise LeafscoutError(f"--set takes NAME=VALUE, not {setting!r}")
        structured = value.startswith("{") or value == "null"
        try:
            parsed[name.strip().replace("-", "_")] = json.loads(value) if structured else value
        except ValueError:
            raise LeafscoutError(f"the value in --set {setting} is not valid JSON") from None
    return parsed
