"""The checks that the tests of Dask arrays rely on can fail."""

import dask.array as da
import numpy as np
import pytest
from dask_arrays import (
    computed,
    no_computing,
    random_chunks,
)


def test_computing_is_noticed():
    with pytest.raises(pytest.fail.Exception, match="computed"), no_computing():
        np.asarray(da.ones(3))


@pytest.mark.parametrize(("chunks", "dtype"), [((1, 2), "f8"), ((2, 1), "f4")])
def test_a_false_declaration_is_noticed(chunks, dtype):
    x = da.ones(3, chunks=2)
    with pytest.raises(AssertionError):
        computed(da.Array(x.dask, x.name, (chunks,), dtype=dtype))


def test_chunkings_include_single_and_empty_chunks():
    drawn = random_chunks((5,) * 30, np.random.default_rng(0))
    assert (5,) in drawn
    assert any(sizes[0] == 0 for sizes in drawn)
    assert any(sizes[-1] == 0 for sizes in drawn)
