"""Weka's ARFF, dense or sparse, and KEEL's dialect of it.

It is parsed here because no library reads all valid files: SciPy lacks sparse rows and strings.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kohonet.files.guessing.text import TextFile
from kohonet.files.limits import MAX_DENSE_CELLS, check_shape
from kohonet.files.opened import Loaded, table_of_text
from kohonet.files.options import ReadOptions
from kohonet.files.readers.declared import with_roles
from kohonet.tables import names

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}},]|[^\s{{}},%]+")
_NEEDS_TOKENS = re.compile(r"""['"{%]""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class _Attribute:
    name: str
    is_nominal: bool
    zero: str  # what a sparse row means by leaving it out


def is_arff(lines: list[str]) -> bool:
    return lines[0].lower().startswith(("@relation", "@attribute"))


def open_arff(file: TextFile, options: ReadOptions) -> Loaded:
    stripped = enumerate(map(str.strip, file.lines()), 1)
    lines = ((number, line) for number, line in stripped if line and line[0] != "%")
    attributes, roles = _declarations(lines)
    rows, weights = {}, []
    for number, line in lines:
        try:
            rows[number], weight = _row(line, attributes)
        except ValueError as error:
            raise ValueError(f"The ARFF file cannot be read: line {number:,} {error}.") from None
        weights.append(weight)
        check_shape(len(rows), len(attributes), MAX_DENSE_CELLS)

    columns = names.from_header(attribute.name for attribute in attributes)
    source = Loaded(table_of_text(rows.values(), columns), places=list(rows))
    outputs, inputs = (
        [names.find_column(name, columns) for name in roles.get(role, ())]
        for role in ("@output", "@input")
    )
    source.label = outputs[0] if outputs else None
    unused = set(columns) - {*inputs, source.label or columns[-1]} if inputs else outputs[1:]
    source.left_out = {name: "not among the file's @inputs" for name in columns if name in unused}
    nominal = [name for name, own in zip(columns, attributes, strict=True) if own.is_nominal]
    return with_roles(source, categories=nominal, weights=weights)


def _declarations(
    lines: Iterator[tuple[int, str]],
) -> tuple[list[_Attribute], dict[str, list[str]]]:
    """The attributes and KEEL's inputs and outputs. It takes the lines up to `@data`."""
    attributes: list[_Attribute] = []
    roles: dict[str, list[str]] = {}
    for _, line in lines:
        keyword, *rest = line.split(None, 1)
        keyword = keyword.lower().removesuffix("s")
        if keyword.startswith("@data") and attributes:
            return attributes, roles
        if keyword in ("@input", "@output"):
            roles[keyword] = [_unquoted(name) for name in _cells(_tokens("".join(rest)))]
        elif found := _ATTRIBUTE.match(line):
            name, kind = _unquoted(found[1]), found[2]
            if kind.lower().startswith("relational"):
                raise ValueError(f"The ARFF attribute {name!r} holds a table in each row.")
            values = _cells([t for t in _tokens(kind) if t not in "{}"]) if kind[:1] == "{" else []
            attributes.append(_Attribute(name, bool(values), _unquoted([*values, "0"][0])))
    raise ValueError("The ARFF file cannot be read: it lacks @attribute lines or the line @data.")


def _row(line: str, attributes: list[_Attribute]) -> tuple[list[str], str | None]:
    """A line's cells, and the weight in braces that may follow them."""
    weight = None
    if _NEEDS_TOKENS.search(line) or line.count(",") != len(attributes) - 1:
        tokens = _tokens(line)
        if len(tokens) > 3 and tokens[-3::2] == ["{", "}"]:
            weight, tokens = tokens[-2], tokens[:-3]
        if tokens[0] == "{":
            return _sparse_row(
                [token for token in tokens if token not in "{},"], attributes
            ), weight
        cells = _cells(tokens)
        if len(cells) != len(attributes):  # Weka parts values at blanks too
            cells = [token for token in tokens if token != ","]
    else:
        cells = [cell.strip() for cell in line.split(",")]
    if len(cells) != len(attributes):
        raise ValueError(f"has {len(cells)} values for {len(attributes)} attributes")
    return list(map(_unquoted, cells)), weight


def _sparse_row(tokens: list[str], attributes: list[_Attribute]) -> list[str]:
    cells = [attribute.zero for attribute in attributes]
    if len(tokens) % 2 or not all(at.isdecimal() and int(at) < len(cells) for at in tokens[::2]):
        raise ValueError("is not pairs of an attribute's number and a value")
    for at, value in zip(tokens[::2], tokens[1::2], strict=True):
        cells[int(at)] = _unquoted(value)
    return cells


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[0] != "%"]


def _cells(tokens: list[str]) -> list[str]:
    """The tokens between commas. KEEL leaves values of several words without quotes."""
    cells: list[list[str]] = [[]]
    for token in tokens:
        if token == ",":
            cells.append([])
        else:
            cells[-1].append(token)
    return [" ".join(words) for words in (cells if cells[-1] else cells[:-1])]


def _unquoted(cell: str) -> str:
    if len(cell) > 1 and cell[0] in "'\"" and cell[-1] == cell[0]:
        return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), cell[1:-1])
    return "" if cell in ("?", "<null>") else cell
