"""The manual's Python blocks and commands run, each page from top to bottom.

A page starts in a folder that holds the demo's tables and `wine.model`. It may make more files in
a comment that opens with `<!-- setup`, and excuse the next block with `<!-- not run: why -->`.
"""

import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from kohonet.cli import app

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(
    r"^<!-- setup\n(?P<setup>.*?)^-->"
    r"|^(?P<excuse><!-- not run: [^\n]+ -->\s+)?```(?P<language>\w*)\n(?P<body>.*?)^```",
    re.MULTILINE | re.DOTALL,
)


def steps(page):
    """Python code, with its line numbers kept, and commands as lists of words."""
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        if block["excuse"]:
            continue
        if block["setup"] or block["language"] == "python":
            part = "setup" if block["setup"] else "body"
            yield compile("\n" * text.count("\n", 0, block.start(part)) + block[part], page, "exec")
        elif block["language"] == "console":
            for line in re.findall(r"^\$ kohonet (.*)", block["body"].replace("\\\n", ""), re.M):
                yield shlex.split(line, comments=True)


def run(arguments):
    with pytest.raises(SystemExit) as stop:
        app(arguments, prog_name="kohonet")
    assert stop.value.code == 0, f"kohonet {shlex.join(arguments)}"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with chdir(folder := tmp_path_factory.mktemp("demo")):
        run(["demo"])
        shutil.copy("kohonet-demo/wine.model", "wine.model")
    return folder


PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if any(steps(page))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_runs(page, demo, scratch_folder):
    shutil.copytree(demo, scratch_folder, dirs_exist_ok=True)
    names = {"__name__": "__main__"}
    for step in steps(page):
        if isinstance(step, list):
            run(step)
        else:
            exec(step, names)


def test_blocks_are_told_apart(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(
        "<!-- setup\nmade = 1\n-->\n```text\n$ kohonet a\n```\n"
        "<!-- not run: it needs a cluster -->\n```python\nskipped = 1\n```\n"
        "```console\n$ pip install .\n$ kohonet fit 'a b' \\\n  -o c  # why\noutput\n```\n"
        "```python\nshown = 1\n```\n"
    )
    setup, command, shown = steps(page)
    assert (setup.co_names, shown.co_names) == (("made",), ("shown",))
    assert command == ["fit", "a b", "-o", "c"]
