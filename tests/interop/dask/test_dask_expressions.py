"""The tests of Dask arrays pass on array expressions, which Dask chooses once for a process."""

import os
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
import tenfold
from dask_arrays import computed
from support import ROOT

FILES = [
    "dask_expressions",
    "dask_reductions",
    "dask_groups",
    "dask_graphs",
    "dask_gaps",
    "dask_order",
    "dask_lines",
    "cluster",
]
# Expressions cannot yet have chunks of unknown size or read netCDF, and keep their chunks between
# counting passes. The second line only saves time.
LEFT_OUT = ["unknown", "netcdf", "in_another_process", "anew", "workers_hold", "cluster_holds"]
LEFT_OUT += ["killed", "nan", "exact", "norm"]


def test_expressions_in_another_process():
    files = [f"tests/interop/dask/test_{name}.py" for name in FILES]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-k", f"not ({' or '.join(LEFT_OUT)})", *files],
        cwd=ROOT,
        env={**os.environ, "DASK_ARRAY__QUERY_PLANNING": "True"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout


@pytest.mark.skipif(not da.array_expr_enabled(), reason="runs in the other process")
def test_the_optimizer_may_rewrite_the_input():
    x = (da.arange(12, chunks=5).rechunk(2) + 1)[2:]
    lazy = tenfold.sum(x - tenfold.min(x), where=x < 9)
    assert lazy.optimize().name != lazy.name
    assert computed(lazy) == lazy.compute() == np.arange(6).sum()
