"""The report in real Chromium."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from matplotlib.image import imread
from playwright.sync_api import sync_playwright

import kohonet
from kohonet.views import classifier_report, colours, comparison_report, map_report

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = ["--disable-gpu", "--disable-quic"]  # Playwright turns off background networking itself
FILLS = "cells => cells.map(cell => cell.getAttribute('fill'))"
EVERY_COLOURING = f"""menu => [...menu.options].map(option => {{
    menu.value = option.value;
    menu.dispatchEvent(new Event("change"));
    return ({FILLS})([...document.querySelectorAll(".cell")]).join();
}})"""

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
    colourings = page.locator("#colour").evaluate(EVERY_COLOURING)
    n_choices, colourings = len(colourings), set(colourings)
    assert n_choices >= len(colourings) >= max(10, n_choices - 2)  # confusions may share a cell
    assert page.locator("img, u, b:text-is('noise'), i:text-is('kind')").count() == 0


def fills(page):
    return page.locator(".cell").evaluate_all(FILLS)


def panel_lines(page):
    return dict(line.split("\t") for line in page.locator("#cell tr").all_inner_texts())


def has_colour(picture, colour):
    return (np.abs(picture[..., :3] - to_rgb(colour)).max(axis=-1) < 0.02).any()


def test_a_click_or_a_key_opens_a_cell(page, show, som, X, y):
    show(map_report(som, X, y, reveal=[]))
    winners = som.predict(X)
    cell = winners[0]
    page.locator(".cell").nth(cell).click()
    own, panel = np.flatnonzero(winners == cell), page.locator("#cell")
    assert panel.locator("h3").inner_text().startswith(f"Cell {cell}: {len(own)} row")
    lines = panel_lines(page)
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


def test_small_maps_share_the_chosen_cell(page, show, som, X):
    show(map_report(som, X))
    plane = page.locator(".plane", has_text="height")
    plane.locator(".small-map").click(position={"x": 12, "y": 12})
    assert page.inner_text("#cell h3").startswith("Cell 0:")
    rings = page.locator(".ring path").evaluate_all("all => all.map(p => p.getAttribute('d'))")
    assert rings == [page.locator(".cell").first.get_attribute("d")] * 2 * (1 + 4)
    assert plane.locator("output").inner_text() == panel_lines(page)["height"]
    plane.locator("button").click()
    assert page.inner_text("#map-title") == "height"


def test_a_confusion_shows_where_it_happens_and_a_cell_its_error(page, show, model, X, y):
    is_wrong = (X["height"] > 1016).to_numpy()
    show(classifier_report(model, X, y, predicted=y.mask(is_wrong, y.iloc[0]).to_numpy()))
    page.locator("#confusions td button").click()
    assert page.inner_text("#map-title").startswith("Ирис taken for")
    n_wrong = 0
    for cell in np.flatnonzero(np.array(fills(page)) != colours.NO_ROWS):
        page.locator(".cell").nth(cell).dispatch_event("click")
        n_wrong += int(panel_lines(page)["In this cell"].split()[0])
    assert n_wrong == is_wrong.sum()


def test_directions_and_tracks_are_drawn(page, show, pay_report, speed_report):
    for report in (pay_report, speed_report):
        show(report)
        assert (
            page.locator(".effect", has_text="as gamma goes from").locator("polyline").count() == 2
        )
        assert "gamma is " in page.inner_text("#findings")
        assert page.locator(".track svg").count() == 3
        assert all(well in page.inner_text("#group-errors") for well in ("North", "South", "West"))
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#predictions path").count() > 20


def lines_of(page, table):
    """A table's cells, by the first of each line."""
    lines = [line.split("\t") for line in page.locator(f"{table} tr").all_inner_texts()]
    return {first.strip(): rest for first, *rest in lines}


