from pathlib import Path
from typing import Annotated

import typer

from leafscout.cli.options import Overwrite
from leafscout.files import claim_output


def export(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A folder made by `train`.")],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The model file to write.")],
    overwrite: Overwrite = False,
) -> None:
    """Write a run's best epoch as one self-describing ONNX file.

    The file is checked against torch and calibrated, both on the run's val photos.
    """
    from leafscout.training.export import export
    from leafscout.training.run import Run

    opened = Run.open(run)
    # The run's own model is made from the same checkpoint, so nothing is lost.
    claim_output(out, overwrite=overwrite or out.resolve() == opened.model.resolve())
    export(opened, out)
