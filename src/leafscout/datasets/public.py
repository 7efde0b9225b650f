"""Download public sets from git repositories, laid out by split and class."""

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

_PLANTDOC = "https://github.com/pratikkayal/PlantDoc-Dataset.git"
_CLONES = ".download"
_NAME_DIGITS = 10


def get(name: str, folder: Path, mirror: str | None = None, *, full: bool = False) -> list[Sample]:
    """Files are named by their git blob id, since some of the makers' names break Windows."""
    clones = folder / _CLONES
    if folder.exists() and any(folder.iterdir()) and not clones.exists():
        raise LeafscoutError(f"{folder} is in use: choose a new or empty folder")
    clones.mkdir(parents=True, exist_ok=True)
    lists = {_PLANTDOC: []} if name == "plantdoc" else _read_list(name, folder, full)
    samples: list[Sample] = []
    for number, (url, wanted) in enumerate(lists.items()):
        remote = Remote(mirror or url, clones / str(number))
        held = remote.files()
        found = dict(_plantdoc(held, folder) if name == "plantdoc" else _listed(held, wanted))
        if not found:
            shutil.rmtree(clones / str(number))
            raise LeafscoutError(f"{mirror or url} holds none of the photos of {name}")
        remote.download({Path(sample.path): blob for sample, blob in found.items()})
        samples += found
    if name == "plantdoc":
        samples = _split_by_leaf(samples)
    write_manifest(samples, folder / "manifest.csv")
    shutil.rmtree(clones)
    return samples


def _read_list(name: str, folder: Path, full: bool) -> dict[str, list[Sample]]:
    """By repository. A row is a label, a split, a group or -, and photos. Stars mark a sample."""
    text = (files("leafscout.datasets") / "lists" / f"{name}.txt").read_text("utf-8")
    rows = [row.split() for row in text.splitlines() if not row.startswith("#")]
    full = full or not any(word.endswith("*") for row in rows for word in row)
    lists: dict[str, list[Sample]] = {}
    for row in rows:
        if row[0] == "from":
            wanted = lists[row[1]] = []
            continue
        label, split, group, *photos = row
        for blob in (photo.removesuffix("*") for photo in photos if full or photo.endswith("*")):
            path = os.fspath(folder / split / label / f"{blob}.jpg")
            leaf = blob if group == "-" else group
            wanted.append(Sample(path, label, folder.name, leaf, SPLIT_SPELLINGS[split]))
    return lists


def _listed(held: dict[str, str], wanted: list[Sample]) -> Iterator[tuple[Sample, str]]:
    blobs = {blob[:_NAME_DIGITS]: blob for blob in held.values()}
    for sample in wanted:
        if blob := blobs.get(Path(sample.path).stem):
            yield sample, blob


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
