"""The chapters' sliders, as they are stored in the notebooks."""

import shutil

import pytest
from fastcore.nbio import read_nb
from playwright.sync_api import expect, sync_playwright

from catsphere.explore.widgets.frames import frame_slider
from tools.docs import NBS

CHAPTERS = [
    "density/01_operator",
    "density/02_kde",
    "density/04_davis_kahan",
    "kuramoto/01_dynamics",
]


def stored_slider(chapter):
    cells = read_nb(NBS / f"{chapter}.ipynb").cells
    outputs = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    pages = ["".join(output.get("text/html", "")) for output in outputs]
    (slider,) = [page for page in pages if "frame-slider" in page]
    return slider


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_stores_a_small_slider(chapter):
    assert len(stored_slider(chapter)) < 200_000


def test_captions_stay_text():
    html = frame_slider("<i>", [0], lambda figure, value: '"><u>', size=(1, 1))._repr_html_()
    assert "<i>" not in html and "<u>" not in html and "&lt;u&gt;" in html


@pytest.mark.browser
def test_each_slider_moves_offline_and_alone():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(offline=True)
        page.set_content("".join(map(stored_slider, CHAPTERS)))
        sliders = page.locator(".frame-slider").all()
        assert len(sliders) == len(CHAPTERS)
        for slider in sliders:
            frames, shown = slider.locator(".frame"), slider.locator("img:visible")
            expect(frames.first).to_be_visible()  # moving the others has left it alone
            before = shown.screenshot()
            slider.get_by_role("slider").press("End")
            expect(frames.last).to_be_visible()
            expect(shown).to_have_count(1)
            assert shown.evaluate("image => image.naturalWidth") > 0
            assert shown.screenshot() != before
        browser.close()
