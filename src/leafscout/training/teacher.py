"""A finished run's answers, for another network to learn from."""

from collections.abc import Sequence
from itertools import batched
from pathlib import Path

import torch

from leafscout.errors import LeafscoutError
from leafscout.methods.classifier import Tensors
from leafscout.methods.recipe import Task
from leafscout.progress import track
from leafscout.training.batches import load_batches, open_reader
from leafscout.training.examples import Example
from leafscout.training.run import Run


def ask_teacher(
    folder: Path, task: Task, examples: Sequence[Example], cache: Path
) -> dict[str, Tensors]:
    """For each view's key, every output of the teacher, with `teacher_` before its name."""
    run = Run.open(folder)
    if run.task != task:
        raise LeafscoutError(f"the teacher {folder} was trained on other classes")
    network = run.network()
    reader = open_reader(network, run.recipe.preprocessing, examples, cache)
    groups = list(batched(examples, 32, strict=False))
    batches = track(load_batches(reader, groups), "Asking the teacher", len(groups))
    lessons = {}
    with torch.no_grad():
        for group, batch in zip(groups, batches, strict=True):
            outputs = network.classify(network.encode(batch)["inputs"])
            for row, example in enumerate(group):
                lessons[example.view.key] = {f"teacher_{k}": v[row] for k, v in outputs.items()}
    return lessons
