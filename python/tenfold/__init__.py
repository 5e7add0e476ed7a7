"""Reduce, index and broadcast at the speed of memory, accurately, with reproducible bits.

Arrays may be NumPy's, PyTorch's or any DLPack producer's, and for reductions Dask's too.
What a masked array, pandas, xarray, Arrow or Polars calls missing is left out.
"""

from tenfold import _core, _dispatch, _inputs, _runtime, quantized
from tenfold._core import __version__
from tenfold._explain import explain
from tenfold._index.embeddings import embedding_bag, take_gradient
from tenfold._index.gathers import gather_nd, take, take_along_axis
from tenfold._index.scatters import scatter_along_axis, scatter_nd, scatter_reduce
from tenfold._integrations import dask as _dask
from tenfold._integrations import threadpoolctl as _threadpoolctl
from tenfold._integrations.flox import flox_aggregation
from tenfold._lines.histograms import bincount, histogram, histogram2d
from tenfold._lines.normalizers import layer_norm, log_softmax, rms_norm, softmax
from tenfold._lines.pairs import correlation, covariance, linear_fit
from tenfold._lines.scans import cummax, cummin, cumprod, cumsum, nancumprod, nancumsum
from tenfold._lines.windows import (
    move_max,
    move_mean,
    move_median,
    move_min,
    move_std,
    move_sum,
    move_var,
)
from tenfold._order.quantiles import (
    median,
    nanmedian,
    nanpercentile,
    nanquantile,
    percentile,
    quantile,
)
from tenfold._order.top import top_k
from tenfold._pointwise import add, copy, divide, multiply, subtract
from tenfold._reduce.accumulator import Accumulator
from tenfold._reduce.broadcast_sums import sum_product, sum_to_shape
from tenfold._reduce.counts import all, any, count_nonzero, nancount
from tenfold._reduce.extremes import max, min, minmax, nanmax, nanmin, ptp
from tenfold._reduce.groups import group_reduce
from tenfold._reduce.indices import argmax, argmin, nanargmax, nanargmin
from tenfold._reduce.magnitudes import logsumexp, nannorm, norm, sum_squares
from tenfold._reduce.means import mean, nanmean
from tenfold._reduce.stats import stats
from tenfold._reduce.totals import nanprod, nansum, prod, sum
from tenfold._reduce.variances import nanstd, nanvar, std, var
from tenfold._runtime import (
    get_num_threads,
    get_reuse_limit,
    info,
    set_num_threads,
    set_reuse_limit,
)

__all__ = [
    "Accumulator",
    "__version__",
    "add",
    "all",
    "any",
    "argmax",
    "argmin",
    "bincount",
    "copy",
    "correlation",
    "count_nonzero",
    "covariance",
    "cummax",
    "cummin",
    "cumprod",
    "cumsum",
    "divide",
    "embedding_bag",
    "explain",
    "flox_aggregation",
    "gather_nd",
    "get_num_threads",
    "get_reuse_limit",
    "group_reduce",
    "histogram",
    "histogram2d",
    "info",
    "layer_norm",
    "linear_fit",
    "log_softmax",
    "logsumexp",
    "max",
    "mean",
    "median",
    "min",
    "minmax",
    "move_max",
    "move_mean",
    "move_median",
    "move_min",
    "move_std",
    "move_sum",
    "move_var",
    "multiply",
    "nanargmax",
    "nanargmin",
    "nancount",
    "nancumprod",
    "nancumsum",
    "nanmax",
    "nanmean",
    "nanmedian",
    "nanmin",
    "nannorm",
    "nanpercentile",
    "nanprod",
    "nanquantile",
    "nanstd",
    "nansum",
    "nanvar",
    "norm",
    "percentile",
    "prod",
    "ptp",
    "quantile",
    "quantized",
    "rms_norm",
    "scatter_along_axis",
    "scatter_nd",
    "scatter_reduce",
    "set_num_threads",
    "set_reuse_limit",
    "softmax",
    "stats",
    "std",
    "subtract",
    "sum",
    "sum_product",
    "sum_squares",
    "sum_to_shape",
    "take",
    "take_along_axis",
    "take_gradient",
    "top_k",
    "var",
]

_core.set_helpers(_inputs)
_dispatch.send_dask_arrays_to(_dask.call_lazily)
_threadpoolctl.register_now_or_on_import()
_runtime.read_environment()
