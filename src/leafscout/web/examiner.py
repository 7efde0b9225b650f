"""Diagnose uploads, a few at a time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from fastapi import HTTPException, UploadFile
from pydantic import BaseModel, Field

from leafscout.diagnosis.evidence import Heatmap
from leafscout.diagnosis.model import ModelName
from leafscout.diagnosis.result import Diagnosis
from leafscout.errors import UnreadablePhotoError
from leafscout.reports.pictures import data_url, encode, reduced
from leafscout.web.batching import SharedModel

_PREVIEW_SIDE = 1000


class Shown(BaseModel, frozen=True):
    diagnosis: Diagnosis
    evidence: list[list[float]] | None = Field(
        default=None, description="As from /api/evidence, if the model gives it at no cost."
    )
    preview: str | None = Field(default=None, description="The upright photo, as a data URL.")


class Examiner:
    def __init__(self, model: ModelName) -> None:
        self._model = SharedModel(model)
        self.spec = self._model.spec
        self._pool = ThreadPoolExecutor(self._model.threads)

    async def in_turn[T](self, work: Callable[[bytes], T], upload: UploadFile) -> T:
        """A large upload waits in its temporary file, which bounds the memory of a long queue."""
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._pool, lambda: work(upload.file.read()))

    def diagnose(self, photo: bytes, name: str | None, *, leaves: bool) -> Diagnosis:
        return self._model.diagnose(photo, leaves=leaves).model_copy(update={"path": name})

    def evidence(self, photo: bytes) -> list[list[float]]:
        try:
            return _rows(self._model.evidence(photo))
        except UnreadablePhotoError as error:
            raise HTTPException(400, str(error)) from None

    def show(self, photo: bytes, name: str | None) -> Shown:
        """With a preview, since most browsers can display neither HEIC nor TIFF."""
        examined = self._model.examine(photo, leaves=True)
        diagnosis = examined.diagnosis.model_copy(update={"path": name})
        if examined.outputs is None:
            return Shown(diagnosis=diagnosis)
        image = reduced(photo, _PREVIEW_SIDE)
        heatmap = self._model.quick_evidence(image, examined.outputs)
        return Shown(
            diagnosis=diagnosis,
            evidence=None if heatmap is None else _rows(heatmap),
            preview=data_url(encode(image, "JPEG", quality=80), "image/jpeg"),
        )


def _rows(heatmap: Heatmap) -> list[list[float]]:
    return [[round(weight, 2) for weight in row] for row in heatmap.tolist()]
