"""The samples that need other libraries run as written. tests/python/docs runs the rest."""

import pytest
import samples

DOCSTRINGS = samples.docstrings(need_other_libraries=True)
PAGES = samples.pages(need_other_libraries=True)


@pytest.mark.parametrize("name", DOCSTRINGS)
def test_docstring(name):
    samples.run_docstring(DOCSTRINGS[name], name)


@pytest.mark.parametrize("name", PAGES)
def test_page(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    samples.run_page(PAGES[name], name)
