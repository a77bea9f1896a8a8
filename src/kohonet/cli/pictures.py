"""A plot as a file."""

from pathlib import Path
from typing import Any

from kohonet.files.atomic import replacing


def save_picture(ax: Any, path: Path) -> None:
    with replacing(path) as draft:
        ax.figure.savefig(draft, format=path.suffix[1:] or "png", bbox_inches="tight")
