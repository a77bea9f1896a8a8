import io
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from kohonet.cli import app


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def table(self):
        """Standard output as a frame of strings."""
        assert self.status == 0, self.err
        return pd.read_csv(io.StringIO(self.out), dtype=str, keep_default_na=False)

    @property
    def refusal(self):
        """The one sentence that a failed command ends with."""
        assert self.status == 1
        assert "Traceback" not in self.err
        assert "Unexpected" not in self.err
        return self.err.splitlines()[-1].removeprefix("kohonet: ")


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run a command in this process, with a temporary folder as the current one."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
        with pytest.raises(SystemExit) as stop:
            app([str(argument) for argument in arguments], prog_name="kohonet")
        return Outcome(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def flowers():
    """Three classes, sorted, with a text column and empty cells."""
    rng = np.random.default_rng(0)
    kind = np.repeat([0, 1, 2], 30)
    frame = pd.DataFrame(
        {
            "length": (rng.normal(5, 0.6, 90) + 2 * kind).round(2),
            "width": (rng.normal(9, 0.8, 90) - kind).round(2),
            "seeds": rng.integers(1, 9, 90),
            "soil": rng.choice(["глина", "песок", "торф"], 90),
            "kind": np.array(["aster", "iris", "rose"])[kind],
        }
    )
    frame.loc[[3, 40], "width"] = np.nan
    return frame
