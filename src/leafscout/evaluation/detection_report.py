"""The evaluation of a detector: its figures, and their tables and page."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from PIL import Image
from sklearn.metrics import f1_score

from leafscout.evaluation.detect import Alter, Detecting, Found
from leafscout.evaluation.detection import BoxScores, score_boxes
from leafscout.evaluation.robustness import ALTERATIONS
from leafscout.evaluation.scores import Interval
from leafscout.evaluation.summary import Table
from leafscout.photos.decode import read_photo
from leafscout.reports.annotate import draw_box
from leafscout.reports.html import write_page
from leafscout.reports.pictures import encode
from leafscout.reports.text_table import percent

_SHOWN, _SIDE = 24, 640
_ALTERATIONS: dict[str, Alter] = ALTERATIONS | {
    "tinted": lambda image: image.convert("RGB", (1.15, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0.8, 0)),
    "small": lambda image: image.resize((96, 96), Image.Resampling.BICUBIC),
}


class DetectorScores(BoxScores):
    n: int
    boxes: int
    leaf_ap50: float
    leaf_ap50_interval: Interval
    # Of the class of whole photos. None for a model of one class.
    accuracy: float | None
    macro_f1: float | None
    confusion: dict[str, dict[str, int]]
    seconds_a_photo: float
    robustness: dict[str, float]
    unknown_labels: list[str]
    unreadable: list[str]


def score_detector(
    model: Detecting, found: Sequence[Found], causes: list[str], *, robustness: bool
) -> DetectorScores:
    named = score_boxes([photo.named for photo in found], model.found_from)
    leaves = score_boxes([photo.any_leaf for photo in found], model.found_from)
    judged = [photo for photo in found if photo.sample.boxes and len(model.labels) > 1]
    truth, said = [photo.sample.label for photo in judged], [photo.label for photo in judged]
    confusion: dict[str, dict[str, int]] = {label: {} for label in sorted(set(truth))}
    for true, label in zip(truth, said, strict=True):
        confusion[true][label] = confusion[true].get(label, 0) + 1
    samples = [photo.sample for photo in found]
    return DetectorScores(
        **dict(named),
        n=len(found),
        boxes=sum(len(sample.boxes) for sample in samples),
        leaf_ap50=leaves.map50,
        leaf_ap50_interval=leaves.map50_interval,
        accuracy=fmean(photo.label == photo.sample.label for photo in judged) if judged else None,
        macro_f1=f1_score(truth, said, labels=list(confusion), average="macro") if judged else None,
        confusion=confusion,
        seconds_a_photo=fmean(photo.seconds for photo in found),
        robustness={
            name: score_boxes([photo.named for photo in model.run(samples, alter)], 0).map50
            for name, alter in (_ALTERATIONS if robustness else {}).items()
        },
        unknown_labels=sorted(named.by_class.keys() - set(model.labels)),
        unreadable=causes,
    )


def tables(scores: DetectorScores) -> dict[str, Table]:
    def span(interval: Interval) -> str:
        return "{:.3f} to {:.3f}".format(*interval)

    said = sorted({label for row in scores.confusion.values() for label in row})
    everything = {
        "Overall": [
            [f"{scores.n} photos, {scores.boxes} boxes", "value", "95% interval"],
            ["mAP@0.5", f"{scores.map50:.3f}", span(scores.map50_interval)],
            ["mAP@0.5:0.95", f"{scores.map50_95:.3f}", ""],
            ["mean IoU", f"{scores.mean_iou:.3f}", ""],
            ["AP@0.5 for any leaf", f"{scores.leaf_ap50:.3f}", span(scores.leaf_ap50_interval)],
            ["accuracy on photos", percent(scores.accuracy), ""],
            ["macro F1 on photos", percent(scores.macro_f1), ""],
            ["seconds a photo", f"{scores.seconds_a_photo:.3f}", ""],
        ],
        "By class": [
            ["class", "boxes", "AP@0.5", "AP@0.5:0.95", "precision", "recall", "F1", "mean IoU"],
            *(
                [name, str(one.boxes), *(f"{value:.3f}" for _, value in list(one)[1:])]
                for name, one in scores.by_class.items()
            ),
        ],
        "Robustness": [
            ["photos", "mAP@0.5"],
            *([k, f"{v:.3f}"] for k, v in scores.robustness.items()),
        ],
        "Confusion": [
            ["labelled, called", *said],
            *(
                [true, *(str(row.get(label, 0)) for label in said)]
                for true, row in scores.confusion.items()
            ),
        ],
    }
    return {title: table for title, table in everything.items() if len(table) > 1}


def remarks(scores: DetectorScores) -> list[str]:
    unknown = ", ".join(scores.unknown_labels)
    candidates = [
        (unknown, f"The model has no class {unknown}: those boxes count as missed."),
        (scores.unreadable, f"{len(scores.unreadable)} annotations could not be used."),
    ]
    return [text for applies, text in candidates if applies]


def write_report(
    file: Path, model: str, scores: DetectorScores, found: Sequence[Found], found_from: float
) -> None:
    shown = found[:: -(-len(found) // _SHOWN)]
    write_page(
        file,
        "detection.html",
        title=f"Evaluation of {model}",
        remarks=remarks(scores),
        tables=tables(scores),
        pictures={photo.sample.path: _picture(photo, found_from) for photo in shown},
    )


def _picture(photo: Found, found_from: float) -> bytes:
    image = read_photo(photo.sample.path, _SIDE).image.resize((_SIDE, _SIDE))
    image.info.clear()
    boxes = [(box, box.label, (255, 255, 255)) for box in photo.named.truth]
    boxes += [
        (box, f"{box.label} {score:.2f}", (255, 176, 0))
        for box, score in photo.named.guesses
        if score >= found_from
    ]
    for box, text, colour in boxes:
        left, top, right, bottom = (_SIDE * edge for edge in box.xyxy)
        draw_box(image, (left, top, right, bottom), " ".join(text.split()), colour)
    return encode(image, "JPEG", quality=70)
