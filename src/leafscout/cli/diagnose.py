import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from leafscout.cli.options import Overwrite
from leafscout.diagnosis.embedded import DEFAULT_MODEL
from leafscout.errors import LeafscoutError
from leafscout.files import claim_output
from leafscout.photos.find import find_photos
from leafscout.progress import track

if TYPE_CHECKING:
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
    resume: Annotated[
        bool, typer.Option("--resume", help="Add to a .jsonl file, skipping the photos in it.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Name the disease in each photo, say how sure that is, and what to do.

    Exit status: 0 if every photo was read, 1 if some were unreadable, 2 for wrong usage.

    \b
    Examples:
      leafscout diagnose leaf.jpg
      leafscout diagnose survey/ --model fast --out survey.csv
    """
    from leafscout.diagnosis.model import load
    from leafscout.reports.formats import WRITERS
    from leafscout.reports.resume import recover_results

    suffix = out.suffix.lower().removeprefix(".") if out else ""
    kind = output_format or (suffix if suffix in WRITERS else "table")
    if resume and (not out or kind != "jsonl" or overwrite):
        raise LeafscoutError("--resume needs --out FILE.jsonl, and no --overwrite")
    if next(find_photos(paths), None) is None:
        raise LeafscoutError(f"no photos in {', '.join(paths)}")
    if out:
        claim_output(out, overwrite=overwrite or resume)
    loaded = load(model)
    done, unreadable = recover_results(out) if out and resume else (set(), 0)

    def waiting() -> Iterator[str]:
        return (path for path in find_photos(paths) if path not in done)

    def counted(results: Iterable[Diagnosis]) -> Iterator[Diagnosis]:
        nonlocal unreadable
        for result in results:
            unreadable += result.error is not None
            yield result

    results = counted(loaded.diagnose_many(waiting()))
    # Rows that arrive on the screen are their own progress.
    if sys.stderr.isatty() and (out or not sys.stdout.isatty()):
        results = track(results, "Diagnosing", sum(1 for _ in waiting()))
    with (
        out.open("a" if resume else "w", encoding="utf-8", errors="backslashreplace", newline="")
        if out
        else nullcontext(sys.stdout)
    ) as stream:
        WRITERS[kind](results, stream)
    raise typer.Exit(1 if unreadable else 0)
