"""Softmax and the norms of a Dask array have the bits of the call in memory."""

import dask.array as da
import numpy as np
import pytest
import tenfold
from dask_arrays import chunked, maybe_chunked, no_computing, with_unknown_sizes


@pytest.mark.parametrize("op", ["softmax", "log_softmax", "layer_norm", "rms_norm"])
@pytest.mark.parametrize("masked", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_any_chunks(op, masked, seed):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((5, 7, 40)).astype("f4")
    x = np.ma.array(x, mask=rng.random(x.shape) < 0.2) if masked else x
    arrays = {"where": rng.random((7, 40)) < 0.8}
    arrays |= {"weight": rng.random(40)} if "norm" in op else {}
    options = {"layer_norm": {"bias": 2}, "rms_norm": {"eps": 0.5}}.get(op, {"axis": seed})
    function = getattr(tenfold, op)
    with no_computing():
        lazy = function(
            chunked(x, rng), **{k: maybe_chunked(a, rng) for k, a in arrays.items()}, **options
        )
    got, want = lazy.compute(scheduler="sync"), function(x, **arrays, **options)
    assert (type(got), got.dtype, lazy.dtype) == (type(want), want.dtype, want.dtype)
    assert got.tolist() == want.tolist()


def test_errors_come_at_once():
    x = da.ones((4, 6), chunks=2)
    with pytest.raises(ValueError, match="weight has shape"):
        tenfold.layer_norm(x, np.ones(4))
    with pytest.raises(np.exceptions.AxisError, match="softmax"):
        tenfold.softmax(x, 2)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        tenfold.softmax(with_unknown_sizes(x, 0), 0)
