"""A kernel runs whatever the state of its cache."""

import errno
from pathlib import Path

import pytest
from filelock import FileLock
from numba import config

from kohonet.kernels import cache
from kohonet.kernels.compiling import awaits_compiling, kernel


def doubled(number):
    return 2 * number


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    return tmp_path


def came_from_the_cache():
    """As in a new process, which also checks the answer."""
    compiled = kernel(doubled)
    assert compiled(21) == 42
    return bool(compiled._cache_hits)


def test_a_kernel_is_compiled_once():
    assert awaits_compiling(kernel(doubled))
    assert [came_from_the_cache(), came_from_the_cache()] == [False, True]
    assert not awaits_compiling(kernel(doubled))


@pytest.mark.parametrize("damage", [lambda whole: b"", lambda whole: whole[:900] + whole[901:]])
def test_a_damaged_file_is_replaced(folder, damage):
    came_from_the_cache()
    [path] = folder.rglob("*.nbc")
    path.write_bytes(damage(path.read_bytes()))
    assert [came_from_the_cache(), came_from_the_cache()] == [False, True]


def test_a_full_disk_stops_nothing_and_keeps_no_draft(folder, monkeypatch):
    def write_some(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_some)
    assert [came_from_the_cache(), came_from_the_cache()] == [False, False]
    assert {path.suffix for path in folder.rglob("*") if path.is_file()} <= {".lock"}


def test_a_process_that_never_finishes_compiling_holds_nobody_for_long(folder, monkeypatch):
    came_from_the_cache()
    [path] = folder.rglob("*.nbc")
    path.unlink()
    monkeypatch.setattr(cache, "LONGEST_WAIT", 0.05)
    with FileLock(path.with_suffix(".lock")):
        assert not came_from_the_cache()


def test_a_kernels_stamp_covers_the_files_that_it_draws_on(monkeypatch):
    source, read = Path(cache.__file__).with_name("batch_rule.py"), Path.read_bytes

    def stamp_after_editing(name):
        monkeypatch.setattr(Path, "read_bytes", lambda p: read(p) + b"#" * (p.name == name))
        cache._stamp.cache_clear()
        return cache._stamp(source)

    edited, unrelated, plain = map(stamp_after_editing, ["vectors.py", "mlp.py", None])
    assert edited != plain == unrelated
