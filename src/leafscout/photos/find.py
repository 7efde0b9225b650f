"""Turn the files and folders that a user names into a stream of photo paths."""

import os
from collections.abc import Iterable, Iterator

S3 = "s3://"
PHOTO_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    *(".heic", ".heif", ".hif", ".avif"),
    *(".webp", ".png", ".tif", ".tiff", ".bmp", ".gif"),
)
# Thumbnails and deleted files that archivers, NAS boxes and Windows leave beside the photos.
_SIDE_CAR_FOLDERS = {"__macosx", "@eadir", "$recycle.bin", "#recycle", "system volume information"}


def is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _SIDE_CAR_FOLDERS


def find_photos(paths: Iterable[str | os.PathLike[str]]) -> Iterator[str]:
    """Yield each named file as given, and the photos below each named folder, sorted by name.

    A missing file or a folder that cannot be listed is yielded too, so that it gets reported.
    """
    for path in (os.fspath(path) for path in paths):
        if os.path.isdir(path):
            yield from _walk(path, frozenset())
        else:
            yield path


def _walk(folder: str, ancestors: frozenset[str]) -> Iterator[str]:
    real = os.path.realpath(folder)
    if real in ancestors:  # A link that leads back up the tree.
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        yield folder
        return
    for name in names:
        if is_clutter(name):
            continue
        path = os.path.join(folder, name)
        if os.path.isdir(path):
            yield from _walk(path, ancestors | {real})
        elif name.lower().endswith(PHOTO_SUFFIXES):
            yield path
