"""A run folder: the settings and photos of one training, and its checkpoints."""

import json
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import torch

from leafscout.datasets.annotations.boxed import sample_from_json
from leafscout.datasets.manifest import write_manifest
from leafscout.datasets.sample import Sample, Split
from leafscout.errors import LeafscoutError
from leafscout.files import write_whole
from leafscout.methods.backbones import no_downloads
from leafscout.methods.classifier import Classifier
from leafscout.methods.recipe import Recipe, Task
from leafscout.methods.registry import find_recipe

RUN_FORMAT_VERSION = 3
SETTINGS = "run.json"
# By recipe: what an older run had, where its version could not yet name the setting.
_ONCE_UNNAMED: dict[str, dict[str, object]] = {
    "adclr": {
        "filter_window": 9,
        "sigma_space": 3,
        "sigma_range": 30,
        "otsu_channel": "saturation",
    },
    "field": {"pasted": 0, "lab_share": 1, "look_shift": 0},
    "fast": {"pasted": 0, "lab_share": 1},
}


@dataclass(frozen=True, slots=True)
class Run:
    folder: Path
    recipe: Recipe
    task: Task
    samples: tuple[Sample, ...]

    @classmethod
    def open(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / SETTINGS).read_bytes())
            if stored["format_version"] > RUN_FORMAT_VERSION:
                raise LeafscoutError(f"{folder} was made by a newer leafscout: upgrade to use it")
            name = stored["recipe"]["name"]
            recipe = find_recipe(name, _ONCE_UNNAMED.get(name, {}) | stored["recipe"])
            samples = tuple(map(sample_from_json, stored["samples"]))
            return cls(folder, recipe, Task(**stored["task"]), samples)
        except FileNotFoundError, NotADirectoryError:
            raise LeafscoutError(
                f"{folder} is not a run: make one with `leafscout train`"
            ) from None
        except (KeyError, TypeError, ValueError) as error:
            raise LeafscoutError(f"{folder / SETTINGS} is damaged") from error

    def save(self) -> None:
        stored = {
            "format_version": RUN_FORMAT_VERSION,
            "recipe": self.recipe.model_dump(),
            "task": self.task.model_dump(),
            "samples": [asdict(replace(s, path=os.path.abspath(s.path))) for s in self.samples],
        }
        self.folder.mkdir(parents=True, exist_ok=True)
        write_whole(self.folder / SETTINGS, json.dumps(stored, indent=1).encode())
        write_manifest(self.samples, self.folder / "manifest.csv")

    @property
    def model(self) -> Path:
        return self.folder / "model.onnx"

    def checkpoint(self, name: str) -> Path:
        return self.folder / f"{name}.ckpt"

    def split(self, split: Split) -> list[Sample]:
        return [sample for sample in self.samples if sample.split == split]

    def epochs_done(self) -> int:
        return len(self._load("last")["history"])

    def network(self, checkpoint: str = "best") -> Classifier:
        """With the stored weights, so nothing is downloaded."""
        weights = self._load(checkpoint)["state_dict"]
        with no_downloads():
            network = self.recipe.build(self.task)
        network.load_state_dict({k.removeprefix("network."): v for k, v in weights.items()})
        return network.eval()

    def _load(self, checkpoint: str) -> Any:
        if not (file := self.checkpoint(checkpoint)).is_file():
            raise LeafscoutError(f"{self.folder} has finished no epoch: train on with --resume")
        try:
            return torch.load(file, map_location="cpu", weights_only=True)
        except Exception as error:  # Damage can surface as almost any error.
            raise LeafscoutError(f"{file} is damaged") from error
