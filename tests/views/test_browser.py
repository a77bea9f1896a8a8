"""The report in real Chromium."""

import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

from kohonet.views import classifier_report, comparison_report, map_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic"]  # Playwright turns off background networking itself
FILLS = "cells => cells.map(cell => cell.getAttribute('fill'))"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="No chromium on PATH to test the report in")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def page(browser):
    """A phone's screen. Any message on its console, or request to a network, fails the test."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda r: r.url.startswith("file:") or faults.append(r.url))
    yield page
    page.close()
    assert not faults


@pytest.fixture
def show(page, tmp_path):
    def show(report):
        report.save(tmp_path / "report.html")
        page.goto((tmp_path / "report.html").as_uri())

    return show


@pytest.mark.parametrize("kind", ["classifier", "map", "many classes", "comparison"])
def test_every_colouring_draws_and_markup_stays_text(kind, page, show, request, X, y):
    options = {"title": "<u>table</u>.csv", "reveal": y.to_frame()}
    if kind == "classifier":
        show(classifier_report(request.getfixturevalue("model"), X, y, **options))
    elif kind == "comparison":
        show(comparison_report(request.getfixturevalue("comparison"), X, y, **options))
    else:
        more = np.arange(240) % 4 if kind == "many classes" else np.full(240, "")
        show(map_report(request.getfixturevalue("som"), X, y + more.astype(str), **options))

    seen = page.inner_text("main")
    assert all(text in seen for text in ["<u>table</u>.csv", "<b>noise</b>", "<i>kind</i>"])
    assert f"Share of {y.iloc[0]}" in page.text_content("#colour")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    colourings = set()
    for index in range(n_choices := page.locator("#colour option").count()):
        page.select_option("#colour", index=index)
        colourings.add(tuple(page.locator(".cell").evaluate_all(FILLS)))
    assert len(colourings) == n_choices >= 10
    assert page.locator("img, u, b:text-is('noise'), i:text-is('kind')").count() == 0


def test_a_click_or_a_key_opens_a_cell(page, show, som, X, y):
    show(map_report(som, X, y))
    winners = som.predict(X)
    cell = winners[0]
    page.locator(".cell").nth(cell).click()
    own, panel = np.flatnonzero(winners == cell), page.locator("#cell")
    assert panel.locator("h3").inner_text().startswith(f"Cell {cell}: {len(own)} row")
    lines = dict(line.split("\t") for line in panel.locator("tr").all_inner_texts())
    assert lines[y.iloc[0]].split()[0] == str((y.iloc[own] == y.iloc[0]).sum())
    assert float(lines["height"]) == pytest.approx(som.prototypes_[cell, 1], abs=1)
    assert str(own[som.transform(X)[own, cell].argmin()] + 1) in panel.inner_text()

    page.keyboard.press("ArrowDown" if cell < 8 else "ArrowUp")
    assert f"Cell {cell + 8 if cell < 8 else cell - 8}:" in panel.inner_text()


def test_two_reports_work_in_one_notebook(page, som, X, y):
    page.set_content(2 * map_report(som, X, y)._repr_html_())
    for cell, frame in enumerate(page.locator("iframe").all(), 3):
        frame.content_frame.locator(".cell").nth(cell).dispatch_event("click")
        assert f"Cell {cell}:" in frame.content_frame.locator("#cell").inner_text()
