"""When to name a disease, when to say that we can't tell, and when to refuse."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from leafscout.diagnosis.network import Outputs
from leafscout.diagnosis.quality import Flaw
from leafscout.diagnosis.result import Status
from leafscout.diagnosis.rules import Comparison, Rule, first_outcome, rule
from leafscout.diagnosis.spec import Calibration, Subject

MIN_IN_PLAY = 2
MAX_IN_PLAY = 4
# A bad or distant photo of a leaf looks less like one, so refusing it takes near certainty.
_SURELY_NO_LEAF = 0.9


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
    verdict = first_outcome(verdict_rules(rules, flaw), answer_figures(best_first, outputs))
    enough = int(np.searchsorted(best_first.cumsum(), rules.in_play_mass)) + 1
    return replace(verdict, in_play=min(max(enough, MIN_IN_PLAY), verdict.in_play, len(best_first)))


def verdict_rules(bounds: Calibration, flaw: Flaw | None) -> list[Rule[Verdict]]:
    """The first rule that applies decides. Its `in_play` is the most labels that it may list."""
    if flaw == "blank":
        return [rule(Verdict(Status.NOT_TOMATO_LEAF, retake=flaw))]
    retake = Verdict(Status.UNSURE, retake=flaw or "far")
    refuse = partial(Verdict, Status.NOT_TOMATO_LEAF, 0)
    unsure = partial(Verdict, Status.UNSURE, MAX_IN_PLAY)
    not_the_crop: Comparison = ("leaf", "<", bounds.refuse_below)
    return [
        rule(refuse("no_leaf"), ("no_leaf", ">", _SURELY_NO_LEAF)),
        *([rule(retake)] if flaw else []),
        rule(retake, ("too_far", ">", bounds.surely_far_above)),
        rule(refuse("no_leaf"), not_the_crop, ("no_leaf_over_other_plant", ">", 0)),
        rule(refuse("other_plant"), not_the_crop),
        rule(refuse("unfamiliar"), ("familiarity", "<", bounds.unfamiliar_below)),
        rule(retake, ("too_far", ">", bounds.far_above)),
        rule(unsure("doubtful_plant"), ("leaf", "<", bounds.doubt_below)),
        rule(unsure("closer"), ("best", "<", bounds.diagnose_from)),
        rule(Verdict(Status.DIAGNOSED, 1)),
    ]


def answer_figures(best_first: NDArray[np.float64], outputs: Outputs) -> dict[str, float]:
    """The browser app measures the same figures, in web/offline/figures.js."""
    logits = outputs.subject_logits
    subject = np.eye(len(Subject))[Subject.LEAF] if logits is None else softmax(logits)
    return {
        "best": best_first[0],
        "leaf": leaf_probability(subject),
        "too_far": subject[Subject.TOO_FAR],
        "no_leaf": subject[Subject.NO_LEAF],
        "no_leaf_over_other_plant": subject[Subject.NO_LEAF] - subject[Subject.OTHER_PLANT],
        "familiarity": np.nan if outputs.familiarity is None else float(outputs.familiarity),
    }
