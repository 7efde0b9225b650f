"""The size of a scouting report, and how long it takes to write and to open in Chromium.

python benchmarks/large_report.py PHOTOS COUNT OUT.html

Up to 100 photos are diagnosed, then repeated over 20 made-up plots, 8 dates and GPS positions.
A COUNT of 0 only opens the file.
"""

import random
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import leafscout
from leafscout.photos.find import find_photos
from leafscout.reports.scouting.report import ScoutingReport

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from web_helpers import chromium

count, out = int(sys.argv[2]), Path(sys.argv[3]).resolve()
model, rng = leafscout.load("fast"), random.Random(0)
if count:
    paths = list(find_photos([sys.argv[1]]))
    results = list(model.diagnose_many(rng.sample(paths, min(len(paths), 100)), leaves=True))
    report = ScoutingReport(model.spec)
    with tempfile.TemporaryDirectory() as folder:
        for number, result in enumerate(islice(cycle(results), count)):
            plot = rng.randrange(20)
            link = Path(folder, "survey", f"plot {plot + 1}", f"IMG_{number:05}.jpg")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(Path(result.path).resolve())
            made_up = {
                "path": str(link),
                "taken_at": f"2026-06-{1 + 4 * rng.randrange(8):02}T09:00:00",
                "latitude": 12 + (plot // 5 + 0.7 * rng.random()) / 1000,
                "longitude": 77 + (plot % 5 + 0.8 * rng.random()) / 700,
            }
            report.add(result.model_copy(update=made_up))
        start = time.perf_counter()
        report.write(out)
        print(f"written in {time.perf_counter() - start:.1f} s, {out.stat().st_size / 1e6:.1f} MB")
with chromium() as browser:
    page = browser.new_page()
    start = time.perf_counter()
    page.goto(out.as_uri())
    page.locator("#gallery .card").first.wait_for()
    page.screenshot()
    print(f"opened and painted in {time.perf_counter() - start:.1f} s")
    start = time.perf_counter()
    page.locator("select[name=tag]").select_option("healthy")
    print(f"filtered in {time.perf_counter() - start:.2f} s")
