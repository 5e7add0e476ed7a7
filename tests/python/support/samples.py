"""Finds and runs the Python in docstrings and in the manual."""

import doctest
import inspect
import re
import textwrap

import tenfold
from support import ROOT

BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.DOTALL | re.MULTILINE)
OTHER_LIBRARIES = re.compile(r"\b(import|from) (dask|flox|jax|pandas|threadpoolctl|torch|xarray)\b")


def public_callables():
    """All public functions, classes and methods that work without a GPU, by name."""
    owners = {"": tenfold, "quantized.": tenfold.quantized, "Accumulator.": tenfold.Accumulator}
    return {
        prefix + name: getattr(owner, name)
        for prefix, owner in owners.items()
        for name in getattr(owner, "__all__", dir(owner))
        if not name.startswith("_") and callable(getattr(owner, name))
    }


def docstrings(need_other_libraries):
    found = {name: function.__doc__ for name, function in public_callables().items()}
    return _chosen(found, need_other_libraries)


def pages(need_other_libraries):
    paths = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    # tests/cuda runs the page that needs a GPU.
    found = {path.name: path.read_text("utf-8") for path in paths if path.name != "cuda.md"}
    return _chosen(
        {k: text for k, text in found.items() if BLOCK.search(text)}, need_other_libraries
    )


def run_docstring(text, name):
    _run_doctest(inspect.cleandoc(text), {"tenfold": tenfold}, name)


def run_page(text, name):
    namespace = {"__name__": "__main__"}
    threads = tenfold.get_num_threads()
    try:
        for block in BLOCK.finditer(text):
            # Padded, so that a traceback gives the page's line numbers.
            source = "\n" * text.count("\n", 0, block.start(2)) + textwrap.dedent(block[2])
            if source.lstrip().startswith(">>>"):
                _run_doctest(source, namespace, name)
            else:
                exec(compile(source, name, "exec"), namespace)
    finally:
        tenfold.set_num_threads(threads)


def _chosen(texts, need_other_libraries):
    chosen = {
        k: t for k, t in texts.items() if bool(OTHER_LIBRARIES.search(t)) == need_other_libraries
    }
    assert chosen
    return chosen


def _run_doctest(text, namespace, name):
    test = doctest.DocTestParser().get_doctest(text, {}, name, name, 0)
    test.globs = namespace  # shared, where doctest would copy it
    failed, attempted = doctest.DocTestRunner(verbose=False).run(test, clear_globs=False)
    assert attempted > 0, f"{name} has no example"
    assert failed == 0