def test_regions_are_portrayed_and_set_against_classes_and_groups(page, show, X, y):
    X = X[["height"]]
    som = kohonet.SelfOrganizingMap((4, 6), random_state=0).fit(X)
    show(map_report(som, X, y, n_regions=2, groups=np.arange(240) // 120))
    far = som.predict_region(X[-1:], 2)[0]
    lead = page.inner_text("#findings")
    assert f"Region {far}, 33% of rows: high height" in lead
    assert f"Region {1 - far}, 67% of rows: low height" in lead
    assert f"Rows of Ирис lie in region {far} (100%)" in lead
    assert lines_of(page, "#against-classes")["Ирис"][far] == "80"
    assert float(lines_of(page, "#profiles")["height"][far]) == pytest.approx(1015, abs=0.5)
    assert [lines_of(page, "#abundances")[group][far] for group in "01"] == ["0.0%", "66.7%"]


def test_a_numeric_target_colours_the_map_and_enters_the_summary(page, show, som, X):
    show(map_report(som, X, (X["height"] / 2).rename("half")))
    assert "of the variance of half" in page.inner_text("#findings")
    assert page.inner_text("#map-title") == "half on the map"
    shades = [colours.RAMP.index(fill) for fill in fills(page)]
    assert np.corrcoef(shades, som.prototypes_[:, 1])[0, 1] > 0.9


def test_the_headline_and_its_baseline_are_both_shares_right(page, show, pay_report, wells):
    show(pay_report)
    assert re.match(r"The model gets 9\d\.\d% of unseen rows right", page.inner_text(".headline"))
    assert f"class gets {1 - wells['pay'].mean():.1%} right" in page.inner_text("#findings")


def test_three_outliers_do_not_darken_the_gaps(page, show):
    rows = np.array(np.divmod(np.arange(100), 10)).T + np.random.default_rng(0).random((100, 2)) / 2
    rows[[23, 47, 75]] = 1000
    show(map_report(kohonet.SelfOrganizingMap.from_prototypes(rows, (10, 10)), rows, n_regions=1))
    page.select_option("#colour", "heights")
    shades = [colours.RAMP.index(fill) for fill in fills(page)]
    assert np.ptp(np.quantile(shades, [0.1, 0.7])) > len(colours.RAMP) / 5


@pytest.mark.parametrize("reveal", [None, ["height"]])
def test_a_cell_of_one_row_tells_of_it_only_on_request(page, show, som, X, y, reveal):
    show(map_report(som, X[::4], y[::4], reveal=reveal))
    winners = som.predict(X[::4])
    row = np.flatnonzero(np.bincount(winners)[winners] == 1)[-1]
    page.locator(".cell").nth(winners[row]).dispatch_event("click")
    panel = page.inner_text("#cell")
    assert [f"Row {row + 1}" in panel, y[::4].iloc[row] in panel] == [bool(reveal)] * 2


def test_a_table_wider_than_the_screen_says_so(page, show, som, X):
    show(map_report(som, X, n_regions=12))
    assert page.locator("#profiles .cut").count() == 1
    page.set_viewport_size({"width": 1100, "height": 740})
    page.locator("#profiles .cut").wait_for(state="detached")


def test_a_cell_says_only_what_is_so(page, show, pay_report, wells):
    show(pay_report)
    assert lines_of(page, "#importances")["porosity"][-1] == f"{wells.porosity.isna().mean():.1%}"
    seen = set()
    for cell in page.locator(".cell").all()[::5]:
        cell.dispatch_event("click")
        if "no rows" not in page.inner_text("#cell h3"):
            lines = panel_lines(page)
            seen.add((lines["rock"].split()[0], lines["porosity"] == "not recorded"))
    assert seen == {("sand", False), ("shale", True)}


def test_a_category_is_named_with_its_share_beside_the_unnamed(page, show):
    kinds = ["a"] * 40 + ["b"] * 20 + [f"rare {n % 10}" for n in range(40)]
    X = np.array([kinds, range(100)], object).T
    show(map_report(kohonet.SelfOrganizingMap((1, 1)).fit(X), X))
    assert panel_lines(page)["x0"] == "a 40%"  # 40% are rarer, which is not "mostly"


def test_nine_classes_have_nine_colours(page, show, som, X):
    show(map_report(som, X, X["height"].rank().astype(int) // 27))
    keys = page.locator("#legend [data-for=classes] rect").evaluate_all(FILLS)
    assert len(set(keys)) == 9
    assert set(fills(page)) <= {*keys, colours.NO_ROWS}


def test_the_winners_point_is_on_the_chart_and_each_model_is_described(
    page, show, comparison, X, y
):
    show(comparison_report(comparison, X, y))
    best = page.inner_text(".headline b")
    point = page.locator("#sizes .given").last
    assert point.text_content().startswith(f"{best}:")
    dot, chart = point.bounding_box(), page.locator("#sizes .chart").bounding_box()
    assert 0 < dot["x"] - chart["x"] < chart["width"] - dot["width"]
    assert 0 < dot["y"] - chart["y"] < chart["height"] - dot["height"]
    neurons, enough = lines_of(page, ".study")["hybrid"][2:4]
    assert int(enough) <= int(neurons)
    assert all(text in page.inner_text("#models") for text in comparison.descriptions.values())


def test_after_back_the_menu_and_the_map_agree(page, show, som, X, y, tmp_path):
    show(map_report(som, X, y))
    colourings = {page.input_value("#colour"): fills(page)}
    page.select_option("#colour", "heights")
    colourings["heights"] = fills(page)
    (tmp_path / "other.html").write_text("<p>Another page")
    page.goto((tmp_path / "other.html").as_uri())
    page.go_back()
    page.evaluate("new Promise(resolve => setTimeout(resolve))")
    assert fills(page) == colourings[page.input_value("#colour")]


def test_names_stand_in_their_rows_cells(page, show, som, X):
    show(map_report(som, X[::40], row_names=list("abcdef")))
    name = page.locator("#names text", has_text="a").bounding_box()
    cell = page.locator(".cell").nth(som.predict(X[:1])[0]).bounding_box()
    assert 0 < name["x"] - cell["x"] < cell["width"]
    assert 0 < name["y"] - cell["y"] < cell["height"]


def test_without_javascript_it_has_keys_borders_and_planes(browser, som, X, y):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(map_report(som, X, y, n_regions=2).html)
    assert "Ирис" in page.inner_text("#legend")
    assert page.locator("#borders").is_visible()
    assert page.locator(".plane .ramp:visible").count() == 4
    assert page.locator("select:visible, #cell:visible, .save:visible").count() == 0
    page.close()


def test_it_needs_nothing_that_browsers_gained_lately(page, show, pay_report):
    page.add_init_script(
        "delete Map.groupBy; delete Object.groupBy; delete Array.prototype.toSorted;"
        "delete Array.prototype.findLast; delete Promise.withResolvers; delete window.Iterator"
    )
    show(pay_report)
    assert "gamma" in panel_lines(page)


def test_a_saved_picture_has_its_title_and_key_and_no_ring(page, show, som, X, y):
    show(map_report(som, X, y, n_regions=2))

    def saved(figure, kind):
        with page.expect_download() as download:
            page.locator(f"{figure} .save button", has_text=kind).click()
        return download.value.path()

    for figure, wanted in {
        "#main-map": ["commonest class", "Ирис", "Region 1"],
        "#planes": ["column by column", "height"],
        "#profiles": ["profile", "below all rows", "All"],
        "#against-classes": ["Regions against", "Ирис", "80"],
    }.items():
        path = saved(figure, "SVG")
        text = " ".join(ElementTree.parse(path).getroot().itertext())
        assert all(words in text for words in wanted)
        assert not re.search('class="ring|Save as|href=', path.read_text())
    picture = imread(saved("#main-map", "PNG"), "png")
    assert all(has_colour(picture, colour) for colour in colours.PALETTE[:3])


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="No pdftoppm to look at a PDF with")
def test_printed_without_backgrounds_it_keeps_its_colours_and_is_whole(
    page, show, som, X, tmp_path
):
    labels = (X["height"].rank().astype(int) // 27).map("class {}".format)
    show(map_report(som, X, labels, n_regions=12))

    def printed(name, backgrounds):
        page.pdf(path=tmp_path / f"{name}.pdf", print_background=backgrounds)
        subprocess.run(
            ["pdftoppm", "-png", "-r", "50", f"{name}.pdf", name], cwd=tmp_path, check=True
        )
        return [imread(path) for path in sorted(tmp_path.glob(f"{name}*.png"))]

    pictures = printed("report", backgrounds=False)
    np.testing.assert_allclose(pictures, printed("with-backgrounds", backgrounds=True), atol=0.02)
    texts = subprocess.check_output(["pdftotext", "report.pdf", "-"], cwd=tmp_path, text=True)
    pages = list(zip(texts.split("\f"), pictures, strict=False))
    for title, key, inks in [
        ("cell's commonest class", "class 8", colours.DISTINCT[:9]),
        ("region's profile", "below all rows", colours.BELOW_AND_ABOVE),
    ]:
        [(text, picture)] = [(text, picture) for text, picture in pages if title in text]
        assert key in text
        assert all(has_colour(picture, ink) for ink in inks)
    assert "Save as" not in texts


def test_nothing_is_wider_than_the_paper(
    page, show, som, X, y, comparison, pay_report, speed_report
):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 within the page's margins
    wide = map_report(som, X, n_regions=20)
    for report in (wide, pay_report, speed_report, comparison_report(comparison, X, y)):
        show(report)
        assert page.evaluate("document.documentElement.scrollWidth") == 688
