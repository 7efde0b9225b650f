"""Find the unreadable photos before any long work starts."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from leafscout.datasets.sample import Sample
from leafscout.errors import LeafscoutError, UnreadablePhotoError
from leafscout.parallel import map_ordered
from leafscout.photos.decode import read_photo
from leafscout.progress import note, track


def verify(samples: Sequence[Sample]) -> tuple[list[Sample], dict[str, str]]:
    """The samples that decode, with their digests, and the cause for each path that does not."""
    readable, causes = [], {}
    checked = track(map_ordered(_digest_or_error, samples), "Reading", len(samples))
    for sample, result in zip(samples, checked, strict=True):
        if isinstance(result, str):
            readable.append(replace(sample, digest=result))
        else:
            causes[sample.path] = str(result)
    if not readable:
        raise LeafscoutError(": ".join(("no photo can be read", *next(iter(causes.items()), ()))))
    return readable, causes


def readable_samples(samples: Sequence[Sample]) -> list[Sample]:
    readable, causes = verify(samples)
    for path, cause in causes.items():
        note(f"Skipped {path}: {cause}")
    return readable


def _digest_or_error(sample: Sample) -> str | UnreadablePhotoError:
    try:
        read_photo(sample.path, min_side=16)
    except UnreadablePhotoError as error:
        return error
    with open(sample.path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:24]
