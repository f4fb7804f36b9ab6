"""The links that `genefill ui` prints, in a browser that has never seen the dashboard. `make browser` runs this."""

import os
import re
import shutil
import socket

import pytest
from playwright.sync_api import expect, sync_playwright

SWEEP = ["run", "-m", "dataset.genes=60", "dataset.library=40", "solver=mean,knn,lls", "seed=range(6)"]
PATIENCE_MS = 60_000


@pytest.fixture
def browser():
    """Chromium or Chrome from the PATH, or the one that $CHROMIUM names."""
    executable = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    assert executable, "install Chromium, or set CHROMIUM to its path"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable)


@pytest.fixture
def links(cli, spawn):
    """The printed links of a store with one sweep, by what they lead to."""
    assert cli(*SWEEP, "missingness=random,submatrix,cross,prediction").status == 0
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = spawn("ui", "--port", port)
    printed = ""
    while "Ctrl-C" not in printed and server.poll() is None:
        printed += server.stdout.readline()
    yield dict(re.findall(r"genefill, (.+?) +(http\S+)", printed))
    server.terminate()
    server.wait()


def opened(browser, address, width=1280):
    """Each context is a fresh profile."""
    page = browser.new_context(viewport={"width": width, "height": 900}).new_page()
    page.goto(address)
    return page


def sticks_out(frame):
    """The page itself, and any table in view, that is wider than its place."""
    too_wide = "elements => elements.filter(element => element.scrollWidth > element.clientWidth + 1).length"
    return frame.locator("html, .wide, .narrow").evaluate_all(too_wide)


def test_the_links_open_on_the_leaderboard_the_report_and_the_runs(browser, links, tmp_path):
    page = opened(browser, links["leaderboard"])
    expect(page.get_by_text("Leaderboard: pearson")).to_be_visible(timeout=PATIENCE_MS)
    expect(page.get_by_role("cell", name="lls", exact=True)).to_be_visible()

    report = opened(browser, links["report"]).frame_locator("iframe")
    expect(report.get_by_text("the best mean rank")).to_be_visible(timeout=PATIENCE_MS)
    assert not sticks_out(report)

    page = opened(browser, links["all runs"])
    expect(page.get_by_text("sweep of mean, knn, lls")).to_be_visible(timeout=PATIENCE_MS)

    (file,) = tmp_path.glob("outputs/*/*/report/report.html")
    for width in (390, 1280):
        assert not sticks_out(opened(browser, file.as_uri(), width))
