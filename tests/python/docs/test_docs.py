"""The code in the docstrings, the documentation and the examples runs as written."""

import re

import pytest
import samples
from PIL import Image
from support import ROOT, python

DOCSTRINGS = samples.docstrings(need_other_libraries=False)
PAGES = samples.pages(need_other_libraries=False)


@pytest.mark.parametrize("name", DOCSTRINGS)
def test_docstring(name):
    samples.run_docstring(DOCSTRINGS[name], name)


@pytest.mark.parametrize("name", PAGES)
def test_page(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.run_page(PAGES[name], name)


def test_real_data_example():
    done = python(ROOT / "examples" / "python" / "real_data.py")
    assert done.stdout.endswith("All results agree with the float64 reference.\n")
    assert float(re.search(r"Nearest centroid: ([\d.]+)%", done.stdout)[1]) > 85


def test_stacking_example(tmp_path):
    done = python(ROOT / "examples" / "python" / "stack_frames.py", tmp_path / "stacked.png")
    one, mean, median, clipped = map(float, re.findall(r"error ([\d.]+)", done.stdout))
    assert clipped < median < mean < one
    with Image.open(tmp_path / "stacked.png") as picture:
        assert picture.size == (1280, 854)
