"""The checks of includes and imports pass on this tree, and fail on trees that break a rule."""

import shutil

import pytest
from support import ROOT, python

INCLUDES, IMPORTS = "check_includes.py", "check_imports.py"
ADAPTERS = "_integrations/unpacking/adapters"


def complaints(script, root, files):
    """What the script says of a tree that has only these files."""
    for name, text in {**files, f"scripts/{script}": ""}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    done = python(shutil.copy(ROOT / "scripts" / script, root / "scripts"), check=False)
    assert done.returncode == (1 if done.stderr else 0)
    return done.stderr


def complaints_of_imports(root, files):
    files = {"__init__.py": "", "_dispatch.py": "", "_index/gathers.py": "", **files}
    return complaints(IMPORTS, root, {f"python/tenfold/{k}": text for k, text in files.items()})


@pytest.mark.parametrize("script", [INCLUDES, IMPORTS])
def test_this_tree_passes(script):
    python(ROOT / "scripts" / script)


@pytest.mark.parametrize(
    "source",
    [
        "import tenfold._dispatch",
        "from tenfold import _dispatch",
        "from tenfold._dispatch import dispatching",
        "from . import _dispatch",
        "def later():\n    from tenfold import _dispatch",
        "if TYPE_CHECKING:\n    from ._dispatch import Handler",
    ],
)
def test_any_form_of_import_must_go_down_the_layers(source, tmp_path):
    assert not complaints_of_imports(tmp_path, {"_pointwise.py": source})
    said = complaints_of_imports(tmp_path, {"_inputs.py": source})
    assert "tenfold._inputs imports tenfold._dispatch" in said


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"_pointwise.py": "import tenfold._index.gathers"}, "_index is not below _pointwise"),
        ({"_pointwise.py": "from tenfold import sum"}, "__init__ is not below _pointwise"),
        ({"_core.pyi": "import tenfold._dispatch"}, "_dispatch is not below _core"),
        ({"_indexes.py": ""}, "tenfold._indexes is in no layer"),
        (
            {"_index/a.py": "from . import b", "_index/b.py": "def f():\n    from . import a"},
            "these import one another",
        ),
        (
            {f"{ADAPTERS}/__init__.py": "", f"{ADAPTERS}/new.py": "from . import adapter_for"},
            "these import one another",
        ),
    ],
)
def test_bad_imports_fail(files, words, tmp_path):
    assert words in complaints_of_imports(tmp_path, files)


def test_an_include_must_go_down_the_layers(tmp_path):
    files = {"src/core/a.h": "", "src/engine/b.h": '#include "core/a.h"', "src/engine/c.h": ""}
    assert not complaints(INCLUDES, tmp_path, files)
    said = complaints(INCLUDES, tmp_path, {"src/core/a.h": '#include "engine/c.h"'})
    assert "src/core/a.h includes engine/c.h" in said


@pytest.mark.parametrize(
    ("file", "header", "words"),
    [
        ("src/pointwise/a.cc", "index/b.h", "only through a named header"),
        ("src/reduce/plan/a.cc", "reduce/run/b.h", "the stage 'plan' may not use"),
        ("src/reduce/a.cc", "simd/b.h", "only kernels use vectors"),
        ("src/capi/a.cc", "core/b.h", "only the public headers"),
        ("include/tenfold/a.h", "core/b.h", "not public"),
    ],
)
def test_bad_includes_fail(file, header, words, tmp_path):
    files = {file: f'#include "{header}"', f"src/{header}": ""}
    assert words in complaints(INCLUDES, tmp_path, files)


def test_a_circle_of_includes_fails(tmp_path):
    files = {"src/core/a.h": '#include "core/b.h"', "src/core/b.h": '#include "core/a.h"'}
    assert "these include one another" in complaints(INCLUDES, tmp_path, files)


def test_a_crowded_folder_fails(tmp_path):
    files = {f"tests/python/test_{i}.py": "" for i in range(30)}
    assert "tests/python/ has 30 files" in complaints(INCLUDES, tmp_path, files)
