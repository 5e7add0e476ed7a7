"""The table of reductions.

A new reduction adds a row to REDUCTIONS; the tests that run over the table then cover it.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import exact
import exact_stats
import numpy as np
import pytest
import tenfold
from arrays import BOOL, COMPLEX, DTYPES, FLAVOURS, is_integral, native


def _real(dtype):
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype in COMPLEX else dtype


def _widened(dtype):
    return np.dtype("u8" if dtype.kind == "u" else "i8") if is_integral(dtype) else dtype


def _floating(dtype):
    return np.dtype("f8") if is_integral(dtype) else dtype


def _magnitude(dtype):
    return _real(_floating(dtype))


def _index(dtype):
    return np.dtype("i8")


def _numpy_nancount(rows, axis):
    return np.sum(rows == rows, axis)


def _numpy_squares(rows, axis):
    wide = rows.astype(_widened(rows.dtype))
    return np.sum((wide * wide.conj()).real, axis)


@dataclass(frozen=True)
class Reduction:
    name: str
    exact: Callable  # see exact.py
    result_type: Callable
    numpy: Callable  # of a 2-D array and axis=1
    options: dict = field(default_factory=dict)
    orders: bool = False  # so it refuses complex numbers and empty slices
    flavours: tuple = tuple(FLAVOURS)  # see arrays.values
    real_only: bool = False
    subtracts: bool = False  # so it refuses bools, and takes no `initial`
    skips_nan: bool = False
    examples: int = 30  # how many random views it is tried on

    def __call__(self, *args, **keywords):
        return getattr(tenfold, self.name)(*args, **{**self.options, **keywords})

    def grouped(self, a, labels, *args, **keywords):
        return tenfold.group_reduce(a, labels, self.name, *args, **{**self.options, **keywords})

    def __repr__(self):
        return "-".join([self.name, *(f"{k}={v}" for k, v in self.options.items())])

    @property
    def dtypes(self):
        types = [t for t in DTYPES if not (self.subtracts and t == BOOL)]
        return [t for t in types if not ((self.orders or self.real_only) and t in COMPLEX)]

    @property
    def swept_dtypes(self):
        """Fewer types, where another row already sweeps the same loops."""
        if self.name.endswith("std"):
            return [np.dtype(t) for t in ("u1", "f2", "f4", "f8", "c8")]
        # Skipping NaN and `exact` do nothing to integers.
        varies = self.skips_nan or "exact" in self.options
        return [t for t in self.dtypes if not (varies and is_integral(t)) or t == "i8"]

    @property
    def gives_indices(self):
        return "arg" in self.name

    @property
    def is_extreme(self):
        return self.orders and not (self.gives_indices or self.subtracts)

    def using(self, **options):
        return replace(self, options={**self.options, **options})

    def answer(self, xs, dtype, where=None, weights=None):
        """The exact answer for one slice, given as lists."""
        options = {k: self.options[k] for k in ("ddof", "last", "mean") if k in self.options}
        kept = range(len(xs))
        for present in (where, weights, [x == x for x in xs] if self.skips_nan else None):
            kept = kept if present is None else [i for i in kept if present[i]]
        if weights is not None:
            options["weights"] = [weights[i] for i in kept]
        xs = xs if len(kept) == len(xs) else [xs[i] for i in kept]
        if self.gives_indices:
            return kept[self.exact(xs, dtype, **options)] if xs else self.options["fill_value"]
        if "initial" in self.options:
            xs = [self.options["initial"], *xs]
        answer = self.exact(xs, dtype, **options)
        return exact.without_slack(answer) if self.options.get("exact") else answer


def _extreme(name, pick):
    return Reduction(name, partial(exact.extreme, pick), native, getattr(np, name), orders=True)


def _arg(name, pick, last):
    def numpy(rows, axis):
        found = getattr(np, name)(rows[:, ::-1] if last else rows, axis)
        return rows.shape[1] - 1 - found if last else found

    options = {"last": True} if last else {}
    return Reduction(name, partial(exact.position, pick), _index, numpy, options, orders=True)


def _norm(order, exact_norm):
    def numpy(rows, axis):
        # NumPy before 2.3 has no maximum norm of nothing.
        return np.linalg.norm(np.pad(rows, [(0, 0), (0, 1)]), order, axis)

    return Reduction("norm", exact_norm, _magnitude, numpy, {"ord": order})


def _nan_norm(order, exact_norm):
    plain = _norm(order, exact_norm)

    def numpy(rows, axis):
        return plain.numpy(np.where(rows == rows, rows, np.zeros_like(rows)), axis)

    return replace(_skipping(plain), name="nannorm", numpy=numpy)


def _variance(name, **rules):
    return Reduction(name, partial(exact_stats.variance, **rules), _magnitude, getattr(np, name))


def _truth(name, exact_truth, *flavours):
    flavours += ("special",)
    return Reduction(name, exact_truth, lambda _: BOOL, getattr(np, name), flavours=flavours)


def _skipping(op):
    flavours = (*(f"{flavour} with gaps" for flavour in op.flavours), op.flavours[0])
    return replace(op, flavours=flavours, skips_nan=True)


def _nan_form(op):
    return replace(_skipping(op), name=f"nan{op.name}", numpy=getattr(np, f"nan{op.name}"))


def _nan_arg(name, pick):
    def numpy(rows, axis):
        # np.nanargmin raises on a slice of NaN, and can give a NaN's index beside an infinity.
        hits = rows == getattr(np, f"nan{pick.__name__}")(rows, axis, keepdims=True)
        return np.where(hits.any(axis), hits.argmax(axis), -1)

    return replace(_nan_form(_arg(name, pick, last=False)), numpy=numpy).using(fill_value=-1)


_SUM = Reduction("sum", exact.total, _widened, np.sum)
_PROD = Reduction("prod", exact.product, _widened, np.prod, flavours=("factors", "ties"))
_MEAN = Reduction("mean", exact.mean, _floating, np.mean)

# These try the loops that all reductions share, so they get more of the random views.
_BASIC = [
    _SUM,
    _PROD,
    _MEAN,
    _extreme("min", min),
    _extreme("max", max),
    _arg("argmin", min, last=False),
    _arg("argmax", max, last=False),
    _arg("argmin", min, last=True),
    _arg("argmax", max, last=True),
    Reduction("sum_squares", exact.sum_squares, lambda t: _real(_widened(t)), _numpy_squares),
    _norm(1, exact.norm1),
    _norm(2, exact.norm2),
    _norm(math.inf, exact.norm_inf),
]
REDUCTIONS = [
    *(replace(op, examples=200) for op in _BASIC),
    _variance("var"),
    _variance("std", root=True),
    Reduction(
        "logsumexp",
        exact_stats.logsumexp,
        _floating,
        np.logaddexp.reduce,
        flavours=("factors", *FLAVOURS),
        real_only=True,
    ),
    _truth("any", exact_stats.any_nonzero, "mostly zero"),
    _truth("all", exact_stats.all_nonzero, "rarely zero"),
    Reduction(
        "count_nonzero",
        exact_stats.count_nonzero,
        _index,
        np.count_nonzero,
        flavours=("ties", "rarely zero", "special"),
    ),
    _skipping(Reduction("nancount", exact_stats.count, _index, _numpy_nancount)),
    _nan_form(_SUM),
    _nan_form(_PROD),
    _nan_form(_MEAN),
    _nan_form(_extreme("min", min)),
    _nan_form(_extreme("max", max)),
    _nan_arg("argmin", min),
    _nan_arg("argmax", max),
    _nan_form(_variance("var", skips_nan=True)),
    _nan_form(_variance("std", root=True, skips_nan=True)),
    Reduction("ptp", exact.peak_to_peak, native, np.ptp, orders=True, subtracts=True),
    _nan_norm(1, exact.norm1),
    _nan_norm(2, exact.norm2),
    _nan_norm(math.inf, exact.norm_inf),
    _SUM.using(exact=True),
    _nan_form(_MEAN).using(exact=True),
]
# A bare name gives the first row of that name.
BY_NAME = {op.name: op for op in reversed(REDUCTIONS)} | {repr(op): op for op in REDUCTIONS}
VARIANCES = [BY_NAME[name] for name in ("var", "std", "nanvar", "nanstd")]
WEIGHTED = [BY_NAME["mean"], BY_NAME["nanmean"], *VARIANCES]

every_reduction = pytest.mark.parametrize("op", REDUCTIONS, ids=repr)
every_reduction_and_type = pytest.mark.parametrize(
    ("op", "dtype"), [(op, dtype) for op in REDUCTIONS for dtype in op.swept_dtypes], ids=str
)
