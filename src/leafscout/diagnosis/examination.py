"""A diagnosis with the figures behind it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from leafscout.diagnosis.boxes import Detection
from leafscout.diagnosis.network import Outputs
from leafscout.diagnosis.quality import Flaw
from leafscout.diagnosis.result import Diagnosis
from leafscout.diagnosis.severity import Outline


@dataclass(frozen=True, slots=True)
class LeafExamination:
    box: Detection
    probabilities: NDArray[np.float64]
    # Whether the best label may be named.
    sure: bool
    outline: Outline | None = None


@dataclass(frozen=True, slots=True)
class Examination:
    """An unreadable photo has only its diagnosis. `leaves` match the diagnosis's, in order."""

    diagnosis: Diagnosis
    outputs: Outputs | None = None
    probabilities: NDArray[np.float64] | None = None
    flaw: Flaw | None = None
    leaves: tuple[LeafExamination, ...] = ()
