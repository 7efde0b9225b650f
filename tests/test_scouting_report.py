import json
import math
import os
import re
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from scipy import stats
from web_helpers import MARKUP, chromium, fits_the_screen, photo, tint_model, visitor

from leafscout import Diagnosis
from leafscout.reports.scouting.estimates import incidence, mean_severity, progress
from leafscout.reports.scouting.maps import map_sheets
from leafscout.reports.scouting.survey import in_plots, sighting

ODD_PLOT = f"{MARKUP}  <!--<script>"


def seen(label="early_blight", path="leaf.jpg", **fields):
    sure = {"label": label, "confidence": 0.9, "diseases": {label} - {"healthy"}} if label else {}
    status = "diagnosed" if label else "unsure"
    return sighting(0, Diagnosis(path=path, status=status, **sure, **fields))


@given(st.integers(0, 60), st.integers(1, 60))
def test_incidence_has_wilsons_interval(sick, well):
    found = incidence([seen()] * sick + [seen("healthy")] * well + [seen(None)] * 3)
    expected = stats.binomtest(sick, sick + well).proportion_ci(method="wilson")
    assert (found.value, found.n) == (pytest.approx(100 * sick / (sick + well)), sick + well)
    assert found.interval == pytest.approx(100 * np.array(expected), abs=1e-6)


def test_an_unsure_photo_is_counted_as_its_likeliest_answer():
    pair = ("early_blight", "healthy")
    torn = [seen(None, in_play=pair), seen(None, in_play=pair[::-1]), seen(None)]
    assert [one.state for one in torn] == ["affected", "healthy", "undecided"]
    assert torn[1].finding.startswith("Unsure")
    assert incidence(torn[2:]) is None


@given(st.lists(st.integers(0, 100), min_size=5, max_size=80, unique=True))
def test_severity_has_students_interval_and_skips_unmeasured_photos(values):
    found = mean_severity([seen(severity=value) for value in (*values, None)])
    expected = stats.t.interval(0.95, len(values) - 1, np.mean(values), stats.sem(values))
    assert found.value == pytest.approx(np.mean(values))
    assert found.interval == pytest.approx(np.clip(expected, 0, 100), abs=0.15)


@given(st.dictionaries(st.integers(0, 200), st.integers(0, 100), min_size=2))
def test_audpc_is_the_trapezoid_area_over_real_days(by_day):
    visits = [
        seen(severity=value, taken_at=f"{date(2026, 11, 1) + timedelta(day)}T10:00:00")
        for day, value in by_day.items()
    ]
    days, values = zip(*sorted(by_day.items()), strict=True)
    curves = progress([*visits, seen(severity=50)])
    assert curves["severity"].audpc == pytest.approx(np.trapezoid(values, days))
    assert progress(visits[:1])["severity"].audpc is None


@pytest.mark.parametrize(
    ("paths", "plots", "days"),
    [
        (["farm/a.jpg", "farm/b.jpg"], ["farm", "farm"], [None, None]),
        (["farm/n/row 1/a.jpg", "farm/s/row 1/a.jpg"], ["n/row 1", "s/row 1"], [None, None]),
        (["farm/n/2026-06-01/a.jpg", "farm/20260608 n/a.jpg"], ["n", "n"], [1, 8]),
        (["farm/2026-06-01/a.jpg", "farm/2026-13-01/a.jpg"], ["farm", "2026-13-01"], [1, None]),
    ],
)
def test_a_folder_is_a_plot_and_a_date_in_its_name_is_a_visit(paths, plots, days):
    _, placed = in_plots([seen(path=path) for path in paths])
    assert [one.plot for one in placed] == plots
    assert [one.day and one.day.day for one in placed] == days


@pytest.mark.parametrize("longitude", [30, 179.9995])
def test_the_map_is_to_scale_with_north_up(longitude):
    east = (longitude + 0.002 + 180) % 360 - 180
    places = [(60, longitude), (60, east), (60.001, longitude), (None, None)]
    sheet = map_sheets([seen(latitude=north, longitude=east) for north, east in places])[0]
    corner, right, up = (np.array(dot[:2]) for dot in sheet.dots)
    metres_a_pixel = float(sheet.bar_text.removesuffix(" m")) / sheet.bar_pixels
    # At 60 degrees north, both steps are a thousandth of a degree of a great circle.
    step = math.radians(0.001) * 6_371_000
    assert (right - corner) * metres_a_pixel == pytest.approx((step, 0), abs=1)
    assert (up - corner) * metres_a_pixel == pytest.approx((0, -step), abs=1)


