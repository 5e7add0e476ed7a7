"""A module with the back end loads on any machine, and says what is missing there."""

import subprocess
import sys
import types

import numpy as np
import pytest
import tenfold
from tenfold import _core
from tenfold.experimental import cuda


def test_it_is_linked_to_no_library_of_nvidia():
    linked = subprocess.run(["ldd", _core.__file__], capture_output=True, text=True, check=True)
    assert "libc.so" in linked.stdout
    assert "libcuda" not in linked.stdout
    assert tenfold.sum(np.arange(5)) == 10


def test_without_a_gpu_a_call_names_the_cause(monkeypatch):
    if cuda.is_available():
        pytest.skip("there is a GPU")

    class ndarray:
        device = types.SimpleNamespace(id=0)
        dtype, shape, strides = np.dtype(np.float32), (), ()

    monkeypatch.setitem(sys.modules, "cupy", types.SimpleNamespace(ndarray=ndarray))
    with pytest.raises(RuntimeError, match=r"no NVIDIA driver|cudaErrorNoDevice"):
        cuda.sum(ndarray())
