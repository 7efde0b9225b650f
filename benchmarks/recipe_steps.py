"""Each classifier's seconds for one epoch at 64 px, for some photos and for ten times as many.

Usage: uv run --extra train benchmarks/recipe_steps.py DATA
"""

import sys
import tempfile
from pathlib import Path

from leafscout.methods.detection.recipe import DetectorRecipe
from leafscout.methods.registry import RECIPES, find_recipe
from leafscout.reports.text_table import text_table
from leafscout.training.loop import read_history
from leafscout.training.train import train, training_samples

USUAL_A_CLASS = 4
# Few, so that the steps are what is timed.
VAL_PHOTOS = 8

every = training_samples([Path(sys.argv[1])])
val = [sample for sample in every if sample.split == "val"]
samples = [s for s in every if s.split == "train"] + val[:: len(val) // VAL_PHOTOS]
rows = [["", "photos", "seconds", "photos", "seconds"]]
for name in (name for name, kind in RECIPES.items() if not issubclass(kind, DetectorRecipe)):
    rows.append([name])
    for per_class in (USUAL_A_CLASS, 10 * USUAL_A_CLASS):
        settings = {"epochs": 1, "size": 64, "pretrained": False, "per_class": per_class}
        with tempfile.TemporaryDirectory() as folder:
            run = train(find_recipe(name, settings), samples, Path(folder))
            rows[-1] += [str(len(run.split("train"))), f"{read_history(run)[0]['seconds']:.1f}"]
print(text_table(rows))
