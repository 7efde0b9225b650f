from pathlib import Path
from typing import Annotated

import typer

from leafscout.cli.serve import DataDir, data_folder
from leafscout.errors import LeafscoutError
from leafscout.progress import note

app = typer.Typer(no_args_is_help=True, help="Use the cases that growers have sent.")


@app.command(no_args_is_help=True)
def export(
    out: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    data_dir: DataDir = None,
) -> None:
    """Write the reviewed cases as a data set that `train` reads. The server may keep running."""
    from leafscout.web.cases.export import export_cases
    from leafscout.web.cases.store import FILE_NAME, CaseStore

    folder = data_folder(data_dir)
    if not (folder / FILE_NAME).is_file():
        raise LeafscoutError(f"no cases in {folder}: give the --data-dir that `serve` was given")
    samples = export_cases(CaseStore(folder), out)
    note(f"{len(samples)} photos of {len({one.label for one in samples})} classes are in {out}")
