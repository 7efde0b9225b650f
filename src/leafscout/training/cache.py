"""A frozen encoder's output for each view, on disk, so that it is computed once."""

import copy
import hashlib
import os
from collections import deque
from collections.abc import Iterable
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.parallel import map_ordered
from leafscout.progress import track
from leafscout.training.hardware import best_device, has_bfloat16
from leafscout.training.views import View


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

        def encode(batch: tuple[View, ...]) -> None:
            pixels = np.stack([view.pixels(self._preprocessing) for view in batch])
            with torch.no_grad(), torch.autocast(device.type, torch.bfloat16, has_bfloat16()):
                encodings = encoder(torch.from_numpy(pixels).to(device)).half().cpu().numpy()
            for view, encoding in zip(batch, encodings, strict=True):
                partial = self._folder / f"{view.key}.{os.getpid()}.npy"
                np.save(partial, encoding)
                partial.replace(self._file(view))

        # A small batch on each core beats a large one spread over all.
        batches = list(batched(missing, 2 if device.type == "cpu" else 16, strict=False))
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        try:
            deque(track(map_ordered(encode, batches), "Encoding", len(batches)), maxlen=0)
        finally:
            torch.set_num_threads(threads)

    def _file(self, view: View) -> Path:
        return self._folder / f"{view.key}.npy"
