"""Softmax and the norms."""

from __future__ import annotations

from typing import SupportsIndex

from tenfold import _core
from tenfold._dispatch import public
from tenfold._typing import Input, Output, Result

_SHARED = {
    "x": "Real numbers. They may be NumPy's, PyTorch's, Dask's or any DLPack producer's.\n"
    "What a masked array, pandas, xarray, Arrow or Polars calls missing is left out.",
    "out": "A writable array of floats, which is then returned. It may be `x` itself.",
}
_of_softmaxes = public(**_SHARED, axis="One axis.")
_of_norms = {
    **_SHARED,
    "weight": "A factor for each element along the last axis, or one for all.",
    "eps": "What is added under the root, at least 0.",
}


@_of_softmaxes
def softmax(
    x: Input,
    axis: SupportsIndex = -1,
    *,
    where: Input | None = True,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """``exp(x)`` over its sum along `axis`, which never overflows. What is left out gives 0.

    >>> tenfold.softmax([1000, 7, 1000], where=[True, False, True])
    array([0.5, 0. , 0.5])
    """
    return _core.normalize("softmax", x, axis, None, None, None, out, where, threads)


@_of_softmaxes
def log_softmax(
    x: Input,
    axis: SupportsIndex = -1,
    *,
    where: Input | None = True,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """The logarithm of `softmax`, with all its digits near 0. What is left out gives ``-inf``.

    >>> tenfold.log_softmax([0, -50])
    array([-1.92874985e-22, -5.00000000e+01])
    """
    return _core.normalize("log_softmax", x, axis, None, None, None, out, where, threads)


@public(**_of_norms, bias="What is added to each after that, or to all.")
def layer_norm(
    x: Input,
    weight: Input | None = None,
    bias: Input | None = None,
    eps: float = 1e-5,
    *,
    where: Input | None = True,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """``(x - mean) / sqrt(var + eps) * weight + bias`` along the last axis.

    A large mean costs no accuracy. What is left out gives 0.

    >>> import numpy as np
    >>> tenfold.layer_norm(np.float32([50000, 50002]), eps=0)
    array([-1.,  1.], dtype=float32)
    """
    return _core.normalize("layer_norm", x, -1, weight, bias, eps, out, where, threads)


@public(**_of_norms)
def rms_norm(
    x: Input,
    weight: Input | None = None,
    eps: float = 1e-5,
    *,
    where: Input | None = True,
    out: Output | None = None,
    threads: int | None = None,
) -> Result:
    """``x / sqrt(mean(x**2) + eps) * weight`` along the last axis. What is left out gives 0.

    >>> tenfold.rms_norm([1e200, -7e200], eps=0)
    array([ 0.2, -1.4])
    """
    return _core.normalize("rms_norm", x, -1, weight, None, eps, out, where, threads)
