"""Draw docs/report.png from real reports on three of scikit-learn's tables. It needs Chromium."""

import shutil
from base64 import b64encode
from pathlib import Path

from playwright.sync_api import sync_playwright
from sklearn import datasets

import kohonet
from kohonet import views

STYLE = """
body { display: grid; grid-template-columns: repeat(3, 480px); gap: 28px; margin: 0; padding: 20px;
       width: max-content; color: #1d2733; font: 16px sans-serif; }
h1 { margin: 0 0 10px; color: #0072b2; font-size: 26px; }
img { display: block; width: 100%; margin-bottom: 14px; }
"""


def reports():
    """Each job's name, its report, and the parts of the page to show."""
    X, y = datasets.load_wine(return_X_y=True, as_frame=True)
    y = y.map(lambda number: f"cultivar {'ABC'[number]}").rename("wine")
    som = kohonet.SelfOrganizingMap(random_state=0).fit(X)
    yield "Find groups", views.map_report(som, X, y), ["#main-map"]

    X, y = datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    y = y.map({0: "malignant", 1: "benign"}).rename("diagnosis")
    model = kohonet.KohonenClassifier(random_state=0).fit(X, y)
    yield "Predict a class", views.classifier_report(model, X, y), [".effect"]

    X, y = datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    y = y.rename("progression")
    model = kohonet.KohonenRegressor(random_state=0).fit(X, y)
    yield "Predict a number", views.regressor_report(model, X, y), ["#predictions"]


with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 508, "height": 900}, device_scale_factor=1.25)
    columns = []
    for job, report, parts in reports():
        page.set_content(report.html)
        # The headline, its caveats and the first finding.
        hidden = ".controls, dl > div + div { display: none !important; }"
        page.add_style_tag(content=hidden)
        shots = [page.locator(part).first.screenshot() for part in ["#findings", *parts]]
        images = [f'<img src="data:image/png;base64,{b64encode(shot).decode()}">' for shot in shots]
        columns.append(f"<div><h1>{job}</h1>{''.join(images)}</div>")
        page.goto("about:blank")
    page.set_content(f"<!doctype html><style>{STYLE}</style>{''.join(columns)}")
    page.locator("body").screenshot(path=Path(__file__).with_name("report.png"))
