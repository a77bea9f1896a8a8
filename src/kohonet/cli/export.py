"""kohonet export"""

from pathlib import Path
from typing import Annotated

import kohonet
from kohonet.cli import options
from kohonet.cli.models import load_model
from kohonet.cli.options import option
from kohonet.cli.running import check_outputs
from kohonet.progress import remark


def export(
    model: options.ModelFile,
    output: Annotated[
        Path, option("The ONNX file to write.", "-o", "--output", metavar="FILE.onnx")
    ],
) -> None:
    """Write a classifier or a map as ONNX, to run without Python."""
    check_outputs([model], output)
    kohonet.to_onnx(load_model(model), output)
    remark(f"Wrote {output}.")
