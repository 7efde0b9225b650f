"""Make timm models."""

import os
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any

from leafscout.errors import LeafscoutError

# The hub client otherwise describes this machine in each request.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import timm

_downloads = ContextVar("downloads", default=True)


def no_downloads() -> AbstractContextManager[object]:
    """For building a network whose weights are about to be loaded from a checkpoint."""
    return _downloads.set(False)


def create_backbone(name: str, *, pretrained: bool, size: int, classes: int = 0) -> Any:
    if not timm.is_model(name):
        raise LeafscoutError(f"no recipe or timm model is called {name!r}: see `leafscout models`")
    pretrained = pretrained and _downloads.get()
    try:
        config = timm.models.get_pretrained_cfg(name)
        options: dict[str, Any] = {"img_size": size} if config and config.fixed_input_size else {}
        return timm.create_model(name, pretrained=pretrained, num_classes=classes, **options)
    except Exception as error:  # The hub client's errors share no narrower base.
        hint = ", or start without its weights: --set pretrained=false" if pretrained else ""
        reason = str(error).strip().partition("\n")[0]
        raise LeafscoutError(f"cannot load {name} ({reason}). Check the name{hint}") from error
