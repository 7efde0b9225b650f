import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from leafscout.cli.options import Overwrite, Report
from leafscout.diagnosis.embedded import DEFAULT_MODEL
from leafscout.errors import LeafscoutError
from leafscout.files import claim_output
from leafscout.photos.find import find_photos
from leafscout.progress import track

if TYPE_CHECKING:
    from leafscout.diagnosis.examination import Examination
    from leafscout.diagnosis.result import Diagnosis


def diagnose(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="Photos, or folders to search.")
    ],
    model: Annotated[
        str,
        typer.Option(metavar="NAME|FILE", help="field (best), fast (bulk) or an exported file."),
    ] = DEFAULT_MODEL,
    output_format: Annotated[
        Literal["table", "json", "jsonl", "csv", "geojson"] | None,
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
    """
    from leafscout.diagnosis.model import load, plant_photos
    from leafscout.diagnosis.plant import plant_verdict
    from leafscout.parallel import map_ordered
    from leafscout.reports.annotate import claim_folder, write_annotated
    from leafscout.reports.formats import WRITERS
    from leafscout.reports.resume import recover_results

    suffix = out.suffix.lower().removeprefix(".") if out else ""
    kind = output_format or (suffix if suffix in WRITERS else "table")
    if resume and (not out or kind != "jsonl" or overwrite):
        raise LeafscoutError("--resume needs --out FILE.jsonl, and no --overwrite")
    if next(find_photos(paths), None) is None:
        raise LeafscoutError(f"no photos in {', '.join(paths)}")
    if same_plant and resume:
        raise LeafscoutError("--same-plant gives one result, so there is nothing to --resume")
    if same_plant:
        plant_photos(paths)
    if out:
        claim_output(out, overwrite=overwrite or resume)
    if report and out and report.resolve() == out.resolve():
        raise LeafscoutError("--report and --out name the same file")
    if report:
        claim_output(report, overwrite=overwrite)
    loaded = load(model, finder)
    if annotate:
        claim_folder(annotate, paths)
    done, unreadable = recover_results(out) if out and resume else (set(), 0)
    scouting = None
    if report:
        from leafscout.reports.scouting.report import ScoutingReport

        scouting = ScoutingReport(loaded.spec, earlier=out if done else None)

    def waiting() -> Iterator[str]:
        return (path for path in find_photos(paths) if path not in done)

    def examine(path: str) -> Examination:
        examined = loaded.examine(path, leaves=leaves or bool(annotate or finder or report))
        if annotate and not examined.diagnosis.error:
            write_annotated(examined, loaded.evidence(path), annotate)
        return examined

    def counted(photos: Iterable[Examination]) -> Iterator[Examination]:
        nonlocal unreadable
        for photo in photos:
            unreadable += photo.diagnosis.error is not None
            if scouting:
                scouting.add(photo.diagnosis)
            yield photo

    examined = counted(map_ordered(examine, waiting()))
    results: Iterable[Diagnosis] = (photo.diagnosis for photo in examined)
    if same_plant:
        results = [plant_verdict(list(examined), loaded.spec)]
    # Rows that arrive on the screen are their own progress.
    elif sys.stderr.isatty() and (out or not sys.stdout.isatty()):
        results = track(results, "Diagnosing", sum(1 for _ in waiting()))
    with (
        out.open("a" if resume else "w", encoding="utf-8", errors="backslashreplace", newline="")
        if out
        else nullcontext(sys.stdout)
    ) as stream:
        WRITERS[kind](results, stream)
    if report and scouting:
        scouting.write(report)
    raise typer.Exit(1 if unreadable else 0)
