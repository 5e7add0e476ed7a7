"""Every public function, class and method describes its parameters, and says what it returns.

test_docs.py runs their examples.
"""

import inspect
import re

import pytest
import samples
from tenfold.experimental import cuda

PUBLIC = samples.public_callables() | {f"cuda.{name}": getattr(cuda, name) for name in cuda.__all__}
SECTION = re.compile(r"^Parameters\n-+\n(.*?)(?=^\w+\n-+\n|^>>> |\Z)", re.DOTALL | re.MULTILINE)
ENTRY = re.compile(r"^(\w[\w, ]*)(?::.*)?\n +\S", re.MULTILINE)


def described_parameters(docstring):
    section = SECTION.search(docstring)
    entries = ENTRY.findall(section[1]) if section else []
    return sorted(name.strip() for entry in entries for name in entry.split(","))


@pytest.mark.parametrize("name", PUBLIC)
def test_each_parameter_is_described_once(name):
    parameters = inspect.signature(PUBLIC[name]).parameters.keys() - {"self"}
    assert described_parameters(inspect.getdoc(PUBLIC[name])) == sorted(parameters)


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_uses_it(name):
    lines = inspect.getdoc(PUBLIC[name]).splitlines()
    code = " ".join(line for line in lines if line.startswith((">>> ", "... ")))
    assert re.search(rf"\.{name.rpartition('.')[2]}\b", code)


@pytest.mark.parametrize("name", [name for name in PUBLIC if not inspect.isclass(PUBLIC[name])])
def test_the_return_type_says_something(name):
    written = str(inspect.signature(PUBLIC[name]).return_annotation)
    assert not re.search(r"\b(Any|object|_empty)\b", written)


def test_a_parameter_without_a_description_does_not_count():
    text = "Adds.\n\nParameters\n----------\na, b\n    Arrays.\nout\n\nExamples\n--------\nc\n    d"
    assert described_parameters(text) == ["a", "b"]
