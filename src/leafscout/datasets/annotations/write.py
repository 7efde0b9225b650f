"""Write a data set of boxes: copies of the photos, each with a Pascal VOC file beside it."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from leafscout.datasets.annotations.boxed import BoxedSample
from leafscout.datasets.annotations.voc import voc_xml
from leafscout.datasets.manifest import write_manifest
from leafscout.photos.decode import read_photo


def write_boxed(samples: Sequence[BoxedSample], folder: Path) -> None:
    """The folders below the photos' common one are kept. A manifest keeps groups and splits."""
    root = os.path.commonpath([os.path.dirname(os.path.abspath(s.path)) for s in samples])
    copies = []
    for sample in samples:
        copy = folder / os.path.relpath(sample.path, root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        # a.jpg and a.png cannot both have a.xml.
        while copy.with_suffix(".xml").exists():
            copy = copy.with_stem(f"{copy.stem}_")
        shutil.copyfile(sample.path, copy)
        photo = read_photo(copy, min_side=16)
        xml = voc_xml(copy.name, (photo.width, photo.height), sample.boxes)
        copy.with_suffix(".xml").write_bytes(xml)
        copies.append(replace(sample, path=os.fspath(copy)))
    write_manifest(copies, folder / "manifest.csv")
