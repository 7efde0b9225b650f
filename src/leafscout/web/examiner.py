"""Diagnose uploads, a few at a time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import UploadFile
from pydantic import BaseModel, Field

from leafscout.diagnosis.model import ModelName
from leafscout.diagnosis.result import Diagnosis
from leafscout.reports.pictures import thumbnail
from leafscout.web.batching import SharedModel

_PREVIEW_SIDE = 1000


class Shown(BaseModel, frozen=True):
    diagnosis: Diagnosis
    evidence: list[list[float]] | None = Field(
        default=None, description="Rows of weights from 0 to 1, stretched over the whole photo."
    )
    preview: str | None = Field(default=None, description="The upright photo, as a data URL.")


class Examiner:
    def __init__(self, model: ModelName) -> None:
        self._model = SharedModel(model)
        self.spec = self._model.spec
        self._pool = ThreadPoolExecutor(self._model.threads)

    async def in_turn[T](self, work: Callable[[bytes], T], upload: UploadFile) -> T:
        """An upload waits in its temporary file, so a long queue takes little memory."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._pool, lambda: work(upload.file.read()))

    def diagnose(self, photo: bytes, name: str | None, *, leaves: bool) -> Diagnosis:
        return self._model.diagnose(photo, leaves=leaves).model_copy(update={"path": name})

    def show(self, photo: bytes, name: str | None) -> Shown:
        """With a preview, since most browsers can display neither HEIC nor TIFF."""
        examined = self._model.examine(photo, leaves=True)
        diagnosis = examined.diagnosis.model_copy(update={"path": name})
        if examined.outputs is None:
            return Shown(diagnosis=diagnosis)
        # With no `evidence` output a heatmap takes dozens of runs, too many of a large network.
        quick = examined.outputs.evidence is not None or self._model.small
        wanted = quick and (diagnosis.label or diagnosis.in_play)
        return Shown(
            diagnosis=diagnosis,
            evidence=self._model.evidence(photo).astype(float).round(2).tolist()
            if wanted
            else None,
            preview=thumbnail(photo, _PREVIEW_SIDE, quality=80),
        )
