import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from leafscout.cli.options import TableOrJson
from leafscout.errors import LeafscoutError
from leafscout.photos.find import find_photos
from leafscout.reports.text_table import text_table

_SIZES = {"12 megapixels": (4032, 3024), "256 pixels": (256, 256)}


def benchmark(
    folder: Annotated[
        Path | None,
        typer.Argument(exists=True, metavar="[PHOTOS]", help="Default: generated photos."),
    ] = None,
    seconds: Annotated[float, typer.Option(min=0, help="How long to time each figure.")] = 3,
    output_format: TableOrJson = "table",
) -> None:
    """Measure this machine's photos per second, for each embedded model."""
    from leafscout.speed import make_photo, photos_per_second

    with tempfile.TemporaryDirectory() as scratch:
        sets = (
            {str(folder): list(find_photos([folder]))}
            if folder
            else {k: [make_photo(Path(scratch, f"{k}.jpg"), *size)] for k, size in _SIZES.items()}
        )
        if not all(sets.values()):
            raise LeafscoutError(f"no photos in {folder}")
        rates = {name: photos_per_second(paths, seconds) for name, paths in sets.items()}
    if output_format == "json":
        print(json.dumps(rates, indent=2))
        return
    rows = [[name, *(f"{rate:.1f}" for rate in row.values())] for name, row in rates.items()]
    print(text_table([["photos/s", *next(iter(rates.values()))], *rows]))
