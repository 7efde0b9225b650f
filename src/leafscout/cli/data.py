from pathlib import Path
from typing import Annotated, Literal

import typer

from leafscout.progress import note

app = typer.Typer(no_args_is_help=True, help="Download public data sets.")
Name = Literal["plantvillage", "plantdoc", "ccmt", "ccmt-wilt", "other-crops"]


@app.command(no_args_is_help=True)
def get(
    name: Annotated[Name, typer.Argument(case_sensitive=False)],
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: the name.")] = None,
    full: Annotated[
        bool, typer.Option("--full", help="All 14,618 PlantVillage photos, not 270 a class.")
    ] = False,
    source: Annotated[
        str | None, typer.Option(metavar="URL", help="A mirror of the makers' git repository.")
    ] = None,
) -> None:
    """Download a set's photos with git, split by leaf. Run it again to resume."""
    from leafscout.datasets.known import source_facts
    from leafscout.datasets.public import get

    folder = out or Path(name)
    samples = get(name, folder, source, full=full)
    note(f"{len(samples)} photos are in {folder}. Credit: {source_facts(name).credit}")
