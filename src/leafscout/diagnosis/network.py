"""Open a model file and run it with ONNX Runtime."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from leafscout.diagnosis.preprocess import Pixels
from leafscout.diagnosis.spec import FORMAT_VERSION, METADATA_KEY, ModelSpec
from leafscout.errors import LeafscoutError

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


@dataclass(frozen=True, slots=True)
class Outputs:
    """A network's raw answer for one photo. Only `logits` is there for every recipe."""

    logits: NDArray[np.float32]
    subject_logits: NDArray[np.float32] | None = None
    familiarity: NDArray[np.float32] | None = None
    embedding: NDArray[np.float32] | None = None
    # (labels, rows, columns) over the stretched frame: higher is more support.
    evidence: NDArray[np.float32] | None = None
    # A detector's guesses, which may overlap: (guesses, xyxy) in fractions of the frame.
    boxes: NDArray[np.float32] | None = None
    box_scores: NDArray[np.float32] | None = None
    box_labels: NDArray[np.int64] | None = None
    # The leaf finder's probabilities, as (leaf and lesion, rows, columns).
    masks: NDArray[np.float32] | None = None


class Network:
    """Safe to call from many threads. By default photos, not layers, share the cores."""

    def __init__(self, path: Path, threads: int = 1) -> None:
        self.path = path
        try:
            self._session = open_session(os.fspath(path), threads)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise LeafscoutError(f"{path} is not an ONNX model, or is damaged") from error
        self.spec = _read_spec(path, self._session.get_modelmeta().custom_metadata_map)
        self.spec.preprocessing.check_installed()
        self._names = [output.name for output in self._session.get_outputs()]

    def __call__(self, pixels: Pixels) -> Outputs:
        pixels = self.spec.preprocessing.filtered(pixels)
        arrays = self._session.run(self._names, {"pixels": pixels[np.newaxis]})
        return Outputs(**{name: batch[0] for name, batch in zip(self._names, arrays, strict=True)})


def open_session(model: str | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    # Its own fallback would explain itself on stdout, among the results.
    start = partial(onnxruntime.InferenceSession, model, options, enable_fallback=False)
    if _CUDA in onnxruntime.get_available_providers():
        with suppress(Exception):  # The GPU build is also installed on machines with no GPU.
            return start(providers=[(_CUDA, {"use_tf32": 0}), _CPU])
    return start(providers=[_CPU])


def _read_spec(path: Path, metadata: dict[str, str]) -> ModelSpec:
    try:
        fields = json.loads(metadata[METADATA_KEY])
        if fields["format_version"] > FORMAT_VERSION:
            raise LeafscoutError(f"{path} was made by a newer leafscout: upgrade to use it")
        return ModelSpec.model_validate(fields)
    except (KeyError, TypeError, ValueError) as error:
        raise LeafscoutError(
            f"{path} is not a leafscout model: make one with `leafscout export`"
        ) from error
