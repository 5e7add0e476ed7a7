"""tenfold imports no optional library, although each is installed here."""

from importlib.util import find_spec

from support import python

OPTIONAL = ["dask", "flox", "jax", "ml_dtypes", "pandas", "threadpoolctl", "torch", "xarray"]
OPTIONAL += ["astropy", "netCDF4", "pint", "polars", "pyarrow"]


def test_neither_importing_nor_numpy_calls_load_them():
    assert all(map(find_spec, OPTIONAL))
    code = """if True:
        import sys, numpy as np, tenfold
        tenfold.sum(memoryview(np.ones(3)), where=[True], dtype="f4")
        tenfold.take(range(3), [1])
        tenfold.Accumulator("mean").update([1]).result()
        tenfold.mean(np.ma.array([1], "m8[s]"))
        print(*sys.modules)"""
    loaded = set(python("-c", code).stdout.split())
    assert "tenfold" in loaded
    assert loaded.isdisjoint(OPTIONAL)
