"""The labs, an upload and the four downloads, in Firefox."""

import shutil
import time

import pandas as pd
import pytest
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.support.ui import Select, WebDriverWait
from test_browser import serving

from catsphere import load
from catsphere.datasets import load_vote

pytestmark = pytest.mark.firefox


@pytest.fixture
def firefox(tmp_path):
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    options.set_preference("network.dns.disabled", True)  # the page is on loopback
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path / "downloads"))
    service = webdriver.FirefoxService(shutil.which("geckodriver"))
    with serving(tmp_path) as server, webdriver.Firefox(options, service) as browser:
        browser.set_window_size(1320, 1000)
        browser.get(server.url)
        yield browser


def shown(browser, path):
    def first_visible(_):
        return next(
            (one for one in browser.find_elements("xpath", path) if one.is_displayed()), None
        )

    wait = WebDriverWait(browser, 180, ignored_exceptions=[StaleElementReferenceException])
    return wait.until(first_visible)


def test_every_lab_draws_and_an_upload_gives_its_downloads(firefox, tmp_path):
    votes, party = load_vote()
    votes.assign(party=party).to_csv(tmp_path / "votes.csv", index=False)
    button = shown(firefox, "//button[contains(., 'Upload a table')]")
    # The widget keeps its file input out of the page, where no driver could reach it.
    firefox.execute_script(
        "HTMLInputElement.prototype.click = function () { document.body.append(this) }"
    )
    button.click()
    firefox.find_element("css selector", "input[type=file]").send_keys(str(tmp_path / "votes.csv"))
    shown(firefox, "//p[contains(., '435 rows')]")
    Select(shown(firefox, "//label[.='Label']/../select")).select_by_visible_text("party")
    shown(firefox, "//button[.='Run']").click()

    ends = {"predictions": "csv", "model": "catsphere", "report": "html", "script": "py"}
    files = [tmp_path / "downloads" / f"votes-{kind}.{end}" for kind, end in ends.items()]
    for kind, file in zip(ends, files, strict=True):
        shown(firefox, f"//button[.='Download {kind}']").click()
        WebDriverWait(firefox, 60).until(lambda _, file=file: file.exists() and file.stat().st_size)
        time.sleep(1)  # for Firefox's list of downloads to leave the buttons free
    assert (pd.read_csv(files[0])["prediction"] == party).mean() > 0.9
    assert set(load(files[1]).classes_) == set(party)

    for title in ("Operator lab", "Stability lab", "Synchronization lab"):
        shown(firefox, f"//div[contains(@class, 'lm-TabBar-tabLabel')][.='{title}']").click()
        picture = shown(firefox, "//img[contains(@class, 'widget-image')]")
        WebDriverWait(firefox, 60).until(
            lambda _, it=picture: it.get_property("naturalWidth") > 500
        )
