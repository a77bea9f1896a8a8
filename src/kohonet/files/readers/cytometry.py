"""FCS files of flow and mass cytometry, read by FlowIO.

Raw intensities are compensated and put on an arcsinh scale, as a cytometrist would before looking
at them. Each decision rests on the one file, so it reads the same in any company.
"""

import re
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from kohonet.files.limits import LARGE_CELLS
from kohonet.files.opened import OpenedTable
from kohonet.files.options import ReadOptions
from kohonet.files.readers.units import remark_on_units
from kohonet.files.scratch import is_scratch
from kohonet.progress import remark
from kohonet.tables import names
from kohonet.tables.stream import FRAME_CELLS

# An arcsinh is linear below its cofactor, which should span the instrument's noise.
NARROW_COFACTOR = 5  # ion counts, and flow cytometers whose scale ends by 10,000
FLOW_COFACTOR = 150  # the usual 18-bit range
WIDE_FLOW_COFACTOR = 3000  # a range of 22 bits or more, as spectral cytometers have
TRANSFORMED_MOST = 20  # logicle ends at 4.5, and the arcsinh of a 24-bit value at 17
_RAW = "raw intensities"
_JUDGED_EVENTS = 20_000

_SCATTER = re.compile(r"(?i)[vbry]?(fsc|ssc|fs|ss)(?![a-z])|(forward|side).scatter")
_RECORDING = re.compile(
    r"(?i)(hdr-\w+|time\w*|(event|cell).?length|center|offset|(pulse.?)?width|residual|bead.?dist)$"
)
_ANNOTATION = re.compile(
    r"(?i)(.*[\W_])?(label|(meta)?cluster|population|gate|sample|file|event|individual|patient"
    r"|batch|index|id|flowsom|t-?sne|umap)s?([\W_]*(id|num|number|no|#|[xy]|\d+))?$"
)
_METAL = re.compile(r"[A-Z][a-z]?\d{2,3}\)?D[id]$")
_MASS_CYTOMETER = re.compile(r"(?i)cytof|helios|dvs|fluidigm")


