import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kohonet
from kohonet.formats import model_file

MODELS = [name for name in kohonet.__all__ if name[0].isupper()]
RELEASED = Path(__file__).with_name("saved_models")  # each trained on `table()`


def table():
    """Made without a random generator, whose streams may change between NumPy releases."""
    step = np.arange(60)
    X = pd.DataFrame({"глубина": 1000 + step % 3 + np.sin(step), "width": np.cos(step * 0.7)})
    X["rock"] = np.array(["shale", "sand", None, "sand"])[step % 4]
    X.loc[::11, "width"] = np.nan
    return X, np.array(["a", "b", "NA"], object)[step % 3]


def answers(model, X):
    methods = ("predict", "predict_proba", "transform", "is_novel")
    return {name: getattr(model, name)(X) for name in methods if hasattr(model, name)}


@pytest.fixture
def saved(tmp_path):
    kohonet.save(kohonet.SelfOrganizingMap((3, 4)).fit(table()[0]), tmp_path / "map.kohonet")
    return tmp_path / "map.kohonet"


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    description = json.loads(arrays["description"].tobytes())
    change(arrays, description)
    arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_comes_back_whole(name, tmp_path):
    X, y = table()
    y = np.arange(60) % 3 / 2 if name == "KohonenRegressor" else y
    model = getattr(kohonet, name)(random_state=0).fit(X, y)
    kohonet.save(model, tmp_path / "model")
    loaded = kohonet.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    assert vars(loaded).keys() == vars(model).keys()
    np.testing.assert_equal(answers(loaded, X), answers(model, X))


def test_a_new_process_needs_only_the_file(tmp_path):
    X = np.asfortranarray(np.random.default_rng(0).normal(size=(80, 3)))
    model = kohonet.HybridKohonenClassifier().fit(X, (X[:, 0] > 0).astype(np.uint8) * 30)
    kohonet.save(model, tmp_path / "model")
    script = "import kohonet; print(kohonet.load('model').predict_proba([[0.1, 2, 3]]).tolist())"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    assert json.loads(printed) == model.predict_proba([[0.1, 2, 3]]).tolist()
    assert kohonet.load(tmp_path / "model").predict(X).dtype == np.uint8


def test_no_truncation_or_flipped_byte_gives_another_model(saved):
    whole, expected = saved.read_bytes(), kohonet.load(saved).prototypes_
    for place in range(0, len(whole), 23):
        saved.write_bytes(whole[:place])
        with pytest.raises(ValueError, match="damaged"):
            kohonet.load(saved)
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            loaded = kohonet.load(saved)  # the archive's dates, for one, mean nothing
        except ValueError as error:
            assert "damaged" in str(error)
        else:
            np.testing.assert_array_equal(loaded.prototypes_, expected)


@pytest.mark.parametrize(
    "change",
    [
        lambda arrays, description: arrays.update(array0=arrays["array0"] + 1),
        lambda arrays, description: arrays.update(array0=np.array([print], object)),
        lambda arrays, description: description.update(model="read_table"),
    ],
)
def test_an_altered_file_is_refused(saved, change):
    rewrite(saved, change)
    with pytest.raises(ValueError, match="damaged"):
        kohonet.load(saved)


def test_a_newer_file_says_to_upgrade(saved):
    rewrite(saved, lambda arrays, description: description.update(version=99))
    with pytest.raises(ValueError, match=r"version 99.*upgrade"):
        kohonet.load(saved)


def test_a_failed_save_leaves_the_earlier_file_and_nothing_else(saved, monkeypatch):
    def disk_full(file, **arrays):
        file.write(b"half")
        raise OSError("No space left on device")

    before, model = saved.read_bytes(), kohonet.load(saved)
    monkeypatch.setattr(model_file.np, "savez", disk_full)
    with pytest.raises(OSError, match="No space"):
        kohonet.save(model, saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/*.kohonet")), ids=lambda path: path.stem)
def test_files_of_every_released_format_still_answer_as_they_did(path):
    """Never save these again: a change that breaks them needs a migration and a new folder."""
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    found = answers(kohonet.load(path), table()[0][:6])
    assert found.keys() == expected.keys()
    for method, values in found.items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(values, expected[method], atol=1e-4)
        else:
            assert values.tolist() == expected[method]


def test_each_model_has_a_saved_file():
    assert {path.stem for path in RELEASED.glob("*/*.kohonet")} == set(MODELS)
