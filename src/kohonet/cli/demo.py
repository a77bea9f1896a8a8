"""kohonet demo"""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument


def demo(
    folder: Annotated[Path, Argument(help="Where to write.")] = Path("kohonet-demo"),
) -> None:
    """Train on real data, classify new rows, and write a report."""
    from sklearn.datasets import load_wine

    from kohonet.files.reading import read_table
    from kohonet.files.writing import write_table

    wine = load_wine(as_frame=True)
    table = wine.data.assign(cultivar=[f"cultivar {'ABC'[number]}" for number in wine.target])
    is_new = table.index % 4 == 3
    known, new, model, answers, report = (
        folder / name
        for name in ("wine.csv", "new-wine.csv", "wine.model", "predictions.csv", "report.html")
    )
    is_repeat = known.exists() and new.exists()
    if not is_repeat and any(path.exists() for path in (known, new, model, answers, report)):
        raise ValueError(f"The demo would write over files in {folder}; name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    write_table(table[~is_new], known)
    write_table(table[is_new], new)
    print("Which of three cultivars made a wine? (Forina et al.'s data, as scikit-learn ships it.)")

    _run("fit", known, "-o", model, "--report", report)
    _run("predict", model, new, "--keep", "cultivar", "-o", answers)
    written = read_table(answers)
    n_right = (written["prediction"] == written["cultivar"]).sum()
    print(f"Right about {n_right} of {len(written)} wines that it had never seen.")
    print(f"\nOpen the report in a browser: {report.resolve()}")


def _run(*arguments: str | Path) -> None:
    from kohonet.cli import app

    words = list(map(str, arguments))
    print(f"\n$ kohonet {shlex.join(words)}", flush=True)
    app(words, standalone_mode=False)
