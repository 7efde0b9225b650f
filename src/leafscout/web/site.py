"""The page as a static app that carries its model."""

from pathlib import Path

from leafscout.diagnosis.model import load
from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.errors import LeafscoutError
from leafscout.files import write_whole
from leafscout.reports.html import integrity
from leafscout.web.page_files import as_json, folder_files, page
from leafscout.web.rulebook import rulebook
from leafscout.web.runtime import runtime_files

_SERVICE_WORKER = "service-worker.js"


def write_site(folder: Path, model: str, runtime: Path | None, *, overwrite: bool) -> int:
    """Returns the size in bytes. Files that are not the app's are left alone."""
    if folder.exists() and not folder.is_dir():
        raise LeafscoutError(f"{folder} is a file: name a folder")
    if not overwrite and folder.exists() and any(folder.iterdir()):
        raise LeafscoutError(f"{folder} is not empty: choose another, or pass --overwrite")
    loaded = load(model)
    if (prepare := loaded.spec.preprocessing) != Preprocessing(size=prepare.size):
        raise LeafscoutError(f"{model} filters its photos, which a browser cannot: use `serve`")
    files = {
        **page(loaded.spec, server=None),
        **folder_files("offline"),
        **runtime_files(runtime),
        "model.onnx": loaded.path.read_bytes(),
        "rulebook.json": as_json(rulebook(loaded.spec)),
    }
    # The checksums make the worker's own bytes change with any file, which starts an update.
    worker = files.pop(_SERVICE_WORKER)
    checksums = as_json({name: integrity(content) for name, content in files.items()})
    files[_SERVICE_WORKER] = b"const FILES = %s;\nconst VERSION = %s;\n%s" % (
        checksums,
        as_json(integrity(checksums + worker)),
        worker,
    )
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        write_whole(folder / name, content)
    return sum(map(len, files.values()))