def test_distant_farms_each_get_a_sheet():
    places = [(10, 20), (10.001, 20), (11, 21), (11.001, 21), (11.002, 21)]
    sheets = map_sheets([seen(latitude=north, longitude=east) for north, east in places])
    assert [len(sheet.dots) for sheet in sheets] == [5, 3, 2]


@pytest.fixture
def survey(tmp_path):
    files = {
        "north/a.jpg": photo("healthy", 1, taken="2026:06:01", position=(10, 20)),
        "north/b.jpg": photo("early_blight", 2, taken="2026:06:01", position=(10.001, 20)),
        "north/c.jpg": photo("early_blight", 3, taken="2026:06:11", position=(10, 20.001)),
        f"{ODD_PLOT}/{MARKUP}.jpg": photo("late_blight"),
        f"{ODD_PLOT}/torn.jpg": photo("torn"),
        os.fsdecode(b"north/broken \xff.jpg"): b"no photo",
    }
    for name, content in files.items():
        (file := tmp_path / "survey" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    return "diagnose", tmp_path / "survey", "--model", tint_model(tmp_path / "model.onnx")


def test_the_report_in_a_browser(cli, survey, tmp_path):
    printed = cli(
        *survey, "--report", report := tmp_path / "report.html", "--format", "json", status=1
    )
    assert len(json.loads(printed.stdout)) == 6
    with chromium() as browser, visitor(browser, report.as_uri()) as page:
        page.goto(report.as_uri())
        expect(page.locator(".finding h3")).to_have_text(
            [re.compile("Late blight Act today"), re.compile("Early")]
        )
        expect(page.locator("#plot-table tr", has_text="north")).to_contain_text("67% 21–94, n=3")  # noqa: RUF001
        # From 50% to 100% over ten days.
        expect(page.locator("#progress-table td").nth(1)).to_have_text("750")
        expect(page.locator(".sheets [data-photo]")).to_have_count(3)
        expect(page.locator("#look ~ .cards .card")).to_have_count(2)
        cards = page.locator("#gallery .card")
        expect(cards).to_have_count(6)
        expect(cards.first).to_contain_text(f"{MARKUP}.jpg")
        expect(cards.first.locator("img")).to_have_js_property("naturalWidth", 320)
        page.get_by_label("Plot").select_option(label=" ".join(ODD_PLOT.split()))
        expect(cards).to_have_count(2)
        page.locator(".finding a[data-show]").last.click()
        page.get_by_label("Date").select_option("2026-06-11")
        expect(cards).to_have_text([re.compile("north/c.jpg")])
        page.locator(".sheets .healthy").click()
        expect(page.get_by_role("dialog")).to_contain_text("north/a.jpg")
        assert page.locator("img[src=x]").count() == 0
        assert fits_the_screen(page)


def test_a_resumed_run_reports_the_earlier_photos_too(cli, survey, tmp_path):
    results = ("--out", tmp_path / "results.jsonl", "--resume")
    cli(*survey, *results, "--leaves", status=1)
    (tmp_path / "survey" / "north" / "later.jpg").write_bytes(photo())
    cli(*survey, *results, "--report", tmp_path / "report.html", status=1)
    assert "7 photos in 2 plots" in (tmp_path / "report.html").read_text()


def test_a_report_replaces_no_file_unasked(cli, survey, tmp_path):
    (report := tmp_path / "report.html").write_text("mine")
    assert "exists" in cli(*survey, "--report", report, status=2).stderr
    assert (
        "same" in cli(*survey, "--report", report, "--out", report, "--overwrite", status=2).stderr
    )
    assert report.read_text() == "mine"


def test_a_report_of_one_unreadable_file_gives_no_all_clear(cli, survey, tmp_path):
    cli("diagnose", tmp_path / "gone.jpg", *survey[2:], "--report", tmp_path / "r.html", status=1)
    assert "no all-clear" in (tmp_path / "r.html").read_text()
