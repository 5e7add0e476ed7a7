"""What is refused on Dask arrays, and that nothing is computed to find out."""

import astropy.units
import astropy.utils.masked
import dask
import dask.array as da
import dask.bag
import numpy as np
import pint
import pytest
import scipy.sparse
import tenfold
import xarray as xr
from dask_arrays import no_computing, with_unknown_sizes
from numpy.exceptions import AxisError
from support import refused

A = np.arange(24.0).reshape(6, 4)
X = da.from_array(A, 2)
LABELS = np.arange(6) % 3


@pytest.mark.parametrize(
    ("error", "name", "arguments"),
    [
        (AxisError, "sum", {"axis": 2}),
        (AxisError, "argmax", {"axis": (0, -3)}),
        (ValueError, "mean", {"axis": (0, -2)}),
        (TypeError, "sum", {"axis": 1.0}),
        (TypeError, "sum", {"axis": [0]}),
        (TypeError, "sum", {"axis": True}),
        (TypeError, "sum", {"colour": 1}),
        (TypeError, "sum", {"where": A}),
        (ValueError, "sum", {"where": A[:5] > 0}),
        (ValueError, "sum", {"where": A[None] > 0}),
        (ValueError, "sum", {"threads": 0}),
        (TypeError, "sum", {"initial": X[0, 0]}),
        (ValueError, "min", {"where": A > 0}),
        (ValueError, "mean", {"weights": A[0]}),
        (ValueError, "mean", {"weights": A[0], "axis": 0}),
        (ValueError, "mean", {"weights": A, "exact": True}),
        (TypeError, "mean", {"weights": A * 1j}),
        (TypeError, "var", {"dtype": "i4"}),
        (ValueError, "var", {"ddof": 1, "correction": 1}),
        (ValueError, "norm", {"ord": 3}),
        (ValueError, "stats", {"names": ["mode"]}),
        (ValueError, "group_reduce", {"labels": LABELS, "op": "minmax"}),
        (ValueError, "group_reduce", {"labels": LABELS[:5], "op": "sum"}),
        (ValueError, "group_reduce", {"labels": 0, "op": "sum", "axis": ()}),
        (TypeError, "group_reduce", {"labels": A[:, 0], "op": "sum"}),
        (TypeError, "group_reduce", {"labels": None, "op": "sum"}),
        (ValueError, "group_reduce", {"labels": LABELS, "op": None}),
    ],
)
def test_bad_arguments_are_refused_as_in_memory(error, name, arguments):
    for a in (A, X):
        with no_computing(), refused(error, name):
            getattr(tenfold, name)(a, **arguments)


@pytest.mark.parametrize("dtype", ["c8", "U3", "O", "i2,i2", "g"])
def test_types_are_refused_as_in_memory(dtype):
    for a in (np.zeros(4, dtype), da.from_array(np.zeros(4, dtype), 2)):
        with no_computing(), refused(TypeError, "max"):
            tenfold.max(a)


UNKNOWN = with_unknown_sizes(X, 0)


@pytest.mark.parametrize(
    ("error", "word", "call"),
    [
        (TypeError, "out", lambda: tenfold.sum(X, 0, out=np.empty(4))),
        (TypeError, "out", lambda: tenfold.sum(A, 0, out=X[0])),
        (TypeError, "accumulate", lambda: tenfold.sum(X, accumulate=True)),
        (TypeError, "mean", lambda: tenfold.var(X, mean=1.0)),
        (ValueError, "max", lambda: tenfold.max(X[:0])),
        (ValueError, "num_groups", lambda: tenfold.group_reduce(X, da.arange(6), "sum")),
        (ValueError, "negative", lambda: tenfold.group_reduce(X, da.arange(6), "sum", -1)),
        (TypeError, "num_groups", lambda: tenfold.group_reduce(X, da.arange(6), "sum", 6.0)),
        (TypeError, "labels", lambda: tenfold.group_reduce(X, X[:, 0], "sum", 6)),
        (ValueError, "compute_chunk_sizes", lambda: tenfold.argmax(UNKNOWN)),
        (ValueError, "compute_chunk_sizes", lambda: tenfold.sum(UNKNOWN, where=A > 0)),
        (ValueError, "compute_chunk_sizes", lambda: tenfold.sum(X, where=UNKNOWN > 0)),
        (ValueError, "compute_chunk_sizes", lambda: tenfold.group_reduce(UNKNOWN, LABELS, "sum")),
        (
            ValueError,
            "compute_chunk_sizes",
            lambda: tenfold.sum(UNKNOWN, where=with_unknown_sizes(X.rechunk(3) > 0, 0)),
        ),
    ],
)
def test_what_dask_arrays_cannot_do(error, word, call):
    with no_computing(), refused(error, word):
        call()


