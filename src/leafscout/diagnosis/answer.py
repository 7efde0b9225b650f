"""Put a network's figures into words."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from leafscout.advice.advise import advise
from leafscout.advice.facts import phrases
from leafscout.diagnosis.decide import MAX_IN_PLAY, decide
from leafscout.diagnosis.network import Outputs
from leafscout.diagnosis.quality import Flaw
from leafscout.diagnosis.result import Candidate, Diagnosis, Status
from leafscout.diagnosis.spec import ModelSpec

# Late blight can take a crop in days, so even a small chance of it earns a warning.
_LATE_BLIGHT_WARNING_FROM = 0.03


def answer(
    spec: ModelSpec, probabilities: NDArray[np.float64], outputs: Outputs, flaw: Flaw | None
) -> Diagnosis:
    """All of a diagnosis but the facts of the photo's file."""
    order = np.argsort(-probabilities, kind="stable")
    verdict = decide(probabilities[order], outputs, flaw, spec.calibration)
    candidates = tuple(
        Candidate(label=spec.labels[index], probability=round(probabilities[index], 4))
        for index in order[: MAX_IN_PLAY + 1]
    )
    labels = tuple(candidate.label for candidate in candidates[: verdict.in_play])
    sure = verdict.status is Status.DIAGNOSED
    late_blight = "late_blight" in labels or any(
        candidate.label == "late_blight" and candidate.probability >= _LATE_BLIGHT_WARNING_FROM
        for candidate in candidates
    )
    return Diagnosis(
        path=None,
        status=verdict.status,
        label=candidates[0].label if sure else None,
        confidence=candidates[0].probability if sure else None,
        candidates=candidates,
        in_play=() if sure else labels,
        diseases=_diseases(labels) if sure else (),
        retake=phrases().retake[verdict.retake] if verdict.retake else None,
        advice=advise(labels, sure=sure, late_blight_possible=late_blight) if spec.tomato else None,
    )


def with_findings(diagnosis: Diagnosis, labels: Iterable[str | None], *, tomato: bool) -> Diagnosis:
    """Add what was diagnosed on parts of the whole: on single leaves, or in single photos."""
    diseases = _diseases((*diagnosis.diseases, *labels))
    update: dict[str, object] = {"diseases": diseases}
    if diagnosis.label == "healthy" and diseases:
        # One sick leaf is enough to withhold the all-clear.
        update |= {"status": Status.UNSURE, "label": None, "confidence": None}
        update["retake"] = phrases().retake["closer"]
        diagnosis = diagnosis.model_copy(update={"advice": None})
    if tomato and diseases and diseases != diagnosis.diseases:
        sure = diagnosis.label in diseases
        named = (diseases[0],) if sure else diagnosis.in_play or diseases
        warn = "late_blight" in diseases or bool(diagnosis.advice and diagnosis.advice.warning)
        update["advice"] = advise(named, sure=sure, late_blight_possible=warn)
    return diagnosis.model_copy(update=update)


def _diseases(labels: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(label for label in labels if label and label != "healthy"))
