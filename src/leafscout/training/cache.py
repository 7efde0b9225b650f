"""A frozen encoder's output for each view, on disk, so that it is computed once."""

import copy
import hashlib
import os
from collections import deque
from collections.abc import Callable, Iterable
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from leafscout.diagnosis.network import open_session
from leafscout.diagnosis.preprocess import Pixels, Preprocessing
from leafscout.parallel import map_ordered
from leafscout.progress import track
from leafscout.training.hardware import best_device, has_bfloat16
from leafscout.training.quantize import use_integer_products
from leafscout.training.trace import trace
from leafscout.training.views import View

type _Encode = Callable[[Pixels], NDArray[np.float16]]

# Tracing takes as long as encoding some hundreds of views.
_WORTH_TRACING = 500


class EncodingCache:
    """Keyed by the weights and the photos' bytes, so runs can share a folder safely."""

    def __init__(self, root: Path, encoder: nn.Module, preprocessing: Preprocessing) -> None:
        digest = hashlib.sha256(preprocessing.model_dump_json().encode())
        for weights in encoder.state_dict().values():
            digest.update(weights.cpu().contiguous().numpy())
        self._folder = root / digest.hexdigest()[:16]
        self._preprocessing = preprocessing

    def __getitem__(self, view: View) -> Tensor:
        return torch.from_numpy(np.load(self._file(view)))

    def fill(self, encoder: nn.Module, views: Iterable[View]) -> None:
        missing = list({v.key: v for v in views if not self._file(v).exists()}.values())
        if not missing:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        device = best_device()
        encoder = copy.deepcopy(encoder).to(device).eval()
        slow = device.type == "cpu" and not has_bfloat16() and len(missing) > _WORTH_TRACING
        run = _in_integers(encoder, self._preprocessing) if slow else _in_torch(encoder)

        def encode(batch: tuple[View, ...]) -> None:
            encodings = run(np.stack([view.pixels(self._preprocessing) for view in batch]))
            for view, encoding in zip(batch, encodings, strict=True):
                partial = self._folder / f"{view.key}.{os.getpid()}.npy"
                np.save(partial, encoding)
                partial.replace(self._file(view))

        # A small batch on each core beats a large one spread over all.
        size = 1 if slow else 2 if device.type == "cpu" else 16
        batches = list(batched(missing, size, strict=False))
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            deque(track(map_ordered(encode, batches), "Encoding", len(batches)), maxlen=0)
        finally:
            torch.set_num_threads(threads)

    def _file(self, view: View) -> Path:
        return self._folder / f"{view.key}.npy"


def _in_torch(encoder: nn.Module) -> _Encode:
    device = best_device()

    def run(pixels: Pixels) -> NDArray[np.float16]:
        with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, has_bfloat16()):
            encodings: Tensor = encoder(torch.from_numpy(pixels).to(device))
        return encodings.half().cpu().numpy()

    return run


def _in_integers(encoder: nn.Module, preprocessing: Preprocessing) -> _Encode:
    """As the exported model computes them, which is about twice as quick as float32."""
    graph = trace(encoder, preprocessing)
    use_integer_products(graph)
    session = open_session(graph.SerializeToString())
    return lambda pixels: np.asarray(session.run(None, {"pixels": pixels})[0], np.float16)
