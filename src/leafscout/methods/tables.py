"""A paper's ablation tables, as changes to its recipe."""

from dataclasses import dataclass, field
from typing import Any

type Settings = dict[str, Any]

# The imbalance of ADCLR's data, with 189 photos in the largest class. Without one, balancing
# would have nothing to do on a balanced sample of PlantVillage.
UNEVEN = {
    "bacterial_spot": 129,
    "early_blight": 61,
    "healthy": 97,
    "late_blight": 122,
    "leaf_mold": 58,
    "mosaic_virus": 23,
    "septoria_leaf_spot": 107,
    "spider_mites": 102,
    "target_spot": 85,
    "yellow_leaf_curl_virus": 189,
}


@dataclass(frozen=True, slots=True)
class Table:
    rows: dict[str, Settings]
    # With --reduced, on top of the paper's own reduced settings.
    reduced: Settings = field(default_factory=dict)
    # Cross-validate each row over the train and val photos.
    folds: int | None = None


@dataclass(frozen=True, slots=True)
class Ablations:
    reduced: Settings
    tables: dict[str, Table]


def sweep(setting: str, *values: object) -> dict[str, Settings]:
    return {f"{setting} {value}": {setting: value} for value in values}
