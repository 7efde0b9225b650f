from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from leafscout.cli.options import Data, Overwrite
from leafscout.errors import LeafscoutError
from leafscout.files import claim_output
from leafscout.progress import note


def split(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE.csv", help="The manifest to write.")],
    val: Annotated[float, typer.Option(min=0, max=1, help="The share for val.")] = 0.15,
    test: Annotated[float, typer.Option(min=0, max=1, help="The share for test.")] = 0.15,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Split by leaf and by class, as a manifest that `train` and `evaluate` read.

    Copies and shots of one leaf stay together. No file is moved.

    Example: leafscout split my-photos/ --out my-photos/manifest.csv
    """
    from leafscout.datasets.manifest import write_manifest
    from leafscout.datasets.read import read_datasets
    from leafscout.datasets.sample import SPLITS
    from leafscout.datasets.split import split_samples
    from leafscout.datasets.verify import readable_samples

    if val + test >= 1:
        raise LeafscoutError("--val and --test leave nothing to train on")
    claim_output(out, overwrite=overwrite)
    shares = dict(zip(SPLITS, (1 - val - test, val, test), strict=True))
    listed = read_datasets(data)
    samples = split_samples(readable_samples(listed), shares, seed)
    write_manifest(samples, out)
    counts = Counter(sample.split for sample in samples)
    note(f"Wrote {out}: {', '.join(f'{counts[name]} {name}' for name in SPLITS)}")
    raise typer.Exit(1 if len(samples) < len(listed) else 0)
