"""Findings as a page: the templates, and what they may call."""

from functools import cache

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from kohonet.analysis.evaluating.results import COVERAGE
from kohonet.analysis.reporting.effects import effect_range
from kohonet.analysis.reporting.findings import Findings, ModelFindings
from kohonet.analysis.reporting.measures import FEWEST_ROWS
from kohonet.layers.regions import in_words
from kohonet.tables.cells import spelling
from kohonet.views import colours, wording
from kohonet.views.headlines import headline, trust
from kohonet.views.report import charts
from kohonet.views.report.map_data import map_data
from kohonet.views.report.map_shapes import MapShapes

MOST_BYTES = 2_000_000
DASHES = 60_000, 20_000, 0  # cells of all the small maps together


def render(found: Findings) -> str:
    template = "map.html"
    if isinstance(found, ModelFindings):
        template = "regressor.html" if found.held.is_number else "classifier.html"
    is_comparison = isinstance(found, ModelFindings) and found.comparison is not None
    page = _templates().get_template("comparison.html" if is_comparison else template)
    context = vars(found) | {"found": found, "data": map_data(found), "kind": template}
    for n_dashes in DASHES:  # of all the parts, the small maps take most room and are missed least
        text = page.render(context, shapes=MapShapes(found.map, n_dashes)).lstrip()
        if len(text.encode(errors="replace")) < MOST_BYTES:
            break
    return text


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("kohonet.views.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.filters.update(
        short=wording.shorten,
        count="{:,.0f}".format,
        percent=wording.percent,
        significant=wording.significant,
        measured=wording.measured,
        heading=wording.heading,
        class_name=wording.class_name,
        in_words=in_words,
        spelling=spelling,
    )
    templates.globals.update(
        headline=headline,
        trust=trust,
        effect_range=effect_range,
        charts=charts,
        colours=colours,
        classes_title=wording.classes_title,
        region_names=wording.region_names,
        COVERAGE=COVERAGE,
        FEWEST_ROWS=FEWEST_ROWS,
        isna=pd.isna,
        np=np,
        zip=zip,
    )
    return templates
