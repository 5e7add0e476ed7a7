"""What a reduction of data with gaps must give: the plain one of each slice, with them removed.

The plain reductions are judged against exact arithmetic elsewhere.
"""

import math

import numpy as np
import tenfold

OPS = list(tenfold._core.REDUCTIONS)
COUNTS = ("count_nonzero", "nancount")
HAVE_IDENTITY = ("sum", "prod", "sum_squares", "norm", "logsumexp", "any", "all")


def sample(shape=(4, 5, 3), dtype="f8", seed=0):
    """Values, and gaps that hide extreme ones and leave some slices along every axis empty."""
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 6, shape).astype(dtype)
    gaps = rng.random(shape) < 0.3
    gaps[1], gaps[:, 2], gaps[..., -1] = True, True, True
    if values.dtype.kind == "f":
        values[gaps] = rng.choice([np.nan, np.inf, -6e4], gaps.sum())
    else:
        values[gaps] = rng.choice([0, 100], gaps.sum())
    return values, gaps


def of_one_slice(op, values, gaps, **options):
    """None if nothing is left."""
    keeps_nan = op in ("nansum", "nanprod", "nannorm")  # as np.nansum does of a masked array
    if op.startswith("nan") and not keeps_nan and values.dtype.kind in "fmM":
        gaps = gaps | np.isnan(values)
    if gaps.all() and op not in COUNTS:
        return None
    if "weights" in options:
        options["weights"] = options["weights"][~gaps]
    result = getattr(tenfold, op)(values[~gaps], **options)
    return np.flatnonzero(~gaps)[result] if "arg" in op else result


def expected(op, values, gaps, axis=None, weights=None, **options):
    """An array of objects, with None for a slice that has nothing left."""
    axes = range(values.ndim) if axis is None else np.atleast_1d(axis).astype(int) % values.ndim
    kept = [i for i in range(values.ndim) if i not in axes]
    shape = [values.shape[i] for i in kept]

    def rows(array):
        spread = np.broadcast_to(array, values.shape).transpose(*kept, *sorted(axes))
        return spread.reshape(math.prod(shape), -1)

    result = np.empty(math.prod(shape), object)
    for i, (row, holes) in enumerate(zip(rows(values), rows(gaps), strict=True)):
        own = {} if weights is None else {"weights": rows(weights)[i]}
        result[i] = of_one_slice(op, row, holes, **options, **own)
    return result.reshape(shape)


def expected_groups(op, values, gaps, labels, count, **options):
    """Along axis 0."""
    outside = [(labels != group).reshape(-1, *[1] * (values.ndim - 1)) for group in range(count)]
    return np.stack([expected(op, values, gaps | own, 0, **options) for own in outside])


def assert_close(got, want):
    if want.dtype.kind != "f":
        np.testing.assert_array_equal(got, want)
    else:  # Gaps change the order of the additions. Each side is within two steps of the truth.
        np.testing.assert_allclose(got, want, 4 * np.finfo(want.dtype).eps)


def assert_masked(result, want):
    is_empty = np.equal(want, None)
    assert result.shape == want.shape
    assert np.ma.getmaskarray(result).tolist() == is_empty.tolist()
    assert isinstance(result, np.ma.MaskedArray) == (want.ndim > 0 or is_empty)
    if not is_empty.all():
        present = np.array(list(want[~is_empty]))
        assert result.dtype == present.dtype
        assert_close(np.ma.getdata(result)[~is_empty], present)


def assert_plain(result, op, want, dtype):
    """A slice with nothing left has the identity, or else NaN."""
    assert not isinstance(result, np.ma.MaskedArray)
    assert result.shape == want.shape
    has_identity = op.removeprefix("nan") in HAVE_IDENTITY
    nothing = getattr(tenfold, op)(np.empty(0, dtype)) if has_identity else np.nan
    full = np.array([nothing if each is None else each for each in want.flat], result.dtype)
    assert_close(np.ravel(result), full)


def cannot_show(op, want, dtype):
    """Whether a plain result would need a missing integer."""
    is_whole = "arg" in op or (op.endswith(("min", "max", "ptp")) and np.dtype(dtype).kind in "biu")
    return is_whole and np.equal(want, None).any()