class Fcs(OpenedTable):
    """The events are read again for each pass, so that a study's files need not fit in memory."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self.path = path.resolve()
        file, events = _read(path)
        channels = [names.tidy(channel) for channel in file.pnn_labels]
        self.columns = _marker_names(channels, file.pns_labels)
        self.n_rows, self.n_blocks = len(events), events.size // FRAME_CELLS + 1
        self.is_large = events.size > LARGE_CELLS
        if int(file.text.get("nextdata", 0)):
            remark("The FCS file holds several data sets; read the first.")

        reasons = [_reason_to_leave_out(channel, channels) for channel in channels]
        self.left_out = {n: why for n, why in zip(self.columns, reasons, strict=True) if why}
        markers = [at for at, channel in enumerate(channels) if _is_marker(channel)]
        self.cofactor: int | None = None
        self.transformed: list[int] = []
        self.spilled: list[int] = []
        self.unmixing = np.empty((0, 0))
        if len(events) and markers:
            self._choose_scale(file, events, markers, options)

    def _choose_scale(
        self, file: Any, events: np.ndarray, markers: list[int], options: ReadOptions
    ) -> None:
        # Programs transform the channels that are analysed, and may leave the others raw.
        analysed = [at for at in markers if self.columns[at] not in self.left_out] or markers
        judged = np.nan_to_num(events[:: len(events) // _JUDGED_EVENTS + 1, analysed])
        if file.data_type.upper() == "I" or _are_raw(judged):
            self.spilled, self.unmixing = _compensation(file)
            self.cofactor = _cofactor(file, analysed, judged)
            linear = {
                name for own in options.linear for name in names.columns_like(own, self.columns)
            }
            # Markers that a model learned raw stay so.
            linear |= {name for name, unit in options.units.items() if unit == _RAW}
            self.transformed = [at for at in markers if self.columns[at] not in linear]
            scale = f"arcsinh(x / {self.cofactor})"
            self.units = {
                self.columns[at]: scale if at in self.transformed else _RAW for at in markers
            }
            steps = ["applied the file's compensation"] * bool(self.spilled)
            steps += [f"took {scale}"] * bool(self.transformed)
            if steps:
                remark(f"The markers hold raw intensities: {' and '.join(steps)}.")
        else:
            self.units = {self.columns[at]: "the file's own transform" for at in markers}
            remark("The markers are transformed already, and were read as they are.")
        remark_on_units(self.units, options.units)

    def blocks(self) -> Iterator[pa.Table]:
        _, events = _read(self.path)
        for block in np.array_split(events, self.n_blocks):
            block[:, self.spilled] = block[:, self.spilled] @ self.unmixing
            if self.cofactor:
                block[:, self.transformed] = np.arcsinh(block[:, self.transformed] / self.cofactor)
            yield pa.table(list(np.ascontiguousarray(block.T)), names=self.columns)

    def pieces(self) -> list[Callable[[], pa.Table]]:
        return super().pieces() if is_scratch(self.path) else [self.cells]

    def place(self, row: int) -> str:
        return f"Event {row + 1:,}"


def _read(path: Path) -> tuple[Any, np.ndarray]:
    """The keywords, and the events with their gain and any logarithmic amplifier undone."""
    from flowio import FlowData
    from flowio.exceptions import FlowIOException

    damage = (FlowIOException, ValueError, LookupError, TypeError, EOFError, struct.error)
    try:
        # Many instruments write the data's end one byte too far; the count of events is the check.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as stream:
            file = FlowData(stream, ignore_offset_error=True, nextdata_offset=0)
            if file.events is None:
                raise ValueError("its integers are not of 8, 16 or 32 bits")
            events = file.as_array()
    except (*damage, NotImplementedError) as error:
        raise ValueError(f"The FCS file is damaged, cut short or unusual ({error}).") from None
    if len(events) < file.event_count:
        raise ValueError(f"The FCS file holds {len(events):,} of its {file.event_count:,} events.")
    return file, events[: file.event_count or None]


def _marker_names(channels: Sequence[str], markers: Sequence[str]) -> list[str]:
    """A channel takes its marker's name. Of several with one marker, the pulse's area does."""
    chosen = [
        names.tidy(marker) if _is_marker(channel) and marker.strip(" -") else channel
        for channel, marker in zip(channels, markers, strict=True)
    ]
    keepers: dict[str, str] = {}
    for channel, name in sorted(
        zip(channels, chosen, strict=True), key=lambda c: c[0][-2:] != "-A"
    ):
        keepers.setdefault(name, channel)
    return names.from_header(
        name if keepers[name] == channel else f"{name} ({channel})"
        for channel, name in zip(channels, chosen, strict=True)
    )


def _is_marker(channel: str) -> bool:
    return not any(kind.match(channel) for kind in (_SCATTER, _RECORDING, _ANNOTATION))


def _reason_to_leave_out(channel: str, channels: Sequence[str]) -> str | None:
    if _RECORDING.match(channel):
        return "the instrument's record of an event"
    if _ANNOTATION.match(channel):
        return "an annotation"
    if channel.endswith(("-H", "-W")) and f"{channel[:-1]}A" in channels:
        return "the height or width of a pulse whose area is there"
    return None


def _are_raw(markers: np.ndarray) -> bool:
    """No keyword tells: programs that transform a file leave its ranges and its spillover in it.

    A transformed channel is small and fills its range. A raw one is large or, if nothing was
    stained with it, has only a thin tail.
    """
    usual_top, top = np.quantile(markers, [0.9, 1], axis=0)
    is_large = top > TRANSFORMED_MOST
    is_transformed = ~is_large & (usual_top > top / 3)
    are_counts = (markers == markers.round()).all()
    return bool(are_counts or is_large.sum() >= max(1, is_transformed.sum()))


def _cofactor(file: Any, markers: Sequence[int], values: np.ndarray) -> int:
    channels = [file.channels[at + 1] for at in markers]
    is_mass = _MASS_CYTOMETER.search(file.text.get("cyt", "")) or any(
        _METAL.search(channel["pnn"]) for channel in channels
    )
    if not is_mass and not any(map(_SCATTER.match, file.pnn_labels)):
        # An absent marker counts no ions, whereas a detector's noise spreads over tens of units.
        is_mass = (np.abs(values) <= 1).mean() > 0.1
    scale_end = np.median([channel["pnr"] for channel in channels])
    is_narrow = max(scale_end, np.quantile(values, 0.99)) <= 10_000
    if is_mass or is_narrow or any(channel["pne"][0] for channel in channels):
        return NARROW_COFACTOR
    return WIDE_FLOW_COFACTOR if scale_end >= 4e6 else FLOW_COFACTOR


def _compensation(file: Any) -> tuple[list[int], np.ndarray]:
    """The channels that spill into each other, and the matrix that takes them apart."""
    nothing: tuple[list[int], np.ndarray] = [], np.empty((0, 0))
    keyword = file.text.get("spillover") or file.text.get("spill") or ""
    size, *items = (item.strip() for item in keyword.split(","))
    channels = [channel.strip() for channel in file.pnn_labels]
    if not items or any(re.match(r"(FJ)?Comp-|<.*>$", name) for name in channels):  # FlowJo's work
        return nothing
    try:
        if len(items) == (width := int(size)):  # MACSQuant names the channels but gives no matrix
            return nothing
        spill = np.array(items[width:], float).reshape(width, width)
        by_number = {str(at): name for at, name in enumerate(channels, 1)}
        spilling = [name if name in channels else by_number.get(name) for name in items[:width]]
        if np.array_equal(spill, np.eye(width)):
            return nothing
        if None in spilling:
            remark("The file's spillover matrix names channels that it lacks, and was not applied.")
            return nothing
        return [channels.index(name) for name in spilling], np.linalg.inv(spill)
    except ValueError:  # a singular matrix is one, too
        raise ValueError("The FCS file's spillover matrix is damaged or has no inverse.") from None
