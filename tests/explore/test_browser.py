"""`catsphere lab`, driven in Chromium. Screenshots go to `build/screenshots`."""

import asyncio
import http.client
import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.request import urlopen

import matplotlib
import nbformat
import pandas as pd
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright
from tornado.websocket import websocket_connect

from catsphere import load
from catsphere.datasets import load_vote

pytestmark = pytest.mark.browser
ROOT = Path(__file__).parents[2]
expect.set_options(timeout=120_000)  # the first fit may have to compile its kernels


@contextmanager
def serving(folder):
    """A server whose home is `folder`, where a voila.json asks for no token."""
    (folder / "voila.json").write_text('{"Voila": {"token": ""}}')
    opener = "import webbrowser; webbrowser.open = lambda uri: print(uri, flush=True)"
    # A shell's background job ignores Ctrl-C, and so would its server.
    ctrl_c = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"
    launcher = f"{opener}; {ctrl_c}; from catsphere.cli import main; main()"
    command = [sys.executable, "-c", launcher, "lab", "--port", "0"]
    variables = {**os.environ, "PYTHONPATH": str(ROOT), "HOME": str(folder)}
    variables["MPLCONFIGDIR"] = matplotlib.get_cachedir()  # or it would list the fonts again
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE) as process:
        try:
            line = process.stdout.readline().decode()
            found = re.search(r"http://127\.0\.0\.1:(\d+)/\?token=(\w+)", line)
            assert found, line
            opened = next(text for text in process.stdout if text.startswith(b"file:")).decode()
            assert found[2] not in opened  # other users can read a browser's command line
            places = {"url": found[0], "launch": opened.strip(), "port": int(found[1])}
            yield SimpleNamespace(**places, token=found[2], process=process)
        finally:
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 0


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        yield chromium
        chromium.close()


def visit(browser, url):
    """A page of labs, with the addresses that it loaded and the errors that it met."""
    page = browser.new_context(viewport={"width": 1320, "height": 900}).new_page()
    page.set_default_timeout(120_000)
    seen = SimpleNamespace(page=page, loaded=[], sockets=[], errors=[])
    page.on("response", lambda response: seen.loaded.append(response.url))
    page.on("websocket", lambda socket: seen.sockets.append(socket.url))
    page.on("pageerror", lambda error: seen.errors.append(str(error)))
    page.goto(url)
    expect(page.get_by_role("button", name="Upload a table")).to_be_visible()
    return seen


@pytest.fixture(scope="module")
def session(browser, server):
    return visit(browser, server.url)


class Tab:
    """What a user can do on one tab."""

    def __init__(self, session, title):
        self.page = session.page
        self.page.locator(".lm-TabBar-tabLabel", has_text=title).click()
        self.words = self.page.locator(".widget-tab-contents > :visible")
        self.picture = self.words.locator("img.widget-image")

    def control(self, label):
        named = self.page.locator(".widget-label", has_text=re.compile(f"^{label}$"))
        return self.words.locator(".widget-inline-hbox:visible", has=named)

    def choose(self, label, option):
        self.control(label).locator("select").select_option(option)

    def slide(self, label, share):
        track = self.control(label).locator(".noUi-base")
        box = track.bounding_box()
        self.page.mouse.click(box["x"] + share * (box["width"] - 1), box["y"] + box["height"] / 2)

    def upload(self, name, content):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name="Upload a table").click()
        chooser.value.set_files({"name": name, "mimeType": "text/csv", "buffer": content})

    def run(self):
        self.words.get_by_role("button", name="Run").click()
        expect(self.words).to_contain_text("The same in Python")

    def download(self, kind):
        with self.page.expect_download() as started:
            self.words.get_by_role("button", name=f"Download {kind}").click()
        path = started.value.path()
        return path.rename(path.with_name(started.value.suggested_filename))

    def row(self, name):
        return self.words.locator("tr", has_text=name).first

    def shoot(self, name):
        expect(self.picture).to_be_visible()
        assert self.picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 500
        expect(self.words.get_by_role("alert")).to_have_count(0)
        self.page.screenshot(path=ROOT / "build" / "screenshots" / f"{name}.png", full_page=True)


