"""Download public tomato sets from their makers, laid out by split and class."""

import os
import shutil
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from leafscout.datasets.labels import tomato_label
from leafscout.datasets.manifest import write_manifest
from leafscout.datasets.remote import Remote
from leafscout.datasets.sample import SPLIT_SPELLINGS, Sample
from leafscout.errors import LeafscoutError
from leafscout.photos.find import PHOTO_SUFFIXES

REPOSITORIES = {
    "plantvillage": "https://github.com/spMohanty/PlantVillage-Dataset.git",
    "plantdoc": "https://github.com/pratikkayal/PlantDoc-Dataset.git",
}
_CLONE = ".download"
_NAME_DIGITS = 10


def get(name: str, folder: Path, url: str | None = None, *, full: bool = False) -> list[Sample]:
    """Files are named by their git blob id, since some of the makers' names break Windows."""
    clone = folder / _CLONE / "repository"
    if folder.exists() and any(folder.iterdir()) and not clone.parent.exists():
        raise LeafscoutError(f"{folder} is in use: choose a new or empty folder")
    clone.parent.mkdir(parents=True, exist_ok=True)
    remote = Remote(url or REPOSITORIES[name], clone)
    listed = remote.files()
    found = dict(
        _plantvillage(listed, folder, full) if name == "plantvillage" else _plantdoc(listed, folder)
    )
    if not found:
        shutil.rmtree(clone.parent)
        raise LeafscoutError(f"{url or REPOSITORIES[name]} holds none of the photos of {name}")
    remote.download({Path(sample.path): blob for sample, blob in found.items()})
    samples = list(found) if name == "plantvillage" else _split_by_leaf(list(found))
    write_manifest(samples, folder / "manifest.csv")
    shutil.rmtree(clone.parent)
    return samples


def _plantvillage(listed: dict[str, str], folder: Path, full: bool) -> Iterator[tuple[Sample, str]]:
    blobs = {blob[:_NAME_DIGITS]: blob for blob in listed.values()}
    table = (files("leafscout.datasets") / "plantvillage.txt").read_text("utf-8")
    for row in table.splitlines():
        if row.startswith("#"):
            continue
        label, split, group, *photos = row.split()
        for photo in photos:
            name = photo.removesuffix("*")
            if name in blobs and (full or name != photo):
                path = os.fspath(folder / split / label / f"{name}.jpg")
                yield Sample(path, label, folder.name, group, SPLIT_SPELLINGS[split]), blobs[name]


def _plantdoc(listed: dict[str, str], folder: Path) -> Iterator[tuple[Sample, str]]:
    for source, blob in listed.items():
        match source.split("/"):
            case ["train" | "test" as split, kind, file] if kind.lower().startswith("tomato"):
                # The makers' name for the healthy class is plain "Tomato leaf".
                label = "healthy" if kind.lower() == "tomato leaf" else tomato_label(kind)
                if label and file.lower().endswith(PHOTO_SUFFIXES):
                    name = blob[:_NAME_DIGITS] + Path(file).suffix.lower()
                    path = os.fspath(folder / split / label / name)
                    yield Sample(path, label, folder.name, split=SPLIT_SPELLINGS[split]), blob


def _split_by_leaf(samples: list[Sample]) -> list[Sample]:
    """Keep the makers' test split, drop its copies from the rest, and set `val` aside."""
    from leafscout.datasets.copies import group_copies
    from leafscout.datasets.split import complete_splits
    from leafscout.datasets.verify import readable_samples

    grouped = group_copies(readable_samples(samples))
    test = [sample for sample in grouped if sample.split == "test"]
    tested = {sample.group for sample in test}
    return complete_splits([*test, *(s for s in grouped if s.group not in tested)])
