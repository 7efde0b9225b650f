"""The command line. Commands import what they need when they run, so `--help` is instant."""

import gc
import os
import signal
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from leafscout.cli import (
    ablate,
    audit,
    benchmark,
    boxes,
    cases,
    compare,
    data,
    diagnose,
    evaluate,
    export,
    models,
    serve,
    site,
    split,
    train,
)
from leafscout.errors import LeafscoutError
from leafscout.progress import note

_EXTRAS = {
    **dict.fromkeys(("cv2", "faster_coco_eval", "lightning", "matplotlib", "onnx"), "train"),
    **dict.fromkeys(("scipy", "sklearn", "timm", "torch", "yaml"), "train"),
    **dict.fromkeys(("distributed", "fsspec", "pyarrow"), "cluster"),
}

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    diagnose.diagnose,
    serve.serve,
    site.site,
    models.models,
    train.train,
    export.export,
    evaluate.evaluate,
    compare.compare,
    ablate.ablate,
    audit.audit,
    split.split,
    boxes.boxes,
    benchmark.benchmark,
):
    runs_bare = command in {models.models, benchmark.benchmark, serve.serve}
    app.command(no_args_is_help=not runs_bare)(command)
app.add_typer(cases.app, name="cases")
app.add_typer(data.app, name="data")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"leafscout {version('leafscout')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Diagnose tomato leaf diseases from photos, offline.

    Start with: leafscout diagnose PHOTO
    """


def program() -> None:
    """`main` in a process of its own, where most objects come from imports and live to its end."""
    gc.set_threshold(50_000)
    try:
        main()
    finally:
        # Spares the last collection. The training libraries would report what stays as leaks.
        if "torch" not in sys.modules:
            gc.freeze()


def main() -> None:
    # What Pillow warns of, such as a damaged EXIF block, is either harmless or in the result.
    warnings.filterwarnings("ignore", module="PIL")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        try:
            app(prog_name="leafscout")
        finally:
            sys.stdout.flush()
    except LeafscoutError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:
        if not (extra := _EXTRAS.get((error.name or "").partition(".")[0])):
            raise
        _fail(f'this command needs the {extra} extra: in the checkout, pip install ".[{extra}]"')
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> NoReturn:
    note(f"Error: {message}")
    sys.exit(2)
