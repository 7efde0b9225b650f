"""What an evaluation reports. docs/evaluate.md defines each figure."""

from pydantic import BaseModel

type Interval = tuple[float, float]
type Curve = list[tuple[float, float]]


class Rate(BaseModel):
    """`value` and its 95% interval are None where there are no photos."""

    n: int
    value: float | None
    interval: Interval | None


class ClassScores(BaseModel):
    n: int
    precision: float
    recall: float
    specificity: float | None
    f1: float
    auc: float | None
    average_precision: float
    roc_curve: Curve
    pr_curve: Curve


class Decisions(BaseModel):
    leaves_diagnosed: Rate
    right_when_diagnosed: Rate
    listed_when_unsure: Rate
    leaves_refused: Rate
    others_diagnosed: Rate
    untaught_diagnosed: Rate
    late_blight_flagged: Rate
    false_late_blight_flags: Rate


class SourceScores(BaseModel):
    lab: bool
    accuracy: Rate
    decisions: Decisions


class CalibrationBin(BaseModel):
    n: int
    confidence: float
    accuracy: float


class Scores(BaseModel):
    n: int
    accuracy: float | None = None
    accuracy_interval: Interval | None = None
    macro_f1: float | None = None
    macro_f1_interval: Interval | None = None
    mcc: float | None = None
    ece: float | None = None
    decisions: Decisions
    by_source: dict[str, SourceScores]
    by_class: dict[str, ClassScores] = {}
    # True label, then predicted label, then the count.
    confusion: dict[str, dict[str, int]] = {}
    calibration: list[CalibrationBin] = []
    risk_coverage: Curve = []
    mean_listed_when_unsure: float | None = None
    robustness: dict[str, Rate] = {}
    consistency: dict[str, Rate] = {}
    taught_accuracy: Rate | None = None
    unknown_labels: list[str] = []
    doubtful: int
    unreadable: list[str]
