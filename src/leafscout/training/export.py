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
from leafscout.diagnosis.network import Network, Outputs
from leafscout.diagnosis.spec import METADATA_KEY, DetectionRules, ModelSpec
from leafscout.errors import LeafscoutError, UnreadablePhotoError
from leafscout.files import write_whole
from leafscout.methods.classifier import Classifier
from leafscout.methods.detection.recipe import DetectorRecipe
from leafscout.parallel import map_ordered
from leafscout.progress import note, track
from leafscout.training.calibrate import calibrate
from leafscout.training.detection.export import fit_rules, score_difference, store_in_eight_bits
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
    if isinstance(run.recipe, DetectorRecipe):
        spec = spec.model_copy(update={"detection": DetectionRules(soft_nms=run.recipe.soft_nms)})
    graph = _trace(network, spec)
    if network.quantize and spec.detection:
        store_in_eight_bits(graph.graph)
    elif network.quantize:
        quantize(graph)
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder) / "draft.onnx"
        draft.write_bytes(_serialise(graph, spec))
        outputs = _run_on_val(Network(draft), run)
    difference = _difference_from_torch(network, spec, outputs)
    if not difference <= (_QUANTIZED_TOLERANCE if network.quantize else _TOLERANCE):
        raise LeafscoutError(f"not exported: probabilities differ from torch's by {difference:.3f}")
    spec = spec.model_copy(update={"calibration": calibrate(spec, outputs)})
    if spec.detection:
        spec = spec.model_copy(update={"detection": fit_rules(spec.detection, outputs)})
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


def _run_on_val(network: Network, run: Run) -> dict[Sample, Outputs]:
    samples, prepare = prefer_field(run.split("val")), network.spec.preprocessing

    def answer(sample: Sample) -> Outputs:
        try:
            return network(prepare.pixels(prepare.read(sample.path).image))
        except UnreadablePhotoError as error:
            raise LeafscoutError(
                f"export calibrates on the run's val photos, and cannot read {sample.path}: {error}"
            ) from None

    answers = track(map_ordered(answer, samples), "Calibrating", len(samples))
    return dict(zip(samples, answers, strict=True))


def _difference_from_torch(
    network: Classifier, spec: ModelSpec, outputs: dict[Sample, Outputs]
) -> float:
    samples = list(outputs)[:: max(len(outputs) // _CHECKED_PHOTOS, 1)]
    prepare = spec.preprocessing
    pixels = np.stack([prepare.pixels(prepare.read(sample.path).image) for sample in samples])
    pixels = np.stack([prepare.filtered(one) for one in pixels])
    with torch.no_grad():
        expected = network(torch.from_numpy(pixels))
    if spec.detection:
        return score_difference([outputs[s] for s in samples], expected["box_scores"].numpy())
    differences = [
        softmax(np.stack([getattr(outputs[s], name) for s in samples])) - softmax(logits.numpy())
        for name, logits in expected.items()
        if name.endswith("logits")
    ]
    return float(np.abs(np.hstack(differences)).max())
