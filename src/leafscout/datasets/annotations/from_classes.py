"""Boxes for photos that have only a class."""

from dataclasses import asdict
from pathlib import Path

from leafscout.datasets.annotations.boxed import Box, BoxedSample
from leafscout.datasets.labels import shows_no_leaf
from leafscout.datasets.read import read_datasets
from leafscout.datasets.sample import Sample
from leafscout.datasets.verify import readable_samples
from leafscout.diagnosis.finder import embedded_finder
from leafscout.diagnosis.leaves import choose_leaves
from leafscout.parallel import map_ordered
from leafscout.photos.decode import read_photo
from leafscout.progress import note, track


def model_labelled(location: Path) -> list[BoxedSample]:
    """The embedded leaf finder draws the boxes, and each takes its photo's class."""
    samples = readable_samples(read_datasets([location]))
    if not all(shows_no_leaf(sample.label) for sample in samples):
        note(f"{location} has no annotations, so its boxes are model-labelled by the leaf finder")
    boxed = list(track(map_ordered(_boxed, samples), "Finding leaves", len(samples)))
    kept = [sample for sample in boxed if sample.boxes or shows_no_leaf(sample.label)]
    if len(kept) < len(boxed):
        note(f"No leaf was found in {len(boxed) - len(kept)} photos, which are left out")
    return kept


def _boxed(sample: Sample) -> BoxedSample:
    if shows_no_leaf(sample.label):
        return BoxedSample(**asdict(sample))
    finder = embedded_finder()
    found = finder.find(read_photo(sample.path, min_side=512).image)
    boxes = (Box(sample.label, one.xyxy) for one in choose_leaves(found, finder.rules.found_from))
    return BoxedSample(**asdict(sample), boxes=tuple(boxes))
