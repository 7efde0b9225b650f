"""Training photos a second in a run's second epoch, beside a plain timm loop.

Usage: uv run --extra train benchmarks/training_speed.py DATA TIMM_MODEL
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from leafscout.methods.registry import find_recipe
from leafscout.training.loop import read_history
from leafscout.training.train import train, training_samples

data, name = sys.argv[1:]
peer = [sys.executable, Path(__file__).with_name("timm_loop.py"), "train", data, name, "2"]
theirs = float(subprocess.check_output(peer))
with tempfile.TemporaryDirectory() as folder:
    recipe = find_recipe(name, {"epochs": 2, "augment": "expand", "pretrained": False})
    run = train(recipe, training_samples([Path(data)]), Path(folder))
    first, second = (epoch["seconds"] for epoch in read_history(run))
photos = len(run.split("train"))
print(f"timm loop  {photos / theirs:.1f} photos/s")
print(f"leafscout  {photos / (second - first):.1f} photos/s, with validation and checkpoints")
