from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal, get_args

import typer

from leafscout.cli.options import Overwrite, Report
from leafscout.diagnosis.embedded import DEFAULT_MODEL
from leafscout.errors import LeafscoutError
from leafscout.files import claim_output
from leafscout.photos.find import S3, find_photos

Format = Literal["table", "json", "jsonl", "csv", "geojson", "parquet"]
_THREADS_A_LONE_PHOTO = 4


def diagnose(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Photos, or folders to search.")
    ],
    model: Annotated[
        str,
        typer.Option(metavar="NAME|FILE", help="field (best), fast (bulk) or an exported file."),
    ] = DEFAULT_MODEL,
    output_format: Annotated[
        Format | None,
        typer.Option(
            "--format", case_sensitive=False, help="Default: by --out's suffix, or table."
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write here.")] = None,
    report: Report = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Add to a .jsonl file, skipping the photos in it.")
    ] = False,
    overwrite: Overwrite = False,
    leaves: Annotated[
        bool,
        typer.Option("--leaves", help="Also find each leaf, and give its disease and severity."),
    ] = False,
    annotate: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write copies with boxes, masks and evidence here."),
    ] = None,
    finder: Annotated[
        str | None, typer.Option(metavar="FILE", help="Find leaves with this exported detector.")
    ] = None,
    same_plant: Annotated[
        bool, typer.Option("--same-plant", help="The photos show one plant: give one verdict.")
    ] = False,
    cluster: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS", help="Run on this Dask scheduler's workers. `local` starts one."
        ),
    ] = None,
) -> None:
    """Name the disease in each photo, say how sure that is, and what to do.

    Exit status: 0 if every photo was read, 1 if some were unreadable, 2 for wrong usage.

    \b
    Examples:
      leafscout diagnose leaf.jpg
      leafscout diagnose plant.jpg --leaves --annotate marked/
      leafscout diagnose top.jpg underside.jpg --same-plant
      leafscout diagnose survey/ --model fast --out survey.csv
      leafscout diagnose survey/ --report survey.html
      leafscout diagnose s3://farm/survey --cluster tcp://head:8786 --out survey.parquet
    """
    from leafscout.cli.diagnose_job import Job
    from leafscout.diagnosis.model import Model, plant_photos
    from leafscout.parallel import core_count
    from leafscout.reports.formats import find_writer

    suffix = out.suffix.lower().removeprefix(".") if out else ""
    kind = output_format or (suffix if suffix in get_args(Format) else "table")
    if resume and (not out or kind != "jsonl" or overwrite):
        raise LeafscoutError("--resume needs --out FILE.jsonl, and no --overwrite")
    if same_plant and resume:
        raise LeafscoutError("--same-plant gives one result, so there is nothing to --resume")
    if cluster and (annotate or same_plant):
        raise LeafscoutError("--cluster goes with neither --annotate nor --same-plant")
    if any(path.startswith(S3) for path in paths) and (report or not cluster):
        raise LeafscoutError("photos in S3 need --cluster, which may be local, and no --report")
    write, find = find_writer(kind, out, append=resume), _finder_of_photos(cluster)
    if not (first_two := list(islice(find(paths), 2))):
        raise LeafscoutError(f"no photos in {', '.join(paths)}")
    if same_plant:
        plant_photos(paths)
    if out:
        claim_output(out, overwrite=overwrite or resume)
    if report and out and report.resolve() == out.resolve():
        raise LeafscoutError("--report and --out name the same file")
    if report:
        claim_output(report, overwrite=overwrite)
    threads = min(core_count(), _THREADS_A_LONE_PHOTO) if len(first_two) == 1 else 1
    loaded = Model(model, finder, threads=threads)
    if annotate:
        from leafscout.reports.annotate import claim_folder

        claim_folder(annotate, paths)
    job = Job(
        photos=partial(find, paths),
        model=loaded,
        leaves=leaves or bool(annotate or finder or report),
        same_plant=same_plant,
        annotate=annotate,
        cluster=cluster,
        out=out,
        resume=resume,
        report=report,
    )
    raise typer.Exit(1 if job.run(write) else 0)


def _finder_of_photos(cluster: str | None) -> Callable[[list[str]], Iterator[str]]:
    if not cluster:
        return find_photos
    from leafscout.cluster.storage import find_stored

    return find_stored
