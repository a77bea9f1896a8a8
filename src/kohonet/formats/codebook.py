"""SOM_PAK codebooks: a line that describes the map, then a line of numbers for each neuron."""

from os import PathLike
from pathlib import Path

import numpy as np

from kohonet.estimators.som import SelfOrganizingMap
from kohonet.files.atomic import replacing

TOPOLOGIES = {"hexa": "hexagonal", "rect": "rectangular"}


def read_codebook(path: str | PathLike[str]) -> SelfOrganizingMap:
    """Read a SOM_PAK codebook as a map, which measures distances on unscaled columns.

    Parameters
    ----------
    path : str or path
        The codebook, usually named ``*.cod``.

    Returns
    -------
    SelfOrganizingMap
        Fitted, with the file's prototypes. ``neuron_labels_`` holds the words after each neuron's
        numbers.

    Examples
    --------
    >>> from pathlib import Path
    >>> from kohonet import read_codebook
    >>> _ = Path("map.cod").write_text("2 rect 2 1 bubble\\n0 0 low\\n5 5 high\\n")
    >>> som = read_codebook("map.cod")
    >>> som.neuron_labels_[som.predict([[4, 6]])[0]]
    'high'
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
    """Write a map's prototypes, in the user's units, as a SOM_PAK codebook.

    The format has no place for scaling, weights, a metric or a torus. Its readers find the same
    winners only for a Euclidean map with ``scale=None``.

    Parameters
    ----------
    model : SelfOrganizingMap
        A fitted map.
    path : str or path
        The file to write, usually named ``*.cod``.

    Examples
    --------
    >>> from pathlib import Path
    >>> from kohonet import SelfOrganizingMap, write_codebook
    >>> write_codebook(SelfOrganizingMap.from_prototypes([[0, 0], [5, 5]], (1, 2)), "map.cod")
    >>> Path("map.cod").read_text().splitlines()[1:]
    ['0 0', '5 5']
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
