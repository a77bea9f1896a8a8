import pytest


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    """An empty current folder, for code that writes files and draws as a user's would."""
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    plt.close("all")
