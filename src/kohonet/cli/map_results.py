"""What `kohonet map` says of a map, and the tables that it writes about the regions."""

from functools import partial, reduce
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from kohonet.files.columns.new_rows import Known, NewRows
from kohonet.files.columns.spelling import respelled
from kohonet.files.columns.targets import holds_number
from kohonet.files.columns.training_table import TrainingTable
from kohonet.files.writing import write_table
from kohonet.layers.regions import in_words
from kohonet.progress import remark
from kohonet.rows.curves import bent_features
from kohonet.tables.names import by_fold, from_header, listed
from kohonet.training.blending import FEWEST_ROWS

DIGITS = 7  # all that float32 holds
LISTED_REGIONS = 30


def label_cells(som: Any, table: TrainingTable) -> None:
    """With a target, give the cells its commonest label or its mean."""
    labels = table.y
    if labels is None or labels.count() < FEWEST_ROWS:
        return
    task = table.choices.task
    if not (labels.dtype.kind in "iuf" and holds_number(labels, None) and task != "classes"):
        labels = labels.astype("category")
    som.label_cells(table.X, labels, table.weights)


def describe_map(som: Any, table: TrainingTable) -> str:
    sample = f" on a sample of {len(table.frame):,}" if len(table.frame) < table.n_rows else ""
    return (
        f"{_describe_scaling(som)}\n"
        f"A {som.shape_[0]}x{som.shape_[1]} map of {table.n_rows:,} rows. "
        f"Quantization error {som.quantization_error(table.X):.3g}, "
        f"topographic error {som.topographic_error(table.X):.1%}{sample}.\n"
        f"{_describe_regions(som, table)}"
    )


def _describe_scaling(som: Any) -> str:
    encoder = som.encoder_
    if som.scale != "robust":
        return f"Scaling: {som.scale or 'none'}."
    if encoder.ranks is None:
        return "Scaling: standard, which keeps angles."
    bent = [encoder.feature_names[feature] for feature in bent_features(encoder.ranks)]
    return "Scaling: robust" + (
        f", which also shortens the long tails of {listed(bent)}." if bent else "."
    )


def _describe_regions(som: Any, table: TrainingTable) -> str:
    if som.n_regions_ == 1:
        return "Regions: 1." if som.n_regions else "Regions: 1. The rows form no separate groups."
    weights = np.bincount(som.regions(), som.hits(table.X, table.weights))
    lines = [f"Regions: {som.n_regions_}.", "  region  share of rows  stands apart"]
    for region, depth in enumerate(som.region_separation()[:LISTED_REGIONS]):
        clarity = f"{depth:.2f}, {in_words(depth)}" if in_words(depth) else ""
        lines.append(f"  {region:6}  {weights[region] / weights.sum():13.1%}  {clarity}".rstrip())
    return "\n".join(lines + ["  ..."] * (som.n_regions_ > LISTED_REGIONS))


def write_regions(
    som: Any, table: TrainingTable, profiles: Path | None, abundances: Path | None
) -> None:
    """Sizes and abundances count every row. A streamed table's medians are its sample's."""
    if not (profiles or abundances):
        return
    totals = _totals(som, table)
    if profiles:
        by_region = totals.groupby("region").sum().reindex(range(som.n_regions_), fill_value=0)
        found = som.profiles(table.X, sample_weight=table.weights)
        found["rows"], found["share"] = by_region["size"], by_region["sum"] / by_region["sum"].sum()
        found["separation"] = found["separation"].astype(float).round(3)
        write_table(rounded(found).reset_index(), profiles)
        sampled = len(table.frame) < table.n_rows
        remark(f"Profiles: {profiles}" + f" (medians of {len(table.frame):,} rows)" * sampled)
    if abundances and table.groups is not None:
        weights = totals["sum"].unstack(fill_value=0)
        weights = weights.reindex(columns=range(som.n_regions_), fill_value=0)
        shares = rounded(weights.div(weights.sum(axis=1), axis=0).add_prefix("region_"))
        name = from_header([*shares.columns, str(table.groups.name)])[-1]
        write_table(shares.reset_index(names=name), abundances)
        remark(f"Abundances: {abundances}")


def rounded(frame: pd.DataFrame) -> pd.DataFrame:
    """Without the digits that arithmetic made up."""
    floats = frame.select_dtypes("floating")
    return frame.assign(**{name: significant(cells.to_numpy()) for name, cells in floats.items()})


def significant(values: np.ndarray) -> np.ndarray:
    """To `DIGITS` digits, but never coarser than whole numbers."""
    short = np.array([f"{value:.{DIGITS}g}" for value in values.tolist()], float)
    return np.where(np.abs(values) < 10**DIGITS, short, values.round())


def _totals(som: Any, table: TrainingTable) -> pd.DataFrame:
    """The count and the weight of rows, by group and region."""
    if not table.streamed:
        return _tally(som, table.X, table.groups, table.weights)
    group, usual = None, {}
    if table.groups is not None:
        group = str(table.groups.name)
        usual = {} if table.choices.exact_case else by_fold(table.groups.unique())
    work = partial(
        _tally_block, som, NewRows(table.source, Known.of(som)), group, usual, table.weight
    )
    totals = table.source.map_blocks(work, "Counting the regions' rows")
    return reduce(lambda one, other: one.add(other, fill_value=0), totals).astype({"size": int})


def _tally_block(
    som: Any,
    reader: NewRows,
    group: str | None,
    usual: dict[str, list[str]],
    weight: str | None,
    cells: pa.Table,
    rows: range,
) -> pd.DataFrame:
    groups = weights = None
    if group:
        groups = respelled(reader.source.frame(cells, {group: "text"}, rows)[group], usual)
    if weight:
        weights = reader.source.frame(cells, {weight: "number"}, rows)[weight].to_numpy(float)
    return _tally(som, reader.read(cells, rows), groups, weights)


def _tally(som: Any, X: pd.DataFrame, groups: pd.Series | None, weights: Any) -> pd.DataFrame:
    rows = pd.DataFrame({"region": som.predict_region(X)})
    rows["group"] = "" if groups is None else groups.fillna("").to_numpy()
    rows["weight"] = 1.0 if weights is None else weights
    return rows[rows["region"] >= 0].groupby(["group", "region"])["weight"].agg(["size", "sum"])
