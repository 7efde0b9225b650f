"""When to name a disease, when to say that we can't tell, and when to refuse."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafscout.diagnosis.network import Outputs
from leafscout.diagnosis.quality import Flaw
from leafscout.diagnosis.result import Status
from leafscout.diagnosis.spec import Calibration, Subject

MAX_IN_PLAY = 4
# A bad photo of a leaf looks less like one, so refusing it takes near certainty.
_SURELY_NO_LEAF = 0.95


@dataclass(frozen=True, slots=True)
class Verdict:
    status: Status
    # How many of the best labels the answer is about: none when the photo says too little.
    in_play: int = 0
    # A key of `[retake]` in steps.toml.
    retake: str | None = None


def softmax(logits: NDArray[np.float32], temperature: float = 1) -> NDArray[np.float64]:
    weights = np.exp((logits - logits.max(-1, keepdims=True)).astype(np.float64) / temperature)
    probabilities: NDArray[np.float64] = weights / weights.sum(-1, keepdims=True)
    return probabilities


def leaf_probability(subject: NDArray[np.float64]) -> float:
    """That the photo shows the model's crop, from any distance."""
    return float(subject[Subject.LEAF] + subject[Subject.TOO_FAR])


def decide(
    best_first: NDArray[np.float64], outputs: Outputs, flaw: Flaw | None, rules: Calibration
) -> Verdict:
    logits = outputs.subject_logits
    subject = np.eye(len(Subject))[Subject.LEAF] if logits is None else softmax(logits)
    leaf = leaf_probability(subject)
    if flaw == "blank":
        return Verdict(Status.NOT_TOMATO_LEAF, retake=flaw)
    if flaw and subject[Subject.NO_LEAF] < _SURELY_NO_LEAF:
        return Verdict(Status.UNSURE, retake=flaw)
    if subject[Subject.TOO_FAR] > rules.surely_far_above:
        return Verdict(Status.UNSURE, retake=flaw or "far")
    if leaf < rules.refuse_below:
        no_leaf = subject[Subject.NO_LEAF] > subject[Subject.OTHER_PLANT]
        return Verdict(Status.NOT_TOMATO_LEAF, retake="no_leaf" if no_leaf else "other_plant")
    if outputs.familiarity is not None and outputs.familiarity < rules.unfamiliar_below:
        return Verdict(Status.NOT_TOMATO_LEAF, retake="unfamiliar")
    if flaw or subject[Subject.TOO_FAR] > rules.far_above:
        return Verdict(Status.UNSURE, retake=flaw or "far")
    enough = int(np.searchsorted(best_first.cumsum(), rules.in_play_mass)) + 1
    in_play = min(max(enough, 2), MAX_IN_PLAY, len(best_first))
    if leaf < rules.doubt_below:
        return Verdict(Status.UNSURE, in_play, "doubtful_plant")
    if best_first[0] < rules.diagnose_from:
        return Verdict(Status.UNSURE, in_play, "closer")
    return Verdict(Status.DIAGNOSED, 1)
