"""The offline app: how it is written, and that Chromium gives Python's answers with it."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from makers import encoded, scene
from PIL import Image, ImageEnhance, ImageFilter
from playwright.sync_api import expect
from web_helpers import (
    as_file,
    blue_corner,
    chromium,
    examine_on_device,
    hosted,
    photo,
    pick,
    runtime_archive,
    tint_model,
    visitor,
)

import leafscout
from leafscout.diagnosis.answer import answer
from leafscout.diagnosis.decide import softmax
from leafscout.diagnosis.network import Outputs
from leafscout.diagnosis.quality import FLAW_RULES, quality_figures
from leafscout.photos.find import find_photos
from leafscout.web.runtime import ARCHIVE, npm_registry
from leafscout.web.site import write_site

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """In a folder below the host's root, as on a shared host."""
    folder = tmp_path_factory.mktemp("host") / "app"
    write_site(folder, "fast", runtime_archive(), overwrite=False)
    return folder


@pytest.fixture(scope="module")
def page(browser, site):
    with hosted(site.parent) as host, visitor(browser, host.url) as page:
        page.goto(f"{host.url}app/")
        expect(page.get_by_text("Ready to work with no signal")).to_be_visible()
        yield page


@pytest.fixture(scope="module")
def fast():
    return leafscout.load("fast")


def test_it_works_after_one_visit_with_the_host_gone(browser, site, fast):
    with visitor(browser, "http://127.0.0.1:") as page:
        with hosted(site.parent) as host:
            page.goto(f"{host.url}app/index.html")
            expect(page.get_by_text("Ready to work with no signal")).to_be_visible()
            assert host.asked.count("/app/model.onnx") == 1
        page.context.set_offline(True)
        page.reload()
        pick(page, as_file(photo()), as_file(b"no photo"), as_file(photo()[:3000]), as_file(b""))
        expected = [fast.diagnose(photo()).status, *["unreadable"] * 3]
        expect(page.locator("article[data-status]")).to_have_count(4)
        cards = page.locator("article").all()
        assert [card.get_attribute("data-status") for card in cards] == expected
        page.get_by_label("Language").select_option("es")
        expect(page.get_by_text("Lista para funcionar sin señal")).to_be_visible()


def test_a_new_version_replaces_the_saved_one_and_gives_pythons_heatmap(browser, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / "app")
    (folder / "mine.txt").write_text("kept")
    with hosted(folder) as host, visitor(browser, host.url) as page:
        page.goto(host.url)
        expect(page.get_by_text("Ready to work with no signal")).to_be_visible()
        write_site(folder, tint_model(tmp_path / "tint.onnx"), runtime_archive(), overwrite=True)
        with page.context.expect_event("serviceworker") as update:
            page.evaluate("navigator.serviceWorker.ready.then((one) => void one.update())")
        page.goto("about:blank")
        update.value.evaluate(
            """async () => {
              while (serviceWorker.state !== "activated") {
                await new Promise((go) => setTimeout(go, 50));
              }
            }"""
        )
        page.goto(host.url)
        pick(page, as_file(photo("early_blight")))
        expect(page.locator("article h2")).to_have_text("Early blight")
        assert len(page.evaluate("caches.keys()")) == 1
        (shown,) = examine_on_device(page, [as_file(content := encoded(blue_corner()))])
    expected = leafscout.load(folder / "model.onnx").evidence(content)
    assert np.array(shown["evidence"]) == pytest.approx(expected, abs=0.02)
    assert (folder / "mine.txt").read_text() == "kept"


def test_a_half_uploaded_site_does_not_claim_to_be_saved(browser, site, tmp_path):
    folder = shutil.copytree(site, tmp_path / "app")
    (folder / "model.onnx").write_bytes(b"half")
    with hosted(folder) as host, visitor(browser, host.url) as page:
        page.goto(host.url)
        expect(page.get_by_text("Not saved")).to_be_visible()
        pick(page, as_file(photo()))
        expect(page.get_by_role("alert")).to_contain_text("Something went wrong")


def test_the_rulebook_gives_pythons_verdict_and_advice(page, fast):
    rng, spec = np.random.default_rng(0), fast.spec
    flaws = [rule.outcome for rule in FLAW_RULES] + [None] * 12
    trials = [
        (
            Outputs(
                logits=np.float32(rng.normal(0, rng.uniform(1, 8), len(spec.labels))),
                subject_logits=np.float32(rng.normal((3, 0, 0, -6), 4)),
                familiarity=np.float32(spec.calibration.unfamiliar_below + rng.normal(1, 0.6)),
            ),
            flaws[trial % len(flaws)],
        )
        for trial in range(600)
    ]
    trials += [
        (replace(one, subject_logits=None, familiarity=None), None) for one, _ in trials[:20]
    ]
    names = ("logits", "subject_logits", "familiarity")
    plain = [
        [{n: np.ravel(v).tolist() for n in names if (v := getattr(one, n)) is not None}, flaw]
        for one, flaw in trials
    ]
    judged = page.evaluate(
        """async (trials) => {
          const { judge } = await import("./verdict.js");
          const book = await (await fetch("rulebook.json")).json();
          return JSON.stringify(JSON.parse(trials).map((trial) => judge(...trial, book)));
        }""",
        json.dumps(plain),
    )
    hints = set()
    for (outputs, flaw), ours in zip(trials, json.loads(judged), strict=True):
        probabilities = softmax(outputs.logits, spec.calibration.temperature)
        theirs = answer(spec, probabilities, outputs, flaw).model_dump(
            mode="json", include=set(ours)
        )
        for result in (ours, theirs):
            # Several conditions' steps may come in another order.
            for field in (
                ("now", "prevent", "sources") if result["advice"] and result["in_play"] else ()
            ):
                result["advice"][field].sort()
        assert ours == theirs
        hints.add(ours["retake"])
    assert len(hints) >= 10, "the trials must reach nearly every rule"


