"""Let requests that reach the network at the same moment share one run of it."""

import threading
from concurrent.futures import Future
from pathlib import Path

import numpy as np
from PIL import Image

from leafscout.diagnosis.evidence import Heatmap, evidence_map
from leafscout.diagnosis.model import Model, ModelName
from leafscout.diagnosis.network import Network, Outputs
from leafscout.diagnosis.preprocess import Pixels, Preprocessing
from leafscout.parallel import core_count

MAX_BATCH = 4
# A larger network's batch falls out of the processor's cache, and is slower than its parts.
_SMALL_NETWORK = 10_000_000


class BatchingNetwork(Network):
    """A batch is whatever gathered while every core was busy, so a lone photo never waits."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._cores = threading.Semaphore(core_count())
        self._lock = threading.Lock()
        self._waiting: list[tuple[Pixels, Future[Outputs]]] = []

    def __call__(self, pixels: Pixels) -> Outputs:
        answer: Future[Outputs] = Future()
        with self._lock:
            self._waiting.append((pixels, answer))
        # Each caller takes at least one photo if any is left, so none is left behind.
        with self._cores:
            with self._lock:
                batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
            if batch:
                self._run(*zip(*batch, strict=True))
        return answer.result()

    def _run(self, photos: tuple[Pixels, ...], answers: tuple[Future[Outputs], ...]) -> None:
        try:
            arrays = self._session.run(self._names, {"pixels": np.stack(photos)})
            rows = zip(*arrays, strict=True)
            outputs = [Outputs(**dict(zip(self._names, row, strict=True))) for row in rows]
        except Exception as error:  # Else the other callers would wait for ever.
            for answer in answers:
                answer.set_exception(error)
        else:
            for answer, one in zip(answers, outputs, strict=True):
                answer.set_result(one)


class SharedModel(Model):
    """`threads` is how many callers it takes to keep the cores busy and the batches filled."""

    def __init__(self, model: ModelName) -> None:
        super().__init__(model)
        self.threads, prepare = core_count(), self.spec.preprocessing
        unfiltered = prepare == Preprocessing(size=prepare.size)
        if unfiltered and self.spec.parameters < _SMALL_NETWORK:
            self.threads += MAX_BATCH
            self._network = BatchingNetwork(self.path)

    def quick_evidence(self, image: Image.Image, outputs: Outputs) -> Heatmap | None:
        """With no `evidence` output a heatmap takes dozens of runs, too slow to make unasked."""
        if outputs.evidence is None:
            return None
        pixels = self.spec.preprocessing.pixels(image)
        return evidence_map(self._network, pixels, outputs, int(outputs.logits.argmax()))
