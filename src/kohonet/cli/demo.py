"""kohonet demo"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from kohonet.cli.fit import classifier_options, train_classifier
from kohonet.cli.predict import write_predictions
from kohonet.tables.options import Choices, ReadOptions


def demo(
    folder: Annotated[Path, Argument(help="Where to write.")] = Path("kohonet-demo"),
) -> None:
    """Train on real data, classify new rows, and write a report."""
    from sklearn.datasets import load_wine

    from kohonet.tables.reading import read_table
    from kohonet.tables.writing import write_table

    wine = load_wine(as_frame=True)
    table = wine.data.assign(cultivar=[f"cultivar {'ABC'[number]}" for number in wine.target])
    is_new = table.index % 4 == 3
    known, new, model, answers, report = (
        folder / name
        for name in ("wine.csv", "new-wine.csv", "wine.model", "predictions.csv", "report.html")
    )
    folder.mkdir(parents=True, exist_ok=True)
    write_table(table[~is_new], known)
    write_table(table[is_new], new)
    print("Which of three cultivars made a wine? (Forina et al.'s data, as scikit-learn ships it.)")

    print(f"\n$ kohonet fit {known} -o {model} --report {report}")
    train_classifier(known, model, Choices(), classifier_options(), ReadOptions(), report)

    print(f"\n$ kohonet predict {model} {new} --keep cultivar -o {answers}")
    write_predictions(model, new, ReadOptions(), answers, keep=["cultivar"])
    written = read_table(answers)
    n_right = (written["prediction"] == written["cultivar"]).sum()
    print(f"Right about {n_right} of {len(written)} wines that it had never seen.")
    print(f"\nOpen the report in a browser: {report.resolve()}")
