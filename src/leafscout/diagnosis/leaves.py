"""Diagnose and measure each leaf of a photo."""

from dataclasses import replace

import numpy as np
from PIL import Image

from leafscout.diagnosis.answer import answer, with_findings
from leafscout.diagnosis.boxes import Detection, distinct
from leafscout.diagnosis.crop import close_up
from leafscout.diagnosis.decide import softmax
from leafscout.diagnosis.examination import Examination, LeafExamination
from leafscout.diagnosis.finder import Finder
from leafscout.diagnosis.network import Network
from leafscout.diagnosis.quality import find_flaw
from leafscout.diagnosis.result import Leaf, Status
from leafscout.diagnosis.severity import WITHOUT_LESIONS, overall_severity

MAX_LEAVES = 16
# A photo is decoded to at least this, so that a leaf a tenth as wide still fills a network.
DETAIL_SIDE = 2048
_MARGIN = 0.1
# Leaves in one photo mostly share a condition, so the whole photo has a say on each.
_PHOTO_WEIGHT = 0.35


def choose_leaves(found: list[Detection], lowest: float) -> list[Detection]:
    """The photo is known to show a leaf, so its best box needs only half the score."""
    return distinct(found, lowest)[:MAX_LEAVES] or distinct(found[:1], lowest / 2)


def diagnose_leaf(
    network: Network, image: Image.Image, box: Detection, whole: Examination
) -> LeafExamination:
    assert whole.outputs is not None
    spec, crop = network.spec, close_up(image, box.xyxy, _MARGIN)
    pixels = spec.preprocessing.pixels(crop)
    outputs = network(pixels)
    logits = (1 - _PHOTO_WEIGHT) * outputs.logits + _PHOTO_WEIGHT * whole.outputs.logits
    probabilities = softmax(logits, spec.calibration.temperature)
    status = answer(spec, probabilities, outputs, find_flaw(pixels, *crop.size)).status
    return LeafExamination(box, probabilities, status is Status.DIAGNOSED)


def named_by_detector(network: Network, box: Detection, whole: Examination) -> LeafExamination:
    """A detector's box has a class already, which stands if the photo is fit to be diagnosed."""
    probabilities = np.eye(len(network.spec.labels))[box.label] * box.score
    return LeafExamination(box, probabilities, whole.flaw is None)


def measure(
    leaf: LeafExamination, network: Network, finder: Finder, image: Image.Image, whole: Examination
) -> LeafExamination:
    """Only on a fit photo of a tomato leaf whose likeliest condition has lesions, or is none."""
    spec = network.spec
    likeliest = {spec.labels[leaf.probabilities.argmax()]}
    if not leaf.sure:
        likeliest.add(whole.diagnosis.candidates[0].label)
    if whole.flaw or not spec.tomato or likeliest & WITHOUT_LESIONS:
        return leaf
    return replace(leaf, outline=finder.outline(image, leaf.box.xyxy))


def with_leaves(whole: Examination, leaves: list[LeafExamination], network: Network) -> Examination:
    diagnosis, spec = whole.diagnosis, network.spec
    size = np.array([diagnosis.width, diagnosis.height] * 2)
    results = tuple(
        Leaf(
            xyxy=(size * leaf.box.xyxy).round(1).tolist(),
            label=spec.labels[leaf.probabilities.argmax()] if leaf.sure else None,
            confidence=round(leaf.probabilities.max(), 4) if leaf.sure else None,
            severity=round(leaf.outline.severity, 1) if leaf.outline else None,
        )
        for leaf in leaves
    )
    diagnosis = with_findings(diagnosis, (leaf.label for leaf in results), tomato=spec.tomato)
    severity = overall_severity(leaf.outline for leaf in leaves if leaf.outline)
    update = {
        "leaves": results,
        "severity": None if diagnosis.label in WITHOUT_LESIONS else severity,
    }
    return replace(whole, diagnosis=diagnosis.model_copy(update=update), leaves=tuple(leaves))
