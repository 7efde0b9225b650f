"""What a model file says about itself, as JSON in its ONNX metadata."""

from enum import IntEnum

from pydantic import BaseModel, Field

from leafscout.diagnosis.preprocess import Preprocessing

METADATA_KEY = "leafscout"
FORMAT_VERSION = 1


class Subject(IntEnum):
    """The columns of the `subject_logits` output."""

    LEAF = 0
    OTHER_PLANT = 1
    NO_LEAF = 2
    TOO_FAR = 3


class Calibration(BaseModel, frozen=True, extra="forbid"):
    """Fitted on `val` photos at export. The defaults leave the network's output as it is."""

    temperature: float = Field(default=1, gt=0)
    # Diagnose when the best label has at least this probability.
    diagnose_from: float = 0
    # An unsure answer lists the best labels until they hold this much probability.
    in_play_mass: float = 0.9
    # Bounds on the probability that the photo shows a leaf of the model's crop.
    refuse_below: float = 0
    doubt_below: float = 0
    # Bounds on the probability that it is too far away: to withhold a diagnosis, and a refusal too.
    far_above: float = 0.5
    surely_far_above: float = 0.5
    # Refuse a photo whose `familiarity` output is lower than this.
    unfamiliar_below: float = -1


class DetectionRules(BaseModel, frozen=True, extra="forbid"):
    """How a detector's guesses become boxes."""

    soft_nms: bool
    # A box is shown from this score: the one with the best F1 on `val` photos.
    found_from: float = 0.3


class ModelSpec(BaseModel, frozen=True, extra="forbid"):
    format_version: int = FORMAT_VERSION
    recipe: str
    labels: tuple[str, ...] = Field(min_length=1)
    # Advice is about tomatoes, so another crop's `healthy` or `late_blight` must get none.
    tomato: bool
    parameters: int
    preprocessing: Preprocessing
    calibration: Calibration = Calibration()
    detection: DetectionRules | None = None
    credits: tuple[str, ...] = ()
