"""What tenfold.experimental.cuda does in the usual build, which has no back end."""

import os
import sys
import types

import numpy as np
import pytest
from tenfold.experimental import cuda


@pytest.mark.skipif("TENFOLD_TEST_NEEDS_GPU" in os.environ, reason="this build has the back end")
def test_it_says_how_to_get_the_back_end(monkeypatch):
    class ndarray:
        device = types.SimpleNamespace(id=0)
        dtype, shape, strides = np.dtype(np.float32), (), ()

    monkeypatch.setitem(sys.modules, "cupy", types.SimpleNamespace(ndarray=ndarray))
    assert not cuda.is_available()
    with pytest.raises(RuntimeError, match="TENFOLD_CUDA=ON"):
        cuda.sum(ndarray(), out=ndarray())


def test_what_has_no_gpu_form():
    with pytest.raises(AttributeError, match=r"tenfold\.var has no GPU form"):
        _ = cuda.var
    with pytest.raises(NotImplementedError, match="sum: the option 'where' has no GPU form"):
        cuda.sum(None, where=False)
    with pytest.raises(TypeError, match="unexpected keyword"):
        cuda.sum(None, colour=1)
    with pytest.raises(TypeError, match="nothing is copied"):
        cuda.sum(np.ones(3))
