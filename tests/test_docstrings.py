"""Every public name is documented in numpydoc's form, and every docstring's examples run."""

import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

import kohonet
import kohonet.views

SOURCE = Path(kohonet.__file__).parent
PUBLIC = {
    name: getattr(package, name) for package in (kohonet, kohonet.views) for name in package.__all__
}
METHODS = {
    method.__qualname__: method
    for kind in filter(inspect.isclass, PUBLIC.values())
    for name, method in inspect.getmembers(kind, inspect.isfunction)
    if name[0] != "_" and method.__module__.startswith("kohonet")
}
EXAMPLES = {
    found.name.removeprefix("kohonet."): found
    for path in sorted(SOURCE.rglob("*.py"))
    if ">>>" in path.read_text(encoding="utf-8")
    for found in doctest.DocTestFinder().find(
        import_module(".".join(path.relative_to(SOURCE.parent).with_suffix("").parts)), globs={}
    )
    if found.examples
}


def undescribed_parameters(thing):
    entries = re.findall(r"^(\*{0,2}\w[\w, *]*?) : ", inspect.getdoc(thing), re.MULTILINE)
    described = re.findall(r"\w+", " ".join(entries))
    return [
        name for name in inspect.signature(thing).parameters if name not in ["self", *described]
    ]


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_has_its_parameters_and_an_example(name):
    assert re.search(r"Examples\s+-{8}\s.*>>> ", PUBLIC[name].__doc__ or "", re.DOTALL)
    assert not undescribed_parameters(PUBLIC[name])


@pytest.mark.parametrize("name", METHODS)
def test_a_public_method_has_its_parameters(name):
    assert inspect.getdoc(METHODS[name])
    assert not undescribed_parameters(METHODS[name])


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_prints_what_it_shows(name, scratch_folder):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(EXAMPLES[name]).failed
