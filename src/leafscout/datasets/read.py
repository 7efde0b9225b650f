"""Read one or more data sets, whatever their layout."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from leafscout.datasets.folders import read_folders
from leafscout.datasets.labels import about_tomatoes, standard_label
from leafscout.datasets.manifest import read_manifest
from leafscout.datasets.sample import SPLIT_SPELLINGS, Sample
from leafscout.errors import LeafscoutError
from leafscout.photos.find import find_photos
from leafscout.progress import note

_MANIFEST_NAMES = ("manifest.csv", "labels.csv")


def read_datasets(locations: Iterable[Path], *, tomato: bool | None = None) -> list[Sample]:
    """Samples with standard labels. `tomato` is worked out from the class names if not given."""
    samples = [sample for location in locations for sample in _read(location)]
    if tomato is None:
        tomato = about_tomatoes(sample.label for sample in samples)
    by_path: dict[str, Sample] = {}
    for sample in samples:
        sample = replace(sample, label=standard_label(sample.label, tomato=tomato))
        first = by_path.setdefault(os.path.abspath(sample.path), sample)
        if (first.label, first.split) != (sample.label, sample.split):
            raise LeafscoutError(f"{sample.path} is listed twice, with different labels or splits")
    return list(by_path.values())


def _read(location: Path) -> list[Sample]:
    folder = Path(os.path.abspath(location.parent if location.is_file() else location))
    if location.is_file():
        samples = read_manifest(location, folder.name)
    elif not location.is_dir():
        raise LeafscoutError(f"no such data folder or label list: {location}")
    elif manifest := _manifest_in(location):
        samples = read_manifest(manifest, folder.name)
        listed = {os.path.abspath(sample.path) for sample in samples}
        if left := sum(os.path.abspath(path) not in listed for path in find_photos([location])):
            note(f"{left} photos in {location} are not in {manifest.name}, and are left out")
    elif split := SPLIT_SPELLINGS.get(folder.name.lower()):
        samples = _read_one_split(folder)
        samples = [replace(sample, split=split) for sample in samples]
    else:
        samples = read_folders(location, folder.name)
    if not samples:
        raise LeafscoutError(
            f"no labelled photos in {location}: use one folder a class, or a manifest.csv"
        )
    return samples


def _read_one_split(folder: Path) -> list[Sample]:
    """A folder such as `plantdoc/test`, with the groups from the manifest above it."""
    samples = read_folders(folder, folder.parent.name)
    manifest = _manifest_in(folder.parent)
    groups = {s.path: s.group for s in read_manifest(manifest, "")} if manifest else {}
    return [replace(sample, group=groups.get(sample.path)) for sample in samples]


def _manifest_in(folder: Path) -> Path | None:
    files = {file.name.lower(): file for file in folder.iterdir()}
    return next((files[name] for name in _MANIFEST_NAMES if name in files), None)
