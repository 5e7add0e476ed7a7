"""Every reduction of random strided views, against the exact oracle and against NumPy."""

import warnings

import exact
import ml_dtypes
import numpy as np
from arrays import is_integral
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import check, slices
from reductions import VARIANCES, every_reduction
from strategies import axes, views
from support import refused


def assert_agrees_with_numpy(op, rows, result):
    """A second opinion on meaning. The oracle has already applied the bounds."""
    wide = "c16" if rows.dtype.kind == "c" else "f8"
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", RuntimeWarning)
        if is_integral(rows.dtype) and is_integral(result.dtype):
            want = op.numpy(rows, axis=1)
            assert result.dtype == want.dtype
        else:
            want = op.numpy(rows.astype(wide), axis=1).astype(result.dtype)
    if is_integral(result.dtype) or op.orders:
        np.testing.assert_array_equal(result.astype(wide), want.astype(wide))
        return
    sizes = np.nan_to_num(abs(rows.astype(wide)), posinf=0).sum(axis=1)
    info = ml_dtypes.finfo(result.dtype)
    atol = 4 * float(exact.sum_bound(rows.dtype)) * sizes + float(info.smallest_subnormal)
    rtol = float(info.eps) + rows.shape[1] * 2.0**-50
    if op in VARIANCES:
        # NumPy measures deviations from a rounded mean.
        rtol, atol = rtol + 2.0**-44, (2.0**-52 * sizes) ** (2 if "var" in op.name else 1)
        atol += float(info.smallest_subnormal)
    elif op.name == "logsumexp":
        top = np.nan_to_num(abs(rows.astype(wide).max(axis=1, initial=-np.inf)), posinf=0)
        rtol += 4 * float(info.eps)
        atol = rtol * np.maximum(top, 1)
    assert np.isclose(result.astype(wide), want.astype(wide), rtol, atol, equal_nan=True).all()


def check_random_view(op, data):
    a = data.draw(views(op.dtypes, flavours=op.flavours))
    axis, keepdims = data.draw(axes(a.ndim)), data.draw(st.booleans())
    rows, shape = slices(a, axis, keepdims)
    if op.orders and rows.shape[1] == 0:
        with refused(ValueError, op.name):
            op(a, axis=axis, keepdims=keepdims)
        return

    before = a.base.tobytes()
    result = check(op, a, axis, keepdims=keepdims)
    assert a.base.tobytes() == before
    assert not np.may_share_memory(result, a)
    assert type(result) is (np.ndarray if shape else result.dtype.type)
    assert_agrees_with_numpy(op, rows, np.ravel(result))


@every_reduction
def test_random_view(op):
    @settings(max_examples=op.examples)
    @given(data=st.data())
    def run(data):
        check_random_view(op, data)

    run()
