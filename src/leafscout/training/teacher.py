"""A finished run's answers, for another network to learn from."""

from collections.abc import Sequence
from itertools import batched
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from leafscout.errors import LeafscoutError
from leafscout.methods.recipe import Task
from leafscout.progress import track
from leafscout.training.batches import load_batches, open_reader
from leafscout.training.examples import Example
from leafscout.training.hardware import best_device, has_bfloat16
from leafscout.training.run import Run


def ask_teacher(
    folder: Path, task: Task, examples: Sequence[Example], cache: Path
) -> dict[str, dict[str, NDArray[np.float32]]]:
    """For each view's key, the teacher's outputs, with `teacher_` before their names."""
    run = Run.open(folder)
    if run.task != task:
        raise LeafscoutError(f"the teacher {folder} was trained on other classes")
    network = run.network()
    reader = open_reader(network, run.recipe.preprocessing, examples, cache)
    groups = list(batched(examples, 64, strict=False))
    batches = track(load_batches(reader, groups), "Asking the teacher", len(groups))
    device, lessons = best_device(), {}
    network.to(device)
    with torch.no_grad():
        for group, batch in zip(groups, batches, strict=True):
            encoded = network.encode({name: rows.to(device) for name, rows in batch.items()})
            with torch.autocast(device.type, torch.bfloat16, has_bfloat16()):
                outputs = network.classify(encoded["inputs"])
            taught = {
                f"teacher_{name}": outputs[name].float().cpu().numpy()
                for name in ("logits", "subject_logits", "embedding")
                if name in outputs
            }
            for row, example in enumerate(group):
                lessons[example.view.key] = {name: rows[row] for name, rows in taught.items()}
    return lessons
