"""Find a data set's annotation files, tell their formats, and match them with photos."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from xml.etree import ElementTree

from leafscout.datasets.annotations.coco import read_coco
from leafscout.datasets.annotations.cvat import read_cvat
from leafscout.datasets.annotations.drawn import Drawing
from leafscout.datasets.annotations.labelme import read_labelme
from leafscout.datasets.annotations.voc import read_voc
from leafscout.datasets.annotations.yolo import NAME_LISTS, read_class_names, read_yolo
from leafscout.photos.find import is_clutter

MALFORMED = (AttributeError, LookupError, OSError, SyntaxError, TypeError, ValueError)
YAML = (".yaml", ".yml")


def explain(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"an entry lacks its {error.args[0]}"
    if isinstance(error, SyntaxError | json.JSONDecodeError | AttributeError | TypeError):
        return f"it is damaged or incomplete ({error})"
    return str(error)


def files_below(root: Path) -> Iterator[Path]:
    for folder, folders, names in root.walk(follow_symlinks=False):
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        for file in (folder / name for name in sorted(names) if not is_clutter(name)):
            # A link to a folder is followed, unless it leads back up the tree.
            if file.is_file():
                yield file
            elif file.is_dir() and not folder.resolve().is_relative_to(file.resolve()):
                yield from files_below(file)


class PhotoIndex:
    """Annotations name photos by stale paths, in another case, or only by their own names."""

    def __init__(self, photos: Iterable[str]) -> None:
        self._by_name: defaultdict[str, list[Path]] = defaultdict(list)
        for photo in map(Path, photos):
            self._by_name[photo.name.casefold()].append(photo)
            self._by_name[f"{photo.stem.casefold()}.*"].append(photo)

    def has_photo_for(self, file: Path) -> bool:
        return f"{file.stem.casefold()}.*" in self._by_name

    def locate(self, drawing: Drawing) -> str:
        for name in drawing.names:
            listed = PureWindowsPath(name.casefold())
            ranks = {
                photo: _closeness(photo, listed, drawing.file)
                for photo in self._by_name.get(listed.name, ())
            }
            highest = max(ranks.values(), default=None)
            best = [photo for photo, rank in ranks.items() if rank == highest]
            if len(best) > 1:
                raise ValueError(f"its photo could be {best[0]} or {best[1]}")
            if best:
                return os.fspath(best[0])
        raise ValueError(f"there is no photo {drawing.names[-1]}")


def _closeness(photo: Path, listed: PureWindowsPath, file: Path) -> tuple[int, int, int]:
    """How much of the listed path it ends in, then how alike its folder is to the file's."""
    folders = [part.casefold() for part in photo.parent.parts]
    ending = _alike(folders[::-1], listed.parts[-2::-1])
    words = file.with_suffix("").as_posix().casefold().replace("_", "/").replace("-", "/")
    beside = _alike(photo.parent.parts, file.parent.parts)
    shared = {*folders} & {*words.split("/"), *(part.casefold() for part in file.parts)}
    return ending, beside, len(shared)


def _alike(first: Iterable[str], second: Iterable[str]) -> int:
    """For how many parts from the start."""
    return sum(takewhile(bool, (one == other for one, other in zip(first, second, strict=False))))


def read_drawings(files: list[Path], photos: PhotoIndex, causes: list[str]) -> Iterator[Drawing]:
    """Files of other kinds are passed over. `causes` gains a line for each damaged one."""
    names: dict[Path, dict[int, str]] = {}
    for file in sorted(files, key=lambda file: not _lists_classes(file)):
        try:
            if not _lists_classes(file):
                yield from list(_read(file, photos, names))
            elif listed := read_class_names(file):
                names[file.parent] = listed
        except MALFORMED as error:
            causes.append(f"{file}: {explain(error)}")


def _lists_classes(file: Path) -> bool:
    return file.name.lower() in NAME_LISTS or file.suffix.lower() in YAML


def _read(file: Path, photos: PhotoIndex, names: dict[Path, dict[int, str]]) -> Iterable[Drawing]:
    match file.suffix.lower():
        case ".json":
            match content := json.loads(file.read_bytes()):
                case {"images": list()}:
                    return read_coco(file, content)
                case {"shapes": list()}:
                    return [read_labelme(file, content)]
        case ".xml":
            root = ElementTree.parse(file).getroot()
            if root.tag == "annotation":
                return [read_voc(file, root)]
            return read_cvat(file, root)
        case ".txt" if photos.has_photo_for(file) or "labels" in file.parts[-3:-1]:
            nearest = [names[folder] for folder in file.parents if folder in names]
            return [read_yolo(file, next(iter(nearest or names.values()), {}))]
    return ()
