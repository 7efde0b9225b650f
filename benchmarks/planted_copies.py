"""Measure the audit's recall and precision on copies planted among real photos.

Usage: uv run --extra train benchmarks/planted_copies.py SPLIT DATA...
"""

import sys
import tempfile
from collections import Counter
from itertools import combinations, cycle
from pathlib import Path

from PIL import Image, ImageEnhance, ImageOps

from leafscout.audit.run import audit
from leafscout.datasets.read import read_datasets
from leafscout.datasets.sample import Sample, group_key

CHANGES = {
    "flipped": ImageOps.mirror,
    "turned": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "tilted": lambda image: image.rotate(25, Image.Resampling.BICUBIC),
    "halved": lambda image: image.reduce(2),
    "recompressed": lambda image: image,
    "brightened": lambda image: ImageEnhance.Brightness(image).enhance(1.4),
    "cropped": lambda image: ImageOps.crop(image, min(image.size) // 8),
}

listed = [s for s in read_datasets(map(Path, sys.argv[2:])) if s.split == sys.argv[1]]
# One photo a group, so that any pair found among the originals is an error.
originals = list({group_key(sample): sample for sample in listed}.values())
with tempfile.TemporaryDirectory() as scratch:
    copies, planted = [], {}
    for number, (original, name) in enumerate(zip(originals[::2], cycle(CHANGES), strict=False)):
        path = f"{scratch}/{number}.jpg"
        changed = CHANGES[name](Image.open(original.path).convert("RGB"))
        changed.save(path, quality=25 if name == "recompressed" else 85)
        copies.append(Sample(path, original.label, "copies"))
        planted[frozenset((original.path, path))] = name
    sets = audit([*originals, *copies]).duplicates
found = {frozenset(pair) for one in sets for pair in combinations((p.path for p in one.photos), 2)}
hits = len(found & planted.keys())
print(f"{len(planted)} copies among {len(originals)} photos")
print(f"recall {hits / len(planted):.1%}, precision {hits / len(found):.1%}")
print("missed:", dict(Counter(name for pair, name in planted.items() if pair not in found)))
