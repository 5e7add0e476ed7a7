"""Groups that are large enough for each route through group_reduce."""

from functools import lru_cache

import exact
import numpy as np
from arrays import assert_same_bits, is_integral, values
from numpy.testing import assert_allclose
from reductions import BY_NAME, REDUCTIONS, VARIANCES

# One reduction for each kind of running state, where all of them would take too long.
FEW = [BY_NAME[name] for name in ("nanmean", "prod", "max", "argmin-last=True", "var")]
# The number of labels, of groups and of columns; the type; the reductions. Up to four columns go to
# records, except that exact sums, logsumexp and variances in up to 4096 groups are always sorted.
ROUTES = {
    "records, short groups": (3001, 500, 1, "f8", REDUCTIONS),
    "records, long groups": (9001, 7, 1, "f4", REDUCTIONS),
    "records, few columns": (3001, 7, 3, "f8", REDUCTIONS),
    "records in parts": (33_001, 2, 1, "f8", REDUCTIONS),
    "records in parts, many groups": (140_001, 9000, 1, "f8", FEW),
    "sorted, short groups, few columns": (1501, 300, 5, "f4", REDUCTIONS),
    "sorted, short groups, many columns": (301, 60, 67, "f4", REDUCTIONS),
    "sorted, long groups, few columns": (3001, 7, 5, "f8", REDUCTIONS),
    "sorted, long groups, many columns": (601, 3, 67, "f8", REDUCTIONS),
    "sorted, rows for threads": (301, 9, 1031, "f4", FEW),
    "sorted, too many groups for records": (9001, 70_001, 1, "f8", FEW),
    "blocks, two groups": (53_001, 2, 5, "f8", FEW),
    "blocks, many groups": (105_001, 200, 5, "f4", FEW),
}


@lru_cache(maxsize=16)
def positive(shape, dtype, flavour):
    """Without signs, the bound on a sum is relative to the sum."""
    return abs(values(shape, dtype, flavour))


def groups_by_size(labels):
    """For each size, the groups that have it, and a row of positions for each."""
    order = np.argsort(labels, kind="stable")[np.count_nonzero(labels < 0) :]
    sizes = np.bincount(labels[order])
    starts = np.cumsum(sizes) - sizes
    batches = [(np.flatnonzero(sizes == size), size) for size in np.unique(sizes[sizes > 0])]
    return [(groups, order[starts[groups, None] + np.arange(size)]) for groups, size in batches]


def assert_both_in_bounds(op, got, want, weighted, length):
    """Two results that each meet the contract differ by twice its bound at most."""
    if is_integral(want.dtype) or op.orders or "exact" in op.options:
        assert_same_bits(got, want)
        return
    eps = float(np.finfo(want.dtype).eps)
    rtol, atol = eps + 2 * (1 + weighted) * float(exact.sum_bound(want.dtype)), 0
    if op.name in [variance.name for variance in VARIANCES]:
        rtol = max(2 * eps, 2.0**-43)
    elif "prod" in op.name:
        rtol, atol = eps + length * 2.0**-52, float(np.finfo(want.dtype).smallest_subnormal)
    elif op.name == "logsumexp":
        rtol = atol = 8 * eps
    assert got.dtype == want.dtype
    assert_allclose(got.astype("f8"), want.astype("f8"), rtol, atol, err_msg=repr(op))
