"""The models that ship in the package."""

import os
from pathlib import Path

from leafscout.errors import LeafscoutError

DEFAULT_MODEL = "field"
_WEIGHTS = Path(__file__).parents[1] / "weights"
LEAF_FINDER = "leaf-finder"
LEAF_FINDER_FILE = _WEIGHTS / "leaves" / f"{LEAF_FINDER}.onnx"


def embedded_models() -> dict[str, Path]:
    """Those that diagnose."""
    return {path.stem: path for path in sorted(_WEIGHTS.glob("*.onnx"))}


def locate_model(model: str | os.PathLike[str]) -> Path:
    """An embedded model by name, or else a file."""
    embedded = embedded_models() | {LEAF_FINDER: LEAF_FINDER_FILE}
    if isinstance(model, str) and model.lower() in embedded:
        return embedded[model.lower()]
    path = Path(model)
    if path.is_dir():
        raise LeafscoutError(f"{path} is a folder: make a model of a run with `leafscout export`")
    if not path.is_file():
        names = ", ".join(embedded_models())
        raise LeafscoutError(
            f"no model {os.fspath(model)!r}: use {names} or an exported .onnx file"
        )
    return path
