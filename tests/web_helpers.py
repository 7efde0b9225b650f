"""Servers on loopback, a real Chromium, and photos with EXIF, for the tests of the web parts."""

import functools
import http.server
import re
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import onnx
import pytest
from fastapi.testclient import TestClient
from makers import encoded, linear_model, scene
from onnx import helper
from PIL import ExifTags, Image
from playwright.sync_api import sync_playwright

from leafscout.web.app import create_app
from leafscout.web.cases.store import CaseStore
from leafscout.web.examiner import Examiner
from leafscout.web.gate import Keys
from leafscout.web.limits import Limits
from leafscout.web.runtime import ARCHIVE, PACKAGE

MARKUP = "<img src=x onerror=alert(1)>"
ADVISER = {"Authorization": "Bearer adviser-key"}
PHONE = {"width": 390, "height": 844}
TINTS = {
    "late_blight": (170, 40, 40),
    "healthy": (40, 170, 40),
    "early_blight": (40, 40, 170),
    "torn": (40, 140, 140),
}


def tint_model(path):
    """Red is late blight, green is healthy, blue is early blight, and teal is unsure."""
    weights = [[0.04, 0, 0], [0, 0.04, 0], [0, 0, 0.04]]
    linear_model(path, list(TINTS)[:3], {"logits": (weights, [0] * 3)}, diagnose_from=0.8)
    graph = (model := onnx.load(path)).graph
    cell = {"kernel_shape": [56, 56], "strides": [56, 56]}
    graph.node.append(helper.make_node("Transpose", ["floats"], ["planes"], perm=[0, 3, 1, 2]))
    graph.node.append(helper.make_node("AveragePool", ["planes"], ["evidence"], **cell))
    graph.output.append(helper.make_tensor_value_info("evidence", onnx.TensorProto.FLOAT, None))
    onnx.save(model, path)
    return path


def blue_corner():
    """Blue, and bluest at the top right."""
    image = scene(size=(320, 240), tint=TINTS["early_blight"])
    image.paste((0, 0, 255), (240, 0, 320, 60))
    return image


def photo(kind="late_blight", seed=0, *, taken=None, position=None, size=(320, 240)):
    exif = Image.Exif()
    if taken:
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = f"{taken} 09:00:00"
    if position:
        north, east = position
        gps = {1: "NS"[north < 0], 2: (abs(north), 0, 0), 3: "EW"[east < 0], 4: (abs(east), 0, 0)}
        exif.get_ifd(ExifTags.IFD.GPSInfo).update(gps)
    return encoded(scene(seed, size, TINTS[kind]), exif=exif, quality=90)


def as_file(content, name="leaf.jpg"):
    return {"name": name, "mimeType": "image/jpeg", "buffer": content}


def app_in(folder, *, access=None, **limits):
    examiner = Examiner(tint_model(folder / "model.onnx"))
    keys = Keys("adviser-key", access)
    return create_app(examiner, CaseStore(folder / "data"), keys, Limits(**limits))


def client_in(folder, **options):
    return TestClient(app_in(folder, **options), base_url="http://localhost")


@contextmanager
def served(data_dir, *options):
    """The real command, in a process of its own."""
    command = [sys.executable, "-m", "leafscout", "serve", "--port", "0", "--data-dir", data_dir]
    with subprocess.Popen(
        [*command, *options], stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            printed = ""
            while "API:" not in printed:
                printed += (line := process.stdout.readline())
                assert line, "the server did not start"
            port, adviser = re.search(r":(\d+)/#adviser=(\w+)", printed).groups()
            token = re.search(r"#token=(\w+)", printed)
            yield SimpleNamespace(
                url=f"http://127.0.0.1:{port}/",
                adviser=adviser,
                token=token and token[1],
                printed=printed,
                process=process,
            )
        finally:
            process.kill()


@contextmanager
def hosted(folder):
    """A plain static host. `asked` lists the paths that it was asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

        def log_error(self, *_):
            pass

        def send_head(self):
            # File times have whole seconds, which is too coarse for a test that rewrites files.
            del self.headers["If-Modified-Since"]
            return super().send_head()

    handler = functools.partial(Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}/", asked=asked)
        finally:
            server.shutdown()


def runtime_archive():
    archive = Path(__file__).parents[1] / ".tools" / ARCHIVE
    if not archive.is_file():
        pytest.skip(f"needs `npm pack {PACKAGE} --pack-destination .tools`")
    return archive


@contextmanager
def chromium():
    if not (executable := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])


@contextmanager
def visitor(browser, home, **options):
    """A page with its own storage. A script error, or a request beyond `home`, fails the test."""
    faults = []
    with browser.new_context(**{"viewport": PHONE, "locale": "en"} | options) as context:
        context.on("weberror", lambda event: faults.append(event.error))
        context.on("console", lambda line: "Security Policy" in line.text and faults.append(line))
        own = (home, "data:", "blob:")
        context.on("request", lambda ask: ask.url.startswith(own) or faults.append(ask.url))
        yield context.new_page()
    assert not faults


def pick(page, *files):
    page.get_by_label("Choose photos").set_input_files(list(files))


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def examine_on_device(page, files):
    """What the offline app's model gives for each file, with the milliseconds that it took."""
    chooser = page.evaluate_handle("document.body.appendChild(document.createElement('input'))")
    chooser.evaluate("(input) => void Object.assign(input, { type: 'file', multiple: true })")
    chooser.as_element().set_input_files(files)
    return chooser.evaluate(
        """async (input) => {
          const { examine } = await import("./on-device.js");
          const shown = [];
          for (const file of input.files) {
            const start = performance.now();
            const { diagnosis, evidence } = await examine(file);
            shown.push({ diagnosis, evidence, ms: performance.now() - start });
          }
          return shown;
        }"""
    )
