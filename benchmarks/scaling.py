"""Each command's seconds and peak memory, for some photos and for ten times as many.

Usage: uv run --all-extras benchmarks/scaling.py REAL_PHOTOS WORK_FOLDER
"""

import os
import random
import shutil
import sys
from pathlib import Path

from PIL import Image
from side_by_side import make_photos, run

from leafscout.photos import decode  # noqa: F401 (registers HEIC)
from leafscout.photos.find import find_photos
from leafscout.reports.text_table import text_table

DIAGNOSE = "diagnose {} --model fast --overwrite --out out.jsonl"
# The command, the photos, and how many are usual.
JOBS = {
    "diagnose": (DIAGNOSE, "real", 50),
    "diagnose --leaves": (f"{DIAGNOSE} --leaves", "real", 20),
    "diagnose --report": (f"{DIAGNOSE} --report out.html", "real", 20),
    "diagnose, 12 MP HEIC": (DIAGNOSE, "heic", 2),
    "evaluate": ("evaluate fast {} --format json", "real", 50),
    "audit": ("audit {} --format json", "real", 50),
}

real = list(find_photos([Path(sys.argv[1]).resolve()]))
random.Random(0).shuffle(real)
Path(sys.argv[2]).mkdir(exist_ok=True)
os.chdir(sys.argv[2])
make_photos(real)
if not Path("large.heic").exists():
    Image.open("large/0.jpg").save("large.heic", quality=50, enc_params={"preset": "ultrafast"})
rows = [["", "photos", "seconds", "peak MB", "ten times: seconds", "peak MB"]]
for name, (command, kind, usual) in JOBS.items():
    rows.append([name, str(usual)])
    for count in (usual, 10 * usual):
        shutil.rmtree("chosen", ignore_errors=True)
        for number, file in enumerate(map(Path, real[:count])):
            source = file if kind == "real" else Path("large.heic").resolve()
            link = Path("chosen", file.parent.name, f"{number}{source.suffix}")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(source)
        _, seconds, peak = run(sys.executable, "-m", "leafscout", *command.format("chosen").split())
        rows[-1] += [f"{seconds:.1f}", f"{peak:.0f}"]
print(text_table(rows))
