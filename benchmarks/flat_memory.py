"""Peak memory of `diagnose` on folders of 1,000 and 100,000 links to one photo.

Usage: uv run benchmarks/flat_memory.py MODEL PHOTO
"""

import sys
import tempfile
from pathlib import Path

from side_by_side import run

model, photo = sys.argv[1], Path(sys.argv[2]).resolve()
for count in (1000, 100_000):
    with tempfile.TemporaryDirectory() as folder:
        for number in range(count):
            Path(folder, f"IMG_{number:06}{photo.suffix}").symlink_to(photo)
        options = ("--model", model, "--out", f"{folder}/out.jsonl")
        _, seconds, peak = run(sys.executable, "-m", "leafscout", "diagnose", folder, *options)
        print(f"{count:,} photos: {peak:.0f} MB, {seconds:.0f} s")
