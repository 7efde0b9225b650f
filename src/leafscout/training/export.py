"""Turn a run into one calibrated ONNX file, checked against torch."""

import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import onnx
import torch

from leafscout.datasets.known import source_facts
from leafscout.datasets.sample import Sample
from leafscout.datasets.truth import prefer_field
from leafscout.diagnosis.decide import softmax
from leafscout.diagnosis.model import Model
from leafscout.diagnosis.network import Outputs
from leafscout.diagnosis.spec import METADATA_KEY, ModelSpec
from leafscout.errors import LeafscoutError
from leafscout.files import write_whole
from leafscout.methods.classifier import Classifier
from leafscout.parallel import map_ordered
from leafscout.progress import note, track
from leafscout.training.calibrate import calibrate
from leafscout.training.quantize import quantize
from leafscout.training.run import Run

_CHECKED_PHOTOS = 16
# The largest difference from torch in any probability.
_TOLERANCE = 0.005
_QUANTIZED_TOLERANCE = 0.15


def export(run: Run, file: Path) -> ModelSpec:
    network = run.network()
    credits = (source_facts(sample.source).credit for sample in run.split("train"))
    spec = ModelSpec(
        recipe=run.recipe.name,
        labels=run.task.labels,
        tomato=run.task.tomato,
        parameters=network.count_parameters(),
        preprocessing=run.recipe.preprocessing,
        credits=tuple(dict.fromkeys(filter(None, credits))),
    )
    graph = _trace(network, spec)
    if network.quantize:
        quantize(graph)
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / "draft.onnx"
        draft.write_bytes(_serialise(graph, spec))
        outputs = _run_on_val(Model(draft), run)
    difference = _difference_from_torch(network, spec, outputs)
    if not difference <= (_QUANTIZED_TOLERANCE if network.quantize else _TOLERANCE):
        raise LeafscoutError(f"not exported: probabilities differ from torch's by {difference:.3f}")
    spec = spec.model_copy(update={"calibration": calibrate(spec, outputs)})
    write_whole(file, _serialise(graph, spec))
    note(f"Wrote {file}: calibrated on {len(outputs)} photos, within {difference:.2g} of torch")
    return spec


def _trace(network: Classifier, spec: ModelSpec) -> onnx.ModelProto:
    pixels = torch.from_numpy(np.stack([spec.preprocessing.blank()] * 2))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with torch.no_grad(), warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            (pixels,),
            input_names=["pixels"],
            output_names=list(network(pixels)),
            dynamic_shapes=({0: "photos"},),
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    # These hold stack traces, with this machine's paths.
    for parts in ([graph], graph.node, graph.value_info, graph.input, graph.output):
        for part in parts:
            part.ClearField("metadata_props")
    return model


def _serialise(graph: onnx.ModelProto, spec: ModelSpec) -> bytes:
    onnx.helper.set_model_props(graph, {METADATA_KEY: spec.model_dump_json()})
    return bytes(graph.SerializeToString())


def _run_on_val(model: Model, run: Run) -> dict[Sample, Outputs]:
    samples = prefer_field(run.split("val"))
    examined = map_ordered(lambda sample: model.examine(sample.path), samples)
    outputs = {}
    for sample, result in zip(samples, track(examined, "Calibrating", len(samples)), strict=True):
        if result.outputs is None:
            raise LeafscoutError(
                f"export calibrates on the run's val photos, and cannot read {sample.path}: "
                f"{result.diagnosis.error}"
            )
        outputs[sample] = result.outputs
    return outputs


def _difference_from_torch(
    network: Classifier, spec: ModelSpec, outputs: dict[Sample, Outputs]
) -> float:
    samples = list(outputs)[:: max(len(outputs) // _CHECKED_PHOTOS, 1)]
    prepare = spec.preprocessing
    pixels = np.stack([prepare.pixels(prepare.read(sample.path).image) for sample in samples])
    pixels = np.stack([prepare.filtered(one) for one in pixels])
    with torch.no_grad():
        expected = network(torch.from_numpy(pixels))
    differences = [
        softmax(np.stack([getattr(outputs[s], name) for s in samples])) - softmax(logits.numpy())
        for name, logits in expected.items()
        if name.endswith("logits")
    ]
    return float(np.abs(np.hstack(differences)).max())
