"""The served page, in Chromium."""

import re

import pytest
from makers import encoded
from PIL import Image
from playwright.sync_api import expect
from web_helpers import (
    MARKUP,
    as_file,
    chromium,
    fits_the_screen,
    photo,
    pick,
    served,
    tint_model,
    visitor,
)

import leafscout
from leafscout.advice.translate import english_digest, english_texts, read_catalogue
from leafscout.diagnosis.result import Leaf
from leafscout.web.page_files import folder_files, messages

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return tint_model(tmp_path_factory.mktemp("page") / "model.onnx")


@pytest.fixture(scope="module")
def server(model):
    with served(model.parent, "--token", "--model", model) as server:
        yield server


@pytest.fixture
def page(browser, server):
    with visitor(browser, server.url) as page:
        page.goto(f"{server.url}#token={server.token}")
        yield page


def test_each_photo_gets_its_verdict_and_a_bad_file_stops_none(page, server, model):
    dark = encoded(Image.effect_noise((300, 200), 10).point(lambda level: level - 100))
    contents = (photo(), b"no photo", photo("torn"), dark)
    pick(page, *(as_file(content, f"{MARKUP}{'x' * 80}.jpg") for content in contents))
    expect(page.locator("article h2")).to_have_text(
        ["Late blight", "This file cannot be read", "Not sure", "Take the photo again"]
    )
    sure, bad, torn, retake = page.locator("article").all()
    advice = leafscout.load(model).diagnose(photo()).advice
    for text in ("Act today", *advice.now, *advice.conditions[0].look_alikes, MARKUP):
        expect(sure).to_contain_text(text)
    expect(bad).to_contain_text("not an image")
    expect(torn.locator(".chance", has_text=re.compile("Healthy|Early blight"))).to_have_count(2)
    expect(retake).to_contain_text("too dark")
    expect(sure.locator("canvas")).to_be_hidden()
    sure.get_by_role("button", name="Heatmap").click()
    expect(sure.locator("canvas")).to_be_visible()
    assert fits_the_screen(page)
    assert server.token not in page.url


def test_a_box_lies_where_the_result_puts_it_and_a_missing_heatmap_is_fetched(page):
    leaf = Leaf(xyxy=(80, 120, 240, 180), label="early_blight", confidence=0.9, severity=12.4)
    result = leafscout.Diagnosis(
        path="",
        status="unsure",
        width=320,
        height=240,
        leaves=(leaf,),
        severity=30.2,
        in_play=("early_blight",),
        candidates=({"label": "early_blight", "probability": 0.6},),
    )
    shown = {"diagnosis": result.model_dump(), "preview": "leafscout-icon.png"}
    page.route("**/api/examine", lambda route: route.fulfill(json=shown))
    pick(page, as_file(photo()))
    expect(page.locator(".frame img")).to_have_js_property("naturalWidth", 512)
    frame, box = (page.locator(part).bounding_box() for part in (".frame img", ".box"))
    assert (box["x"] - frame["x"]) / frame["width"] == pytest.approx(0.25, abs=0.01)
    assert (box["y"] + box["height"] - frame["y"]) / frame["height"] == pytest.approx(
        0.75, abs=0.01
    )
    for text in ("about 30%", "Early blight · 90% likely", "about 12%"):
        expect(page.locator("article")).to_contain_text(text)
    page.get_by_role("button", name="Heatmap").click()
    expect(page.locator("canvas")).to_have_attribute("width", "4")
    page.get_by_role("button", name="Heatmap").click()
    expect(page.locator("canvas")).to_be_hidden()


def test_a_case_goes_to_the_adviser_and_the_answer_comes_back(page, browser, server):
    pick(page, as_file(photo("early_blight")))
    page.get_by_text("Ask the adviser").click()
    page.get_by_label("What have you seen?").fill(f"Since Monday {MARKUP}")
    page.get_by_role("button", name="Send to the adviser").click()
    page.get_by_text("Sent.").click()
    expect(page.locator("article h2")).to_have_text("Waiting for the adviser")
    expect(page.get_by_role("link", name="Review")).to_have_count(0)

    with visitor(browser, server.url) as adviser:
        adviser.goto(f"{server.url}#adviser={server.adviser}")
        expect(adviser.locator("article")).to_contain_text(f"Since Monday {MARKUP}")
        expect(adviser.locator("article img")).to_have_js_property("naturalWidth", 320)
        adviser.get_by_label("Your answer").select_option(label="Septoria leaf spot")
        adviser.get_by_label("Note for the grower").fill(f"See the pimples {MARKUP}")
        adviser.get_by_role("button", name="Send the answer").click()
        expect(adviser.get_by_text("No cases here.")).to_be_visible()
        adviser.get_by_role("link", name="My cases").click()
        expect(adviser.get_by_text("You have sent no cases")).to_be_visible()

    page.reload()
    expect(page.locator("article h2")).to_have_text("Septoria leaf spot")
    expect(page.locator("article")).to_contain_text(f"See the pimples {MARKUP}")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete this case").click()
    expect(page.get_by_text("You have sent no cases")).to_be_visible()


def test_a_lost_signal_is_explained_and_the_photo_is_kept(page):
    expect(page.get_by_text("Take a photo")).to_be_visible()
    page.context.set_offline(True)
    pick(page, as_file(photo("healthy")))
    expect(page.get_by_role("alert")).to_contain_text("No connection")
    page.context.set_offline(False)
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("article h2")).to_have_text("Healthy")


def test_the_page_follows_the_phones_language_and_says_who_translated(browser, server):
    with visitor(browser, server.url, locale="es-MX") as page:
        page.goto(server.url)
        page.get_by_label("Elegir fotos").set_input_files(as_file(photo()))
        expect(page.get_by_role("alert")).to_contain_text("código QR")
        page.goto(f"{server.url}#token={server.token}")
        page.get_by_role("button", name="Reintentar").click()
        expect(page.locator("article")).to_contain_text("Mantenga las hojas secas")
        expect(page.locator("footer")).to_contain_text("modelo de IA")
        page.get_by_label("Idioma").select_option("hi")
        expect(page.locator("article h2")).to_have_text("पछेती झुलसा")
        expect(page.locator("html")).to_have_attribute("lang", "hi")
        assert fits_the_screen(page)


@pytest.mark.parametrize("language", sorted(messages().keys() - {"en"}))
def test_a_translation_is_whole_and_current_and_keeps_every_number(language):
    advice = read_catalogue(language)
    assert advice.pop("english_digest") == english_digest(), "the English advice has changed"
    for local, english in ((advice, english_texts()), (messages()[language], messages()["en"])):
        assert local.keys() == english.keys()
        for key, text in local.items():
            ours, theirs = (sorted(re.findall(r"\{\w+\}|\d+", one)) for one in (text, english[key]))
            assert ours == theirs, key


def test_every_message_that_the_page_asks_for_exists():
    files = folder_files("page") | folder_files("offline")
    code = "".join(content.decode() for name, content in files.items() if name.endswith(".js"))
    asked = set(re.findall(r'say\("(\w+)"', code)) | set(re.findall(r'"(error_\w+)"', code))
    assert len(asked) > 30
    assert asked <= messages()["en"].keys()
