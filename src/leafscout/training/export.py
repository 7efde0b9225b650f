"""Turn a run into one calibrated ONNX file, checked against torch."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
import torch

from leafscout.datasets.known import source_facts
from leafscout.datasets.sample import Sample
from leafscout.datasets.truth import prefer_field
from leafscout.diagnosis.decide import softmax
from leafscout.diagnosis.network import Network, Outputs
from leafscout.diagnosis.preprocess import Pixels
from leafscout.diagnosis.spec import METADATA_KEY, DetectionRules, ModelSpec
from leafscout.errors import LeafscoutError, UnreadablePhotoError
from leafscout.files import write_whole
from leafscout.methods.classifier import Classifier, Standardise
from leafscout.methods.detection.recipe import DetectorRecipe
from leafscout.parallel import map_ordered
from leafscout.progress import note, track
from leafscout.training.calibrate import calibrate
from leafscout.training.detection.export import fit_rules, score_difference
from leafscout.training.integer_convolutions import use_integer_convolutions
from leafscout.training.quantize import (
    store_in_eight_bits,
    store_in_half_precision,
    use_integer_products,
)
from leafscout.training.run import Run
from leafscout.training.trace import trace
from leafscout.training.views import View

_CHECKED_PHOTOS = 16
_RANGING_VIEWS = 192
# The largest difference from torch in any probability.
_TOLERANCE = 0.005
_QUANTIZED_TOLERANCE = 0.15
# Bytes move a rare borderline photo further than that, so they also pass on the photos' mean.
_MEAN_TOLERANCE = 0.06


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
    samples = prefer_field(run.split("val"))
    # Not every trained network bears integer convolutions.
    for rounding in [network.rounding] + ["halves"] * (network.rounding == "convolutions"):
        graph = trace(network, spec.preprocessing)
        _round(graph, rounding, network, _ranging_views(run, samples))
        with tempfile.TemporaryDirectory() as folder:
            draft = Path(folder) / "draft.onnx"
            draft.write_bytes(_serialise(graph, spec))
            outputs = _answers(Network(draft), run, samples)
        differences = _differences_from_torch(network, spec, outputs)
        difference = max(differences)
        if difference <= (_QUANTIZED_TOLERANCE if rounding else _TOLERANCE):
            break
        if rounding == "convolutions":
            if np.mean(differences) <= _MEAN_TOLERANCE:
                break
            note("This network loses too much on bytes, so its file is a slower one")
    else:
        raise LeafscoutError(f"not exported: probabilities differ from torch's by {difference:.3f}")
    spec = spec.model_copy(update={"calibration": calibrate(spec, outputs)})
    if spec.detection:
        spec = spec.model_copy(update={"detection": fit_rules(spec.detection, outputs)})
    write_whole(file, _serialise(graph, spec))
    note(f"Wrote {file}: calibrated on {len(outputs)} photos, within {difference:.2g} of torch")
    return spec


def _round(
    model: onnx.ModelProto, rounding: str | None, network: Classifier, views: Iterator[Pixels]
) -> None:
    if rounding == "products":
        use_integer_products(model)
    if rounding == "convolutions":
        assert isinstance(network.encoder, Standardise)
        use_integer_convolutions(model, network.encoder, views)
    if rounding == "bytes":
        store_in_eight_bits(model.graph)
    elif rounding:
        store_in_half_precision(model.graph)


def _ranging_views(run: Run, samples: list[Sample]) -> Iterator[Pixels]:
    """Varied, so that a few photos still show how far a channel can swing."""
    for number in range(_RANGING_VIEWS):
        sample = samples[number * len(samples) // _RANGING_VIEWS]
        yield _pixels(run, sample, number + 1)


def _pixels(run: Run, sample: Sample, view: int = 0) -> Pixels:
    try:
        return View(sample.path, sample.digest, view).pixels(run.recipe.preprocessing)
    except UnreadablePhotoError as error:
        raise LeafscoutError(
            f"export calibrates on the run's val photos, and cannot read {sample.path}: {error}"
        ) from None


def _serialise(graph: onnx.ModelProto, spec: ModelSpec) -> bytes:
    onnx.helper.set_model_props(graph, {METADATA_KEY: spec.model_dump_json()})
    return bytes(graph.SerializeToString())


def _answers(network: Network, run: Run, samples: list[Sample]) -> dict[Sample, Outputs]:
    answers = map_ordered(lambda sample: network(_pixels(run, sample)), samples)
    return dict(zip(samples, track(answers, "Calibrating", len(samples)), strict=True))


def _differences_from_torch(
    network: Classifier, spec: ModelSpec, outputs: dict[Sample, Outputs]
) -> list[float]:
    samples = list(outputs)[:: max(len(outputs) // _CHECKED_PHOTOS, 1)]
    prepare = spec.preprocessing
    pixels = np.stack([prepare.filtered(prepare.load(sample.path)) for sample in samples])
    with torch.no_grad():
        expected = network(torch.from_numpy(pixels))
    if spec.detection:
        return [score_difference([outputs[s] for s in samples], expected["box_scores"].numpy())]
    differences = [
        softmax(np.stack([getattr(outputs[s], name) for s in samples])) - softmax(logits.numpy())
        for name, logits in expected.items()
        if name.endswith("logits")
    ]
    return list(np.abs(np.hstack(differences)).max(1))
