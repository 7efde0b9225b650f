"""Reviewed cases as a data set that `leafscout train` reads."""

import os
import re
from pathlib import Path

from leafscout.datasets.manifest import write_manifest
from leafscout.datasets.sample import Sample
from leafscout.errors import LeafscoutError
from leafscout.parallel import map_ordered
from leafscout.photos.decode import read_photo
from leafscout.progress import track
from leafscout.reports.pictures import encode
from leafscout.web.cases.case import NO_CLASS
from leafscout.web.cases.store import CaseStore, Labelled


def export_cases(store: CaseStore, folder: Path) -> list[Sample]:
    """Photos are written upright and without metadata, so that no farm's position leaves."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise LeafscoutError(f"{folder} is in use: choose a new or empty folder")
    # A photo that two growers sent is kept once, with the later answer.
    latest = {case.photo_sha256: case for case in store.labelled()}
    cases = [case for case in latest.values() if case.label not in NO_CLASS]
    if not cases:
        raise LeafscoutError(f"no case in {store.file} has been reviewed and given a class")
    # One grower's photos of one day may well show one plant, so they stay in one split.
    visits = dict.fromkeys((case.grower, case.sent_at[:10]) for case in cases)
    groups = {visit: f"visit-{number}" for number, visit in enumerate(visits, 1)}

    def write(case: Labelled) -> Sample | None:
        if (photo := store.photo(case.id, "original")) is None:  # Withdrawn just now.
            return None
        file = folder / re.sub(r"\W", "_", case.label) / f"case-{case.id}.jpg"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(encode(read_photo(photo).image, "JPEG", quality=95))
        return Sample(os.fspath(file), case.label, "cases", groups[case.grower, case.sent_at[:10]])

    samples = list(filter(None, track(map_ordered(write, cases), "Exporting", len(cases))))
    write_manifest(samples, folder / "manifest.csv")
    return samples