def test_operator_lab(session):
    tab = Tab(session, "Operator lab")
    expect(tab.words).to_contain_text("3,500 training rows, 20 columns")
    before = tab.picture.get_attribute("src")
    tab.slide("Noise columns", 1)
    expect(tab.words).to_contain_text("80 columns")
    expect(tab.picture).not_to_have_attribute("src", before)
    tab.choose("Preset", "S4: imbalance")
    expect(tab.words).to_contain_text("4,200 training rows, 20 columns")
    balanced = tab.row("this model").locator("td").nth(2)
    expect(balanced).to_have_text(re.compile(r"0\.5"))
    tab.choose("Rule", "ML: classes equally likely")
    expect(balanced).to_have_text(re.compile(r"0\.9|1\.0"))
    tab.choose("Method", "adaptive")
    expect(tab.words).not_to_contain_text("bandwidth 0.25")
    expect(tab.control("Bandwidth")).to_contain_text("0.25")
    expect(tab.control("Operator").locator("select")).to_be_disabled()
    tab.shoot("operator")


def test_stability_lab(session):
    tab = Tab(session, "Stability lab")
    expect(tab.row("Davis–Kahan")).to_contain_text("vacuous")
    tab.slide("Rows", 1)
    expect(tab.row("Davis–Kahan").locator("td").nth(1)).to_have_text(re.compile(r"0\.\d+"))
    tab.shoot("stability")


def test_synchronization_lab(session):
    tab = Tab(session, "Synchronization lab")
    clusters = tab.row("global").locator("td").nth(1)
    expect(clusters).to_be_visible()
    tab.slide("Time", 0.12)
    expect(tab.row("global").locator("td").nth(3)).to_have_text(re.compile(r"1\.0|0\.9"))
    tab.shoot("synchronization")
    tab.words.locator(".widget-play button").first.click()
    expect(clusters).to_have_text("1")
    expect(tab.row("local").locator("td").nth(1)).to_have_text("3")
    tab.words.locator(".widget-play button").nth(1).click()


