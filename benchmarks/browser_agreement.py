"""How often the offline app in Chromium gives Python's answer, and how long it takes.

python benchmarks/browser_agreement.py SITE PHOTOS, where SITE was made by `leafscout site`.
"""

import statistics
import sys
from pathlib import Path

import leafscout
from leafscout.photos.find import find_photos

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from web_helpers import chromium, examine_on_device, hosted, visitor

site, paths = Path(sys.argv[1]), list(find_photos(sys.argv[2:]))
with chromium() as browser, hosted(site) as host, visitor(browser, host.url) as page:
    page.goto(host.url)
    page.get_by_text("Ready to work with no signal").wait_for()
    shown = examine_on_device(page, paths)
model = leafscout.load(site / "model.onnx")
pairs = [(one["diagnosis"], model.diagnose(path)) for one, path in zip(shown, paths, strict=True)]
tops = [(ours["candidates"][0], theirs.candidates[0]) for ours, theirs in pairs]
gaps = [abs(ours["probability"] - theirs.probability) for ours, theirs in tops]
print(f"photos           {len(pairs)}")
print(f"same top answer  {sum(ours['label'] == theirs.label for ours, theirs in tops)}")
print(f"same status      {sum(ours['status'] == theirs.status for ours, theirs in pairs)}")
print(f"probability gap  median {statistics.median(gaps):.4f}, largest {max(gaps):.4f}")
print(f"ms a photo       median {statistics.median(one['ms'] for one in shown):.0f}")
