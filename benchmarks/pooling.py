"""Does a verdict gain from a photo's leaves, or from more photos? Measured on `val`.

uv run --extra train benchmarks/pooling.py DATA... [--model fast]
"""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

import leafscout
from leafscout.datasets.sample import group_key
from leafscout.diagnosis.plant import plant_verdict
from leafscout.evaluation.predictions import choose_samples
from leafscout.parallel import map_ordered


def by_leaves(photo):
    """Each leaf's probabilities, in which the whole photo has a say, weighed by its box's score."""
    if not photo.leaves:
        return photo.probabilities
    scores = [leaf.box.score for leaf in photo.leaves]
    return np.average([np.log(leaf.probabilities) for leaf in photo.leaves], 0, scores)


def answered(name, results):
    """`results` has pairs of a true label and a diagnosis or a leaf."""
    right = [result.label == label for label, result in results if result.label]
    print(f"{name}: {len(right)} of {len(results)} diagnosed, {sum(right)} of them rightly")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="+")
    parser.add_argument("--model", default="field")
    options = parser.parse_args()
    model = leafscout.load(options.model)
    samples = choose_samples(options.data, "val", tomato=True)
    photos = list(map_ordered(partial(model.examine, leaves=True), (s.path for s in samples)))
    truth = np.array([model.spec.labels.index(sample.label) for sample in samples])
    whole = np.array([photo.probabilities.argmax() for photo in photos]) == truth
    pooled = np.array([by_leaves(photo).argmax() for photo in photos]) == truth
    print(f"{len(photos)} photos: right as a whole {whole.sum()}, by their leaves {pooled.sum()}")
    print(f"  only as a whole {(whole & ~pooled).sum()}, only by leaves {(pooled & ~whole).sum()}")
    pairs = list(zip(samples, photos, strict=True))
    answered("leaves", [(s.label, leaf) for s, photo in pairs for leaf in photo.diagnosis.leaves])
    groups = defaultdict(list)
    for sample, photo in pairs:
        groups[group_key(sample), sample.label].append(photo)
    plants = [(label, shots) for (_, label), shots in groups.items() if len(shots) > 1]
    answered("shots alone", [(label, shot.diagnosis) for label, shots in plants for shot in shots])
    answered("together", [(label, plant_verdict(shots, model.spec)) for label, shots in plants])


if __name__ == "__main__":
    main()
