"""Offline tomato leaf disease diagnosis.

>>> import leafscout
>>> result = leafscout.diagnose("leaf.jpg")
>>> result.status, result.label, result.confidence
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# ONNX Runtime reports usage unless this is set before its first import, wherever that happens.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from leafscout.diagnosis.model import Model, diagnose, load
    from leafscout.diagnosis.result import Candidate, Diagnosis, Leaf, Status
    from leafscout.errors import LeafscoutError

__all__ = [
    "Candidate",
    "Diagnosis",
    "Leaf",
    "LeafscoutError",
    "Model",
    "Status",
    "diagnose",
    "load",
]


def __getattr__(name: str) -> Any:
    """Import on first use, so that `leafscout --help` does not wait for NumPy."""
    if name in __all__:
        for home in ("errors", "diagnosis.result", "diagnosis.model"):
            if hasattr(module := import_module(f"leafscout.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'leafscout' has no attribute {name!r}")
