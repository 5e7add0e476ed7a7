"""The code in the docstrings, the documentation and the examples runs as written."""

import doctest
import re
import textwrap
from operator import attrgetter

import pytest
import tenfold
from support import ROOT, python

BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
PAGES_WITH_CODE = [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))]
PUBLIC = [*tenfold.__all__, *(f"quantized.{name}" for name in tenfold.quantized.__all__)]


def run_doctest(text, namespace, name):
    test = doctest.DocTestParser().get_doctest(text, {}, name, name, 0)
    test.globs = namespace  # shared, where doctest would copy it
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test, clear_globs=False)
    assert attempted > 0, f"{name} has no example"
    assert failed == 0


@pytest.mark.parametrize("name", [n for n in PUBLIC if callable(attrgetter(n)(tenfold))])
def test_docstring(name):
    run_doctest(attrgetter(name)(tenfold).__doc__, {"tenfold": tenfold}, name)


@pytest.mark.parametrize("page", PAGES_WITH_CODE, ids=[page.name for page in PAGES_WITH_CODE])
def test_page(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    threads = tenfold.get_num_threads()
    request.addfinalizer(lambda: tenfold.set_num_threads(threads))
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        # Padded, so that a traceback gives the page's line numbers.
        source = "\n" * text.count("\n", 0, block.start(2)) + textwrap.dedent(block[2])
        if source.lstrip().startswith(">>>"):
            run_doctest(source, namespace, str(page))
        else:
            exec(compile(source, str(page), "exec"), namespace)


def test_real_data_example():
    done = python(ROOT / "examples" / "python" / "real_data.py")
    assert done.stdout.endswith("All results agree with the float64 reference.\n")
    assert float(re.search(r"Nearest centroid: ([\d.]+)%", done.stdout)[1]) > 85
