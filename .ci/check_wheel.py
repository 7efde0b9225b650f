"""Run outside the checkout: the installed wheel diagnoses with no torch and no network."""

import json
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from PIL import Image

assert Path(sys.argv[1]).stat().st_size <= 50e6, "the wheel is over 50 MB"
assert not find_spec("torch"), "torch came with the base install"
Image.effect_noise((640, 480), 60).save("photo.jpg")

# A network namespace has no route out, so it also stops native code. Not every host allows one.
isolate = ["unshare", "--net", "--map-root-user"]
if subprocess.run(f"{' '.join(isolate)} true", shell=True, capture_output=True).returncode:
    print("No network namespace here: only Python's sockets are checked")
    isolate = []
program = """
import os, sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and os._exit(9))
from leafscout.cli import main
main()
"""
for model in ("field", "fast"):
    arguments = ["diagnose", "photo.jpg", "--model", model, "--format", "json"]
    output = subprocess.check_output([*isolate, sys.executable, "-c", program, *arguments])
    (result,) = json.loads(output)
    assert result["width"] == 640 and len(result["candidates"]) >= 3, result
subprocess.run([Path(sys.executable).with_name("leafscout"), "--version"], check=True)
print("The wheel works with no torch and no network")
