"""What runs on a worker."""

import os
import tempfile
import uuid
from collections.abc import Sequence
from pathlib import Path

from distributed import Worker, WorkerPlugin, get_worker

from leafscout.cluster.storage import fetch
from leafscout.diagnosis.model import Model
from leafscout.diagnosis.result import Diagnosis
from leafscout.errors import MISSING, LeafscoutError, UnreadablePhotoError
from leafscout.photos.find import S3


class SentModel(WorkerPlugin):
    """The scheduler hands this to each worker, late ones too, so all run the very same files."""

    def __init__(self, model: Model) -> None:
        self.name = f"leafscout-{uuid.uuid4().hex}"
        self._contents = [file.read_bytes() for file in (model.path, model.finder_path) if file]

    def setup(self, worker: Worker) -> None:
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder, f"{number}.onnx") for number in range(len(self._contents))]
            for file in files:
                file.write_bytes(self._contents.pop(0))
            self.model = Model(*files)


def diagnose_share(plugin: str, places: Sequence[str | None], leaves: bool) -> list[Diagnosis]:
    """A place is None for a file that the sender lacks too."""
    sent = get_worker().plugins[plugin]
    assert isinstance(sent, SentModel)
    return [_diagnose(sent.model, place, leaves) for place in places]


def _diagnose(model: Model, place: str | None, leaves: bool) -> Diagnosis:
    try:
        if place is None:
            raise UnreadablePhotoError(MISSING)
        if not place.startswith(S3) and not os.path.exists(place):
            raise LeafscoutError(f"a worker cannot see {place}: use a shared folder or S3")
        return model.diagnose(fetch(place) if place.startswith(S3) else place, leaves=leaves)
    except UnreadablePhotoError as error:
        return Diagnosis.unreadable(str(error))
