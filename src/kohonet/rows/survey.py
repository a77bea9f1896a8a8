"""The first pass over the training rows, and another where it leaves a doubt."""

import warnings
from functools import partial
from operator import add
from typing import Any

import numpy as np

from kohonet.layers.transforms import Transform, plan_transforms
from kohonet.rows.counting import OTHERS
from kohonet.rows.first_reading import read_as_it_looks
from kohonet.rows.parts import Part
from kohonet.rows.sources import Source
from kohonet.rows.summary import Summary
from kohonet.tables.names import listed

STEP = "Surveying the rows"


def survey(source: Source, wishes: Any) -> tuple[Summary, list[Transform]]:
    """The summary is of transformed values. `wishes` are an estimator's `transforms`."""
    summary = source.reduce(partial(_first_look, wishes), add, STEP)
    if not summary.is_read_alike:
        source = source.read_by(partial(read_as_it_looks, settled=summary.notations))
        summary = source.reduce(partial(_first_look, wishes), add, STEP)
    transforms = plan_transforms(wishes, summary.names, summary.kinds)
    logarithms = [each for each in transforms if each.function == "log10"]
    for each in logarithms:  # the first look took values of zero or less for empty
        lowest = summary.moments.low[each.columns]
        each.constants = np.where(np.isfinite(lowest), lowest - np.log10(2), 0)
    uncounted = {n: set(counts) for n, counts in summary.texts.items() if OTHERS in counts}
    if uncounted or any(summary.moments.gaps[each.columns].any() for each in logarithms):
        look = partial(Summary.of, transforms=transforms, wanted=uncounted)
        summary = source.reduce(look, add, STEP)
    for each in logarithms:
        floored = each.columns[summary.moments.low[each.columns] == each.constants]
        if names := [summary.names[column] for column in floored]:
            warnings.warn(
                f"Zero and less have no logarithm; in {listed(names)} they count as half of the "
                "least value above zero.",
                stacklevel=2,
            )
    return summary, transforms


def _first_look(wishes: Any, part: Part) -> Summary:
    return Summary.of(part, plan_transforms(wishes, part.table.names, part.table.kinds))
