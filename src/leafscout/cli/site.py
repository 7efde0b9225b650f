from pathlib import Path
from typing import Annotated

import typer

from leafscout.cli.options import Overwrite
from leafscout.cli.serve import ModelChoice
from leafscout.progress import note


def site(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder to write.")],
    model: ModelChoice = "fast",
    runtime: Annotated[
        Path | None,
        typer.Option(metavar="FILE.tgz", help="A copy of the onnxruntime-web npm package."),
    ] = None,
    overwrite: Overwrite = False,
) -> None:
    """Write the phone page as a static app that works with no signal.

    Unless --runtime is given, the first run downloads onnxruntime-web (35 MB) from npm.
    """
    from leafscout.web.site import write_site

    size = write_site(folder, model, runtime, overwrite=overwrite)
    note(f"The app is in {folder} ({size / 1e6:.0f} MB). Put it on any static HTTPS host.")
