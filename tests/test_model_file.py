import dataclasses
import json
import os
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from save_models import ANSWERED_ROWS, RELEASED, answers, fitted, table

import kohonet
from kohonet import stored
from kohonet.formats import model_file
from kohonet.formats.migrations import FORMAT_VERSION
from kohonet.kernels.simd.vectors import LANES
from kohonet.layers.base import Layer
from kohonet.layers.dense import Dense

pytestmark = pytest.mark.filterwarnings("ignore:.* of the centres")

MODELS = [name for name in kohonet.__all__ if name[0].isupper()]


@pytest.fixture(scope="module")
def models():
    return {name: fitted(name) for name in MODELS}


@pytest.fixture
def saved(tmp_path):
    kohonet.save(kohonet.SelfOrganizingMap((3, 4)).fit(table()[0]), tmp_path / "map.kohonet")
    return tmp_path / "map.kohonet"


def assert_same_answers(found, expected):
    assert found.keys() == expected.keys()
    for method, values in found.items():
        if values.dtype.kind == "f":
            np.testing.assert_allclose(values, expected[method], rtol=1e-6, atol=1e-4)
        else:
            assert values.tolist() == list(expected[method])


def assert_answers_as_it_did(path):
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    assert_same_answers(answers(kohonet.load(path), table()[0][:ANSWERED_ROWS], expected), expected)


def rewrite(path, change):
    with np.load(path) as archive:
        arrays = dict(archive)
    description = json.loads(arrays["description"].tobytes())
    change(arrays, description)
    arrays["description"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    with path.open("wb") as file:
        np.savez(file, **arrays)


@pytest.mark.filterwarnings("error:A model file does not keep")
@pytest.mark.parametrize("name", MODELS)
def test_every_model_comes_back_whole(name, models, tmp_path):
    model, X = models[name], table()[0]
    expected = answers(model, X)
    kohonet.save(model, tmp_path / "model")
    loaded = kohonet.load(tmp_path / "model")
    assert loaded.get_params() == model.get_params()
    public = {name for name in vars(model) if name[0] != "_"} - {*getattr(model, "_unsaved", ())}
    assert public <= vars(loaded).keys()
    np.testing.assert_equal(answers(loaded, X), expected)


def test_state_that_no_class_declares_is_not_lost_in_silence(saved):
    model = kohonet.load(saved)
    model.threshold_ = 0.4
    with pytest.warns(UserWarning, match="does not keep threshold_"):
        kohonet.save(model, saved)


def test_a_field_without_a_key_is_refused_at_once():
    with pytest.raises(ValueError, match="longer"):
        stored.stored_as("pair", "first")(dataclasses.make_dataclass("Pair", ["first", "second"]))


def test_the_manual_names_every_tag_and_key():
    page = (Path(__file__).parents[1] / "docs" / "model-file.md").read_text(encoding="utf-8")
    lines = [line.split("|") for line in page.splitlines() if line.startswith("| `")]
    model_file.stored_kinds()
    for tag, declared in stored.BY_TAG.items():
        keys = "".join(cells[2] for cells in lines if f"`{tag}`" in cells[1])
        assert keys, tag
        assert [key for key in declared.fields if f"`{key}`" not in keys] == [], tag


def test_a_tag_is_given_once():
    with pytest.raises(ValueError, match="'dense' is taken"):
        stored.stored_as("dense")(dataclasses.make_dataclass("Other", []))


def test_renaming_a_layers_class_and_fields_breaks_no_file(monkeypatch):
    @dataclasses.dataclass
    class FullyConnected(Layer):
        matrix: np.ndarray
        offsets: np.ndarray

        def forward(self, inputs):
            return inputs @ self.matrix + self.offsets

    model_file.stored_kinds()
    monkeypatch.delitem(stored.BY_TAG, "dense")
    monkeypatch.setattr(stored, "BY_KIND", {})
    stored.stored_as("dense", "weights", "bias")(FullyConnected)
    for path in RELEASED.glob("*/MLPClassifier.kohonet"):
        kinds = {type(layer) for layer in kohonet.load(path).network_.layers}
        assert FullyConnected in kinds and Dense not in kinds
        assert_answers_as_it_did(path)


def test_a_pickle_moves_between_vector_widths_and_back(models, tmp_path):
    X = table()[0]
    expected = {name: answers(model, X) for name, model in models.items()}  # this fills any cache
    (tmp_path / "there").write_bytes(pickle.dumps(models))
    script = """if True:
        import pathlib, pickle
        from save_models import answers, table
        from kohonet.kernels.simd.vectors import LANES
        models = pickle.loads(pathlib.Path("there").read_bytes())
        found = {name: answers(model, table()[0]) for name, model in models.items()}
        pathlib.Path("back").write_bytes(pickle.dumps((LANES, found, models)))
    """
    other = {"KOHONET_LANES": str(24 - LANES), "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=os.environ | other, check=True)
    lanes, found, returned = pickle.loads((tmp_path / "back").read_bytes())
    assert {lanes, LANES} == {8, 16}
    for name in MODELS:
        assert_same_answers(found[name], expected[name])
        np.testing.assert_equal(answers(returned[name], X), expected[name])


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


def test_a_damaged_array_header_is_refused_even_under_a_right_crc(saved):
    with zipfile.ZipFile(saved) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["array0.npy"] = members["array0.npy"].replace(b"}", b"(", 1)  # NumPy raises TokenError
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    with pytest.raises(ValueError, match="damaged"):
        kohonet.load(saved)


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
    assert_answers_as_it_did(path)


def test_each_model_has_a_file_in_the_current_format():
    """A new format or a new model needs `make saved-models`."""
    folder = RELEASED / f"version{FORMAT_VERSION}"
    assert {path.stem for path in folder.glob("*.kohonet")} == set(MODELS)
