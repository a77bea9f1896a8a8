"""What ARFF, Orange and SOM_PAK files declare about their columns and rows."""

from collections.abc import Iterable, Sequence

import pyarrow as pa

from kohonet.files.opened import Loaded
from kohonet.tables import names


def with_roles(
    source: Loaded, categories: Iterable[str] = (), weights: Sequence[str | None] = ()
) -> Loaded:
    """Mark these columns as categories, and add a last column of weights if any row has one.

    Categories are text even where they are spelled as numbers, but for the target's.
    """
    for name in set(categories) - {source.label or source.columns[-1]}:
        at = source.columns.index(name)
        source.table = source.table.set_column(at, name, source.table[at].dictionary_encode())
    if any(weights):
        source.columns = names.from_header([*source.columns, "weight"])
        source.weight = source.columns[-1]
        filled = pa.array([weight or "1" for weight in weights])
        source.table = source.table.append_column(source.weight, filled)
    return source