@pytest.mark.parametrize("size", [(1001, 703), (150, 90)])
def test_the_pixels_and_quality_figures_are_pythons(page, fast, size):
    content = encoded(scene(size=size).filter(ImageFilter.GaussianBlur(1.5)), "PNG")
    pixels, figures = page.evaluate(
        """async (hex) => {
          const { reduce, reductionFactor, resize } = await import("./pixels.js");
          const { qualityFigures } = await import("./figures.js");
          const { size, quality } = await (await fetch("rulebook.json")).json();
          const bitmap = await createImageBitmap(new Blob([Uint8Array.fromHex(hex)]));
          const pixels = resize(reduce(bitmap, reductionFactor(bitmap.height, size, false)), size);
          const figures = qualityFigures(pixels, bitmap.width, bitmap.height, quality);
          return [new Uint8Array(pixels.data).toHex(), figures];
        }""",
        content.hex(),
    )
    prepare = fast.spec.preprocessing
    expected = prepare.pixels(prepare.read(content).image)
    errors = np.abs(np.frombuffer(bytes.fromhex(pixels), "u1").astype(int) - expected.ravel())
    assert errors.max() <= 2 and errors.mean() < 0.1
    assert figures == pytest.approx(quality_figures(expected, *size), rel=0.015)


def test_awkward_photos_get_pythons_answer(page, fast):
    turned = Image.Exif()
    turned[0x0112] = 6
    clear = scene(size=(400, 300)).convert("RGBA")
    clear.paste((0, 0, 0, 0), (0, 0, 200, 300))
    contents = [
        encoded(scene(size=(1600, 1200)), exif=turned, quality=95),
        encoded(clear, "PNG"),
        encoded(ImageEnhance.Brightness(scene()).enhance(0.15), "PNG"),
        encoded(scene(size=(900, 600)).filter(ImageFilter.GaussianBlur(15)), "PNG"),
        encoded(Image.new("RGB", (1, 1)), "PNG"),
    ]
    for content, shown in zip(
        contents, examine_on_device(page, list(map(as_file, contents))), strict=True
    ):
        ours, theirs = shown["diagnosis"], fast.diagnose(content)
        for field in ("status", "retake", "width", "height"):
            assert ours[field] == getattr(theirs, field)
        best = ours["candidates"][0]["probability"]
        assert best == pytest.approx(theirs.candidates[0].probability, abs=0.05)


def test_the_top_answer_is_pythons_on_real_photos(page, fast, data):
    paths = list(find_photos([data / "plantdoc" / "test"]))
    pairs = zip(examine_on_device(page, paths), fast.diagnose_many(paths), strict=True)
    same = [
        ours["diagnosis"]["candidates"][0]["label"] == theirs.candidates[0].label
        for ours, theirs in pairs
    ]
    assert np.mean(same) >= 0.98


@pytest.fixture
def registry(tmp_path, monkeypatch):
    """An npm registry on loopback, which the environment names. Yields its package's file."""
    (package := tmp_path / "npm" / "onnxruntime-web" / "-" / ARCHIVE).parent.mkdir(parents=True)
    monkeypatch.setattr(
        "leafscout.web.runtime.user_cache_path", lambda *_, **__: tmp_path / "cache"
    )
    monkeypatch.delenv("NPM_CONFIG_REGISTRY", raising=False)
    with hosted(tmp_path / "npm") as host:
        monkeypatch.setenv("npm_config_registry", host.url)
        yield package


def test_the_runtime_is_downloaded_once(cli, tmp_path, registry):
    registry.symlink_to(runtime_archive())
    model = ("--model", tint_model(tmp_path / "tint.onnx"))
    assert "Downloading" in cli("site", tmp_path / "first", *model).stderr
    registry.unlink()
    cli("site", tmp_path / "second", *model)
    assert (tmp_path / "second" / "onnxruntime.wasm").read_bytes().startswith(b"\0asm")


def test_a_missing_or_altered_runtime_writes_nothing(cli, tmp_path, registry):
    assert "404" in cli("site", tmp_path / "app", status=2).stderr
    registry.write_bytes(b"altered")
    for options in ((), ("--runtime", registry)):
        message = cli("site", tmp_path / "app", *options, status=2).stderr
        assert "checksum" in message and "npm pack" in message
    assert not (tmp_path / "app").exists() and not (tmp_path / "cache").exists()


def test_a_folder_in_use_is_refused(cli, tmp_path, registry):
    assert "--overwrite" in cli("site", tmp_path, status=2).stderr


def test_the_registry_is_the_one_that_npm_would_use(tmp_path, monkeypatch):
    for name in ("npm_config_registry", "NPM_CONFIG_REGISTRY", "NPM_CONFIG_USERCONFIG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("npm_config_userconfig", str(user := tmp_path / "user.npmrc"))
    assert npm_registry() == "https://registry.npmjs.org"
    user.write_text("; registry=no\nregistry = http://user.invalid/\n@scope:registry=no\n")
    assert npm_registry() == "http://user.invalid/"
    (tmp_path / ".npmrc").write_text('registry="http://project.invalid"\r\n')
    assert npm_registry() == "http://project.invalid"
