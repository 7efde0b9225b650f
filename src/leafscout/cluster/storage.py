"""Photos in an S3 bucket."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import fsspec

from leafscout.errors import MISSING, LeafscoutError, UnreadablePhotoError
from leafscout.photos.find import PHOTO_SUFFIXES, S3, find_photos, is_clutter

# An object is read whole. A 250-megapixel photo is far smaller, unless it is uncompressed.
_LARGEST_BYTES = 10**9


def find_stored(paths: Iterable[str]) -> Iterator[str]:
    """As `find_photos`, where a path may also be an s3:// address."""
    for path in paths:
        if not path.startswith(S3):
            yield from find_photos([path])
            continue
        with _explained(path):
            yield from _walk(path) if fsspec.filesystem("s3").isdir(path) else [path]


def fetch(address: str) -> bytes:
    """A broken connection is no fault of the photo's, so it stops a job, which can then resume."""
    with _explained(address):
        try:
            with fsspec.filesystem("s3").open(address, cache_type="none") as file:
                if file.size > _LARGEST_BYTES:
                    raise UnreadablePhotoError("larger than the limit of 1 GB for a file in S3")
                return bytes(file.read())
        except FileNotFoundError:
            raise UnreadablePhotoError(MISSING) from None


def _walk(folder: str) -> Iterator[str]:
    store = fsspec.filesystem("s3", use_listings_cache=False)
    for entry in sorted(store.ls(folder, detail=True), key=lambda entry: entry["name"]):
        address, name = S3 + entry["name"], entry["name"].rpartition("/")[2]
        if is_clutter(name):
            continue
        if entry["type"] == "directory" and address.rstrip("/") != folder.rstrip("/"):
            yield from _walk(address)
        elif name.lower().endswith(PHOTO_SUFFIXES):
            yield address


@contextmanager
def _explained(address: str) -> Iterator[None]:
    try:
        yield
    except LeafscoutError:
        raise
    except Exception as error:  # The S3 client's errors share no narrower base.
        raise LeafscoutError(f"cannot read {address}: {error}") from None
