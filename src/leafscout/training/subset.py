"""The part of the data that a recipe asks for."""

from collections import defaultdict
from collections.abc import Sequence

from leafscout.datasets.sample import Sample
from leafscout.errors import LeafscoutError
from leafscout.methods.recipe import Recipe


def chosen_samples(samples: Sequence[Sample], recipe: Recipe) -> list[Sample]:
    """Apply `classes` and `per_class`. Digests decide, so any order of files gives one choice."""
    if missing := set(recipe.classes) - {sample.label for sample in samples}:
        raise LeafscoutError(f"the data has no class called {', '.join(sorted(missing))}")
    kept = [sample for sample in samples if not recipe.classes or sample.label in recipe.classes]
    training = defaultdict(list)
    for sample in sorted(kept, key=lambda sample: sample.digest):
        if sample.split == "train":
            training[sample.label].append(sample)
    limits = recipe.per_class
    chosen = {
        sample
        for label, members in training.items()
        for sample in members[: limits.get(label) if isinstance(limits, dict) else limits]
    }
    return [sample for sample in kept if sample.split != "train" or sample in chosen]
