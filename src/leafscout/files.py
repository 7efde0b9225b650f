"""Write files without ever leaving half of one, or replacing one unasked."""

import os
from pathlib import Path

from leafscout.errors import LeafscoutError
from leafscout.photos.find import PHOTO_SUFFIXES


def write_whole(file: Path, content: bytes) -> None:
    partial = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        partial.write_bytes(content)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def claim_output(file: Path, *, overwrite: bool) -> None:
    """Refuse early, before any long work, an output that would lose data."""
    if file.parts[:1] == ("s3:",):
        raise LeafscoutError("results are written to a file, not to S3: copy it there afterwards")
    if any(name.lower().endswith(PHOTO_SUFFIXES) for name in (file.name, file.resolve().name)):
        raise LeafscoutError(f"{file} is named like a photo, and photos are never written to")
    if file.is_dir():
        raise LeafscoutError(f"{file} is a folder: name a file to write")
    if not overwrite and file.is_file() and file.stat().st_size:
        raise LeafscoutError(f"{file} exists: choose another name, or pass --overwrite")
    file.parent.mkdir(parents=True, exist_ok=True)
