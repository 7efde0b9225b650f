"""Time leafscout beside Ultralytics' nano classifier and a plain timm loop, in one run.

Usage: uv run --extra train benchmarks/side_by_side.py REAL_PHOTOS WORK_FOLDER
"""

import os
import random
import statistics
import subprocess
import sys
from itertools import product
from pathlib import Path

from PIL import Image

from leafscout.photos.find import find_photos
from leafscout.reports.text_table import text_table

PEER = str(Path(__file__).resolve().with_name("peer.py"))
TIMM_LOOP = str(Path(__file__).resolve().with_name("timm_loop.py"))
PEERS = ("ultralytics", "onnx", "onnxscript", "onnxruntime")
OURS = """
import collections, sys, time, leafscout
model = leafscout.load(sys.argv[1])
model.diagnose(sys.argv[2] + "/0.jpg")
start = time.perf_counter()
collections.deque(model.diagnose_many([sys.argv[2]]), maxlen=0)
print(time.perf_counter() - start)
"""
DECODE = """
import collections, sys, time
from leafscout.diagnosis.preprocess import Preprocessing
from leafscout.parallel import map_ordered
from leafscout.photos.find import find_photos
start = time.perf_counter()
collections.deque(map_ordered(Preprocessing().read, find_photos(sys.argv[1:])), maxlen=0)
print(time.perf_counter() - start)
"""
# A child's peak memory starts from its parent's, so a small process starts each command.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print("", seconds, usage.ru_maxrss, sep="|")
"""
# Ultralytics otherwise probes the network, reports usage and installs packages.
QUIET = {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "ORT_DISABLE_TELEMETRY": "1"}
COUNTS = {"large": 48, "small": 600, "few": 60}


def make_photos(real: list[str]) -> None:
    """A large photo is a mosaic of real ones at their own scale, so it has real detail."""
    pick = random.Random(0).choice
    for name, count in COUNTS.items():
        Path(name).mkdir(exist_ok=True)
        size, tile = ((4032, 3024), 504) if name == "large" else ((256, 256), 256)
        for file in (Path(name, f"{number}.jpg") for number in range(count)):
            if not file.exists():
                photo = Image.new("RGB", size)
                for corner in product(range(0, size[0], tile), range(0, size[1], tile)):
                    photo.paste(Image.open(pick(real)).resize((tile, tile)), corner)
                photo.save(file, quality=92)


def run(*command: str) -> tuple[str, float, float]:
    """Its output, seconds, and peak megabytes."""
    environment = os.environ | QUIET | {"YOLO_CONFIG_DIR": os.getcwd()}
    measured = [sys.executable, "-c", MEASURE, *command]
    printed = subprocess.check_output(measured, text=True, env=environment)
    output, seconds, kilobytes = printed.rsplit("|", 2)
    return output, float(seconds), int(kilobytes) / 1024


def main() -> None:
    real = list(find_photos([Path(sys.argv[1]).resolve()]))
    Path(sys.argv[2]).mkdir(exist_ok=True)
    os.chdir(sys.argv[2])
    make_photos(real)
    if not Path("nano.onnx").exists():
        run("uv", "venv", "-q", "--clear", "--python", sys.executable, "peers")
        run("uv", "pip", "install", "-q", "--compile-bytecode", "--python", "peers", *PEERS)
        run("peers/bin/python", PEER, "prepare")
    contenders = {"decode only": (sys.executable, "-c", DECODE)}
    contenders |= {f"leafscout {m}": (sys.executable, "-c", OURS, m) for m in ("fast", "field")}
    contenders["field in a timm loop"] = (sys.executable, TIMM_LOOP, "diagnose")
    for weights, batch in product(("nano.pt", "nano.onnx"), ("1", "16")):
        contenders[f"{weights}, batch {batch}"] = ("peers/bin/python", PEER, weights, batch)
    rows = [["", "12 MP photos/s", "peak MB", "256 px photos/s", "peak MB"]]
    for name, command in contenders.items():
        rows.append([name])
        for folder in ("large", "few" if "field" in name else "small"):
            output, _, megabytes = run(*command, folder)
            rows[-1] += [f"{COUNTS[folder] / float(output.split()[-1]):.1f}", f"{megabytes:.0f}"]
    print(text_table(rows), end="\n\n")
    leafscout = (sys.executable, "-m", "leafscout")
    commands = {
        "leafscout diagnose": (*leafscout, "diagnose", "large/0.jpg"),
        "with --model fast": (*leafscout, "diagnose", "large/0.jpg", "--model", "fast"),
        "yolo predict": ("peers/bin/yolo", "predict", "model=nano.pt", "source=large/0.jpg"),
        "leafscout --help": (*leafscout, "--help"),
    }
    commands["yolo predict"] += ("imgsz=224", "save=False")
    medians = {k: statistics.median(run(*c)[1] for _ in range(5)) for k, c in commands.items()}
    print(
        text_table([["whole command", "seconds"], *([k, f"{s:.2f}"] for k, s in medians.items())])
    )


if __name__ == "__main__":
    main()
