"""Python's rules and advice as data, so that the browser app holds none of its own."""

from dataclasses import asdict
from itertools import combinations, product
from typing import Any

from leafscout.advice.advise import advise
from leafscout.advice.facts import conditions, phrases
from leafscout.diagnosis.answer import _LATE_BLIGHT_WARNING_FROM
from leafscout.diagnosis.decide import MAX_IN_PLAY, MIN_IN_PLAY, verdict_rules
from leafscout.diagnosis.quality import FLAW_RULES, SIDE, TONE_SHARES
from leafscout.diagnosis.spec import ModelSpec, Subject
from leafscout.photos.decode import MAX_PIXELS


def rulebook(spec: ModelSpec) -> dict[str, Any]:
    return {
        "labels": spec.labels,
        "size": spec.preprocessing.size,
        "max_pixels": MAX_PIXELS,
        "temperature": spec.calibration.temperature,
        "subjects": [subject.name.lower() for subject in Subject],
        "quality": {"side": SIDE, "tone_shares": TONE_SHARES},
        "flaws": [asdict(rule) for rule in FLAW_RULES],
        "verdicts": {
            flaw or "none": [asdict(rule) for rule in verdict_rules(spec.calibration, flaw)]
            for flaw in (rule.outcome for rule in FLAW_RULES)
        },
        "in_play": {"mass": spec.calibration.in_play_mass, "least": MIN_IN_PLAY},
        "candidates": MAX_IN_PLAY + 1,
        "warning": {"label": "late_blight", "from": _LATE_BLIGHT_WARNING_FROM},
        "retake": phrases().retake,
        **_advice(spec),
    }


def _advice(spec: ModelSpec) -> dict[str, Any]:
    """The advice for every answer that the model can give. Texts are numbered, to save room."""
    known = [label for label in spec.labels if spec.tomato and label in conditions()]
    texts: dict[str, int] = {}
    explanations: dict[str, Any] = {}
    table = {}

    def numbers(lines: tuple[str, ...]) -> list[int]:
        return [texts.setdefault(line, len(texts)) for line in lines]

    for count, warn in product((1, *range(MIN_IN_PLAY, MAX_IN_PLAY + 1)), (False, True)):
        for labels in combinations(known, count):
            if advice := advise(labels, sure=count == 1, late_blight_possible=warn):
                explanations |= {one.label: one.model_dump() for one in advice.conditions}
                key = ",".join(str(spec.labels.index(label)) for label in labels) + "!" * warn
                warning = (advice.warning,) if advice.warning else ()
                lists = (warning, advice.now, advice.prevent, advice.sources)
                table[key] = [advice.urgency, *map(numbers, lists)]
    return {"advice": table, "texts": list(texts), "conditions": explanations}
