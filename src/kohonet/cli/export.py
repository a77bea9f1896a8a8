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
    coverage: Annotated[
        float, option("For a number, the share of true values inside the interval.", metavar="0.9")
    ] = 0.9,
) -> None:
    """Write a model as ONNX, to run without Python."""
    check_outputs([model], output)
    kohonet.to_onnx(load_model(model), output, coverage)
    remark(f"Wrote {output}.")
