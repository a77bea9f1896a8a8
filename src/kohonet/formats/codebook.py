"""SOM_PAK codebooks: a line that describes the map, then a line of numbers for each neuron."""

from os import PathLike
from pathlib import Path

import numpy as np

from kohonet.estimators.som import SelfOrganizingMap
from kohonet.files.atomic import replacing

TOPOLOGIES = {"hexa": "hexagonal", "rect": "rectangular"}


def read_codebook(path: str | PathLike[str]) -> SelfOrganizingMap:
    """A map with the file's prototypes, which measures distances on unscaled columns.

    `neuron_labels_` holds the words after each neuron's numbers.
    """
    lines = [line.split() for line in Path(path).read_text("utf-8-sig", "replace").splitlines()]
    names = next((words[1:] for words in lines if words[:1] == ["#n"]), None)
    try:
        header, *neurons = [words for words in lines if words and not words[0].startswith("#")]
        width, topology = int(header[0]), TOPOLOGIES[header[1]]
        n_columns, n_rows = int(header[2]), int(header[3])
        prototypes = np.array([words[:width] for words in neurons], float)
    except (ValueError, KeyError, IndexError):
        raise ValueError(
            f"{path} is not a SOM_PAK codebook: a line like '16 hexa 12 10 bubble', "
            "then a line of numbers for each neuron."
        ) from None
    if prototypes.shape != (n_rows * n_columns, width):
        raise ValueError(f"{path} should hold {n_rows * n_columns} neurons of {width} numbers.")
    model = SelfOrganizingMap.from_prototypes(
        prototypes, (n_rows, n_columns), topology, names if names and len(names) == width else None
    )
    model.neuron_labels_ = [" ".join(words[width:]) for words in neurons]
    return model


def write_codebook(model: SelfOrganizingMap, path: str | PathLike[str]) -> None:
    """Write the prototypes in the user's units.

    The format has no place for scaling, weights, a metric or a torus. Its readers find the same
    winners only for a Euclidean map with `scale=None`.
    """
    if not isinstance(model, SelfOrganizingMap):
        raise ValueError("Only a self-organizing map can be written as a SOM_PAK codebook.")
    prototypes, (n_rows, n_columns) = np.nan_to_num(model.prototypes_), model.shape_
    topology = "hexa" if model.grid_.hexagonal else "rect"
    lines = [f"{prototypes.shape[1]} {topology} {n_columns} {n_rows} gaussian"]
    if model.encoder_.named:
        lines.append(" ".join(["#n", *("_".join(n.split()) for n in model.encoder_.feature_names)]))
    labels = getattr(model, "neuron_labels_", [""] * len(prototypes))
    for prototype, label in zip(prototypes, labels, strict=True):
        lines.append(" ".join([*(f"{value:.12g}" for value in prototype), *label.split()]))
    with replacing(Path(path)) as temporary:
        temporary.write_text("\n".join(lines) + "\n", "utf-8")
