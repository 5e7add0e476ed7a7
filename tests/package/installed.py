"""Checks an installed wheel: that it is whole, and needs nothing that a user may lack."""

import platform
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import tenfold

folder = Path(tenfold.__file__).resolve().parent
assert folder.is_relative_to(Path(sys.prefix).resolve()), f"{folder} is not the installed package"
assert (folder / "py.typed").exists()
assert (folder / "_core.pyi").exists()
assert len(list(folder.glob("_core*.so"))) == 1
assert metadata.version("tenfold") == tenfold.__version__
assert [need for need in metadata.requires("tenfold") if "extra" not in need] == ["numpy>=1.26"]
if sys.platform == "linux":
    assert "libhwy" not in Path("/proc/self/maps").read_text()

ones = np.ones((2**25, 2), np.float32)
assert tenfold.mean(ones, axis=0).tolist() == [1, 1]
try:
    tenfold.take(ones, [len(ones)], axis=0)
except IndexError:
    pass  # C++ exceptions reach Python, with whichever runtime the module has
else:
    raise AssertionError("a bad index was accepted")
system = (
    f"Python {platform.python_version()}, NumPy {np.__version__}, {' '.join(platform.libc_ver())}"
)
print(f"{system}: {tenfold.info()}")
