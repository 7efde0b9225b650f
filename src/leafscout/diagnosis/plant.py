"""One verdict from several photos of one plant."""

from collections.abc import Sequence

import numpy as np

from leafscout.diagnosis.answer import answer, with_findings
from leafscout.diagnosis.decide import softmax
from leafscout.diagnosis.examination import Examination
from leafscout.diagnosis.result import Diagnosis, Status
from leafscout.diagnosis.severity import WITHOUT_LESIONS
from leafscout.diagnosis.spec import ModelSpec

MAX_PHOTOS = 20
# Photos of one plant err alike, so n of them count as n to this power, not as n.
_INDEPENDENCE = 0.25
_BEST_FIRST = (Status.DIAGNOSED, Status.UNSURE, Status.NOT_TOMATO_LEAF, Status.UNREADABLE)


def plant_verdict(photos: Sequence[Examination], spec: ModelSpec) -> Diagnosis:
    """The facts of the file, such as its path and place, are those of the most telling photo."""
    voters = _voters(photos)
    clearest = min(
        voters or photos,
        key=lambda p: (_BEST_FIRST.index(p.diagnosis.status), -(p.diagnosis.confidence or 0)),
    )
    diagnosis = clearest.diagnosis
    # A copy of a photo is no new evidence.
    votes = {p.outputs.logits.tobytes(): p.outputs.logits for p in voters if p.outputs}
    if len(votes) > 1 and clearest.outputs:
        logits = np.mean(list(votes.values()), 0) * len(votes) ** _INDEPENDENCE
        pooled = answer(spec, softmax(logits, spec.calibration.temperature), clearest.outputs, None)
        verdict = pooled.model_fields_set - {"path"}
        diagnosis = diagnosis.model_copy(update={name: getattr(pooled, name) for name in verdict})
    found = (disease for photo in photos for disease in photo.diagnosis.diseases)
    diagnosis = with_findings(diagnosis, found, tomato=spec.tomato)
    measured = [p.diagnosis.severity for p in photos if p.diagnosis.severity is not None]
    has_lesions = measured and diagnosis.label not in WITHOUT_LESIONS
    return diagnosis.model_copy(
        update={
            "severity": round(float(np.mean(measured)), 1) if has_lesions else None,
            "photos": tuple(photo.diagnosis for photo in photos),
        }
    )


def _voters(photos: Sequence[Examination]) -> list[Examination]:
    """A sick plant has sound leaves too, so photos of those do not outvote a disease."""
    usable = [photo for photo in photos if photo.diagnosis.label or photo.diagnosis.in_play]
    if any(photo.diagnosis.label not in {None, "healthy"} for photo in usable):
        return [photo for photo in usable if photo.diagnosis.candidates[0].label != "healthy"]
    return usable
