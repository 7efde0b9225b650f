from pathlib import Path
from typing import Annotated

import typer

from leafscout.errors import LeafscoutError
from leafscout.progress import note


def boxes(
    data: Annotated[
        Path, typer.Argument(metavar="DATA", help="Annotated photos, or one folder a class.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="A new folder, outside DATA.")],
) -> None:
    """Copy photos with their boxes as Pascal VOC files, to check or correct in LabelImg.

    Photos that have only a class get model-labelled boxes from the leaf finder.
    """
    from leafscout.datasets.annotations.read import read_boxed
    from leafscout.datasets.annotations.write import write_boxed

    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise LeafscoutError(f"{out} is in use: choose a new or empty folder")
    if out.resolve().is_relative_to(data.resolve()):
        raise LeafscoutError(f"{out} is inside {data}, whose photos would then be there twice")
    samples, causes = read_boxed([data])
    write_boxed(samples, out)
    note(f"Wrote {len(samples)} photos with {sum(len(s.boxes) for s in samples)} boxes to {out}")
    raise typer.Exit(1 if causes else 0)
