"""Pictures and reports as files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from kohonet.files.atomic import replacing

if TYPE_CHECKING:
    from kohonet.views import Report

PICTURE_FORMATS = ("png", "svg", "pdf", "eps", "jpg", "jpeg", "tif", "tiff", "webp")
DOTS_PER_INCH = 150  # sharp on a slide


def check_picture(path: Path | None) -> None:
    """Refuse a name that no picture can have, before the work that it would show."""
    if path and _format(path) not in PICTURE_FORMATS:
        raise ValueError(f"A picture's name must end in .png, .svg or .pdf; {path} does not.")


def save_picture(drawn: Any, path: Path) -> None:
    """`drawn` is a Matplotlib figure, or axes in one."""
    with replacing(path) as draft:
        drawn.figure.savefig(draft, format=_format(path), dpi=DOTS_PER_INCH, bbox_inches="tight")


def save_report(report: "Report", page: Path | None, plot: Path | None) -> None:
    """Write the HTML page, the main pictures, or both."""
    if page:
        report.save(page)
    if plot:
        save_picture(report.plot(), plot)


def _format(path: Path) -> str:
    return path.suffix[1:].lower() or "png"