def test_an_upload_is_classified_and_its_text_stays_text(session, tmp_path):
    votes, party = load_vote()
    table = votes.rename(columns={"physician-fee-freeze": "<i>$x$</i>"})
    table["parti élu"] = party.map({"democrat": "<b>left</b>", "republican": "_right"})
    tab = Tab(session, "Your data")
    tab.upload("votes.csv", content := table.to_csv(sep=";", index=False).encode("utf-8-sig"))
    expect(tab.words).to_contain_text("435 rows and 17 columns")
    tab.choose("Label", "parti élu")
    tab.run()
    expect(tab.row("<i>$x$</i>")).to_be_visible()
    expect(tab.words.locator("td i, mjx-container, .MathJax")).to_have_count(0)
    expect(tab.words).to_contain_text("How the columns were read")
    expect(tab.words.locator("pre")).to_contain_text("read_cells('votes.csv')")
    tab.control("Explain row").locator("input").fill("7")
    tab.page.keyboard.press("Tab")
    expect(tab.words).to_contain_text("This is line 8 of the file.")
    tab.shoot("your-data-classified")

    kinds = ("predictions", "model", "report", "script")
    predictions, model, report, script = map(tab.download, kinds)
    found = pd.read_csv(predictions, sep=None, engine="python", encoding="utf-8-sig")
    assert (found["prediction"] == table["parti élu"]).mean() > 0.9
    assert list(load(model).classes_) == ["<b>left</b>", "_right"]
    assert "&lt;i&gt;$x$" in report.read_text(encoding="utf-8")
    (tmp_path / "votes.csv").write_bytes(content)
    variables = {**os.environ, "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, script], cwd=tmp_path, env=variables, check=True)
    for file in (predictions, model, report):
        assert (tmp_path / file.name).read_bytes() == file.read_bytes()


def test_a_bad_file_is_refused_in_words_and_a_large_one_is_clustered(session):
    tab = Tab(session, "Your data")
    tab.upload("empty.csv", b"")
    expect(tab.words.get_by_role("alert")).to_contain_text("empty.csv")
    expect(tab.picture).to_be_hidden()
    lines = [f"{(10, 20, 200, 210)[at % 4]},{'x' * 1000}\n" for at in range(12_000)]
    tab.upload("large.csv", "".join(["bearing,note\n", *lines]).encode())  # past tornado's 10 MB
    expect(tab.words).to_contain_text("12,000 rows and 2 columns")
    tab.choose("Task", "Cluster compass bearings")
    tab.choose("Column", "bearing")
    tab.run()
    assert len(pd.read_csv(tab.download("clusters"))) == 12_000
    tab.choose("or an example", "wind")
    expect(tab.words).to_contain_text("8,706 rows")
    tab.run()
    tab.choose("Clusters", "2")
    expect(tab.words.locator("pre")).to_contain_text("n_clusters=2")
    tab.shoot("your-data-clustered")


def test_a_narrow_window_keeps_the_picture_in_sight_and_the_buttons_whole(session):
    page = session.page
    try:
        page.set_viewport_size({"width": 960, "height": 700})
        for title in ("Operator lab", "Stability lab", "Synchronization lab"):
            expect(Tab(session, title).picture).to_be_in_viewport(ratio=0.9)
        tab = Tab(session, "Your data")
        page.set_viewport_size({"width": 390, "height": 800})
        button = tab.words.get_by_role("button", name="Download report")
        assert button.evaluate("button => button.scrollWidth <= button.clientWidth")
    finally:
        page.set_viewport_size({"width": 1320, "height": 900})


def test_the_page_loads_nothing_from_elsewhere(session, server):
    fetched = [url for url in session.loaded if url.startswith("http")]
    assert fetched
    assert all(url.startswith(f"http://127.0.0.1:{server.port}/") for url in fetched)
    assert session.errors == []


def status(server, path, **headers):
    connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
    try:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status
    finally:
        connection.close()


def test_only_the_owner_reaches_the_kernel(session, server):
    channels = session.sockets[0].split(str(server.port), 1)[1].split("?")[0]
    kernel = channels.removesuffix("/channels")
    [cookie] = [c for c in session.page.context.cookies() if c["name"].startswith("username")]
    assert cookie["httpOnly"]
    assert cookie["sameSite"] == "Lax"
    owner = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade", "Sec-WebSocket-Version": "13"}
    upgrade |= {"Sec-WebSocket-Key": "A" * 22 + "==", "Origin": f"http://127.0.0.1:{server.port}"}

    assert status(server, f"{kernel}?token={server.token}") == 200
    assert status(server, channels, **owner, **upgrade) == 101
    assert status(server, "/") == status(server, "/?token=wrong") == 302  # to the login page
    assert status(server, kernel) == status(server, channels, **upgrade) == 403
    assert status(server, channels, **owner, **upgrade | {"Origin": "http://other.test"}) == 403
    assert status(server, f"{kernel}?token={server.token}", Host="other.test") == 403


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no socket files")
def test_the_kernel_listens_in_a_private_folder(session):
    kernel = session.sockets[0].split("/kernels/")[1].split("/")[0]
    sockets = list(Path("/tmp").glob(f"voila_*/kernel-{kernel}-ipc-*"))
    assert len(sockets) == 5
    assert all(path.is_socket() and path.parent.stat().st_mode & 0o077 == 0 for path in sockets)


def kernels(server):
    children = psutil.Process(server.process.pid).children()
    return [child for child in children if child.status() != psutil.STATUS_ZOMBIE]


def ends(kernel, seconds):
    deadline = time.monotonic() + seconds
    while kernel.is_running() and time.monotonic() < deadline:
        time.sleep(0.2)
    return not kernel.is_running()


def test_the_life_of_a_page(browser, tmp_path):
    with serving(tmp_path) as server:
        [launch_file] = tmp_path.glob("*.html")  # in plain sight at home, for a snap
        assert launch_file.as_uri() == server.launch
        assert launch_file.stat().st_mode & 0o077 == 0
        page = visit(browser, server.launch).page
        assert not launch_file.exists()
        expect(page).to_have_title("catsphere labs")
        expect(page.get_by_role("heading", name="catsphere labs")).to_be_visible()
        notice = page.get_by_text("This page has lost its server")

        [first] = kernels(server)
        page.reload()
        expect(page.get_by_role("button", name="Upload a table")).to_be_visible()
        assert ends(first, 30)  # sooner than an abandoned kernel would
        expect(notice).to_be_hidden()

        [second] = kernels(server)
        second.kill()
        expect(notice).to_be_visible()

        page.reload()
        expect(page.get_by_role("button", name="Upload a table")).to_be_visible()
        [third] = kernels(server)
        page.close(run_before_unload=True)
        assert ends(third, 30)

        page = visit(browser, server.url).page
    expect(page.get_by_text("This page has lost its server")).to_be_visible()
    expect(page.locator(".widget-tab")).to_have_attribute("inert", "")


def test_a_kernel_that_no_page_attaches_to_ends(server, session):
    before = kernels(server)
    with urlopen(server.url) as reply:
        reply.read()
    [abandoned] = set(kernels(server)) - set(before)
    assert ends(abandoned, 120)
    assert kernels(server) == before  # the open page has been idle for as long


def test_an_upload_may_come_in_one_frame(session, server):
    """Chromium cuts a message into small frames. Other clients, like this one, do not."""
    address = f"{session.sockets[0].split('?')[0]}?token={server.token}&session_id=large"
    header = {"msg_id": "large", "msg_type": "kernel_info_request", "session": "large"}
    request = {"header": header | {"version": "5.3"}, "parent_header": {}, "metadata": {}}

    async def answered():
        socket = await websocket_connect(address)
        padded = json.dumps(request | {"channel": "shell", "content": {}}) + " " * 110 * 2**20
        await socket.write_message(padded)
        while (reply := await socket.read_message()) is not None:
            if json.loads(reply)["parent_header"].get("msg_id") == "large":
                socket.close()
                return True
        return False

    with ThreadPoolExecutor() as pool:  # playwright holds this thread's event loop
        assert pool.submit(asyncio.run, asyncio.wait_for(answered(), 120)).result()


@contextmanager
def jupyterlab(folder):
    """The address of a notebook that calls `labs`, on a JupyterLab server that stays offline."""
    source = "from catsphere.explore import labs\nlabs()"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python"}
    nbformat.write(notebook, folder / "labs.ipynb")
    token = secrets.token_hex(24)
    variables = {**os.environ, "PYTHONPATH": str(ROOT), "HOME": str(folder), "JUPYTER_TOKEN": token}
    variables["MPLCONFIGDIR"] = matplotlib.get_cachedir()
    options = "--no-browser --allow-root --ip=127.0.0.1 --port=0 --LabApp.news_url=None"
    options += " --LabApp.extension_manager=readonly"
    options += " --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    command = [sys.executable, "-m", "jupyterlab", *options.split()]
    with (
        (log := folder / "log.txt").open("w") as file,
        subprocess.Popen(command, cwd=folder, env=variables, stderr=file) as process,
    ):
        try:
            while not (found := re.search(r"http://127\.0\.0\.1:[1-9]\d+/lab", log.read_text())):
                assert process.poll() is None, log.read_text()
                time.sleep(0.2)
            yield f"{found[0]}/tree/labs.ipynb?token={token}"
        finally:
            process.terminate()


def test_the_labs_in_jupyterlab(browser, tmp_path):
    with jupyterlab(tmp_path) as address:
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.set_default_timeout(120_000)
        page.goto(address)
        expect(page.locator("#jp-main-statusbar")).to_contain_text("Idle")
        page.locator(".jp-Cell .cm-content").first.click()
        page.keyboard.press("Control+Enter")
        session = SimpleNamespace(page=page)
        for title in ("Operator lab", "Stability lab", "Synchronization lab"):
            Tab(session, title).shoot(f"jupyterlab-{title.split()[0].lower()}")
        tab = Tab(session, "Your data")
        tab.upload("votes.csv", load_vote()[0][:200].to_csv(index=False).encode())
        expect(tab.words).to_contain_text("200 rows and 16 columns")
        tab.choose("Task", "Segment rows by their answers")
        tab.run()
        assert len(pd.read_csv(tab.download("segments"))) == 200
        tab.shoot("jupyterlab-your-data")
        page.close()