def test_chunks_that_cannot_give_the_declared_type():
    halves = da.arange(4, chunks=2).map_blocks(lambda chunk: chunk / 2 + 0.1, dtype="i8")
    with refused(TypeError, "sum", "float64", "int64"):
        tenfold.sum(halves).compute()


@pytest.mark.parametrize("chunks", [1, -1])
def test_errors_in_the_data_come_from_compute_and_name_the_function(chunks):
    nans = da.full(3, np.nan, chunks=chunks)
    for name, lazy in (
        ("nanargmax", tenfold.nanargmax(nans)),
        ("minmax", tenfold.minmax(nans, where=False)[0]),
        ("max", tenfold.max(nans[nans > 0])),
    ):
        with pytest.raises(ValueError, match=f"^{name}: "):
            lazy.compute()


@pytest.mark.parametrize(
    ("convert", "word"),
    [
        (scipy.sparse.csr_array, "toarray"),
        (lambda chunk: pint.Quantity(chunk, "km"), "m_as"),
        (lambda chunk: astropy.units.Quantity(chunk, "km"), "to_value"),
    ],
)
def test_chunks_that_are_sparse_or_have_units(convert, word):
    declared, hidden = (X.map_blocks(convert, meta=meta) for meta in (convert(A), A))
    for call in (
        tenfold.sum,
        lambda x: tenfold.sum(x, ()),
        lambda x: tenfold.mean(X, weights=x),
        lambda x: tenfold.group_reduce(x, LABELS, "sum"),
    ):
        with no_computing(), refused(TypeError, word):
            call(declared)
        lazy = call(hidden)
        with refused(TypeError, word):
            lazy.compute()
    with no_computing(), refused(TypeError, word):
        tenfold.mean(X, weights=convert(A))


def test_chunks_with_another_kind_of_mask():
    with refused(TypeError, "sum", "unmasked"):
        tenfold.sum(X.map_blocks(astropy.utils.masked.Masked, meta=A)).compute()


@pytest.mark.parametrize(
    "call",
    [
        lambda: tenfold.take(X, [0]),
        lambda: tenfold.take(A, da.arange(2)),
        lambda: tenfold.take_along_axis(X, LABELS[:, None]),
        lambda: tenfold.gather_nd(X, [[0]]),
        lambda: tenfold.embedding_bag(X, [[0]]),
        lambda: tenfold.take_gradient(X, LABELS, 3),
        lambda: tenfold.scatter_reduce(X, LABELS, A),
        lambda: tenfold.scatter_reduce(A.copy(), LABELS, X),
        lambda: tenfold.scatter_along_axis(A.copy(), X.astype(int) % 4, A, 1),
        lambda: tenfold.scatter_nd(A.copy(), LABELS[:, None], X),
        lambda: tenfold.multiply(X, 2),
        lambda: tenfold.add(A, X),
        lambda: tenfold.subtract(A, A, out=X),
        lambda: tenfold.sum_product(A, X),
        lambda: tenfold.sum_to_shape(X, (4,)),
        lambda: tenfold.quantized.reduce(X.astype("u1"), "sum", 0, scale=1, zero_point=0),
        lambda: tenfold.Accumulator("sum").update(X),
        lambda: tenfold.sum([X, X]),
        lambda: tenfold.sum(xr.DataArray(X)),
        lambda: tenfold.sum(xr.Variable(("y", "x"), X)),
        lambda: tenfold.mean(X, weights=xr.DataArray(X)),
        lambda: tenfold.sum(dask.bag.from_sequence([1, 2])),
        lambda: tenfold.sum(dask.delayed(A)),
    ],
)
def test_everything_else_raises_rather_than_computes(call):
    with no_computing(), refused(TypeError, "Dask"):
        call()
