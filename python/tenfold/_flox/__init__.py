"""`group_reduce` as a flox aggregation.

flox calls it on the last axis, with labels from 0 to `size - 1`. On Dask it keeps a record for
each group of each chunk: flox merges separate partial results separately, which a variance forbids.
"""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from tenfold._reductions.groups import group_reduce
from tenfold._reductions.stats import stats

if TYPE_CHECKING:
    from tenfold._typing import Array

_KEYWORDS = ("ddof", "exact", "last", "ord", "threads")
_FIELDS = ("count", "value", "rest", "variance")
_COUNTS = ("count_nonzero", "nancount")
_EXTREMES = ("min", "max")
_SPREADS = ("var", "std")


def flox_aggregation(op: str, **keywords: Any) -> Any:
    """Return a `flox.Aggregation` that does `group_reduce`'s `op`, to pass as flox's `func`.

    The keywords are `ddof`, `exact`, `last`, `ord` and `threads`; `dtype`, `fill_value` and
    `min_count` go to flox. On Dask, the arg forms need one chunk along the grouped axes, and
    `exact` needs ``method="blockwise"``.

    >>> import flox
    >>> spread = tenfold.flox_aggregation("std", ddof=1)
    >>> flox.groupby_reduce([1, 5, 2, 3], ["a", "b", "a", "a"], func=spread)[0]
    array([ 1., nan])
    """
    for key in keywords:
        if key not in _KEYWORDS:
            raise TypeError(f"flox_aggregation: takes {', '.join(_KEYWORDS)}, but not {key}")
    of_integers, of_floats = (
        group_reduce(np.ones(1, dtype), [0], op, **keywords).dtype for dtype in ("i1", "f4")
    )
    final_dtype: Any = np.floating if of_integers.kind == "f" else None
    if of_floats.kind != "f":
        final_dtype = of_floats
    import flox

    steps = _Steps(op, keywords)
    merges = not steps.is_index and not keywords.get("exact")
    steps.aggregation = flox.Aggregation(
        f"tenfold-{op}",
        numpy=steps.reduce,
        chunk=steps.summarize if merges else None,
        combine=steps.merge if merges else None,
        finalize=steps.finish,
        fill_value=(_NoMembers(),),
        final_fill_value=flox.xrdtypes.NA if np.isnan(steps.of_nothing) else steps.of_nothing,
        dtypes=np.float64,  # unused, as records choose their own types
        final_dtype=final_dtype,
        reduction_type="argreduce" if steps.is_index else "reduce",
        preserves_dtype=steps.plain_op in _EXTREMES,
    )
    return steps.aggregation


class _NoMembers:
    """The record of an absent group. Its bools promote to the types of any other record."""

    def __array__(self, dtype: Any = None, copy: object = None) -> Array:
        return np.zeros((), dtype or [(field, bool) for field in _FIELDS])


class _Steps:
    """The functions that flox calls."""

    # flox copies the two together for each call, and then sets the type and `min_count`.
    aggregation: Any

    def __init__(self, op: str, keywords: dict[str, Any]) -> None:
        self.op, self.keywords = op, keywords
        self.plain_op = op if op in _COUNTS else op.removeprefix("nan")
        self.is_index = "arg" in op
        # From integers, 0 and 1 stay integers, which promote no result.
        sample = [0.0] if self.plain_op in _EXTREMES else [0]
        self.of_nothing = 0 if self.is_index else group_reduce(sample, [-1], op, 1)[0].item()

    def reduce(
        self, labels: Array, a: Array, *, size: int, dtype: Any, fill_value: Any, **rest: Any
    ) -> Any:
        """Whole groups: in memory, or blockwise."""
        _refuse_finalize_kwargs(rest)
        keywords = dict(self.keywords)
        if threading.current_thread() is not threading.main_thread():
            keywords.setdefault("threads", 1)  # flox does not say whether this is a Dask task
        if self.is_index:
            result = group_reduce(a, labels, self.op, size, -1, fill_value=-1, **keywords)
            # The last group may be where flox puts missing labels. It drops that one, and refuses a
            # negative index in any other.
            self._require_masking(result[..., :-1] < 0)
            return np.maximum(result, 0) if self.aggregation.min_count > 0 else result
        if self.plain_op in _EXTREMES and a.dtype.kind in "iu":
            self._require_masking(np.bincount(labels, minlength=size) == 0)
            keywords["fill_value"] = 0
        elif dtype.kind in "fc" and self._has_wide_partials():
            is_real = self.plain_op not in ("sum", "prod", "mean")
            keywords["dtype"] = np.finfo(dtype).dtype if is_real else dtype
        return group_reduce(a, labels, self.op, size, -1, **keywords)

    def summarize(self, labels: Array, a: Array, *, size: int, **_: Any) -> Array:
        """A record for each group of a chunk."""

        def grouped(op: str, values: Array = a, **keywords: Any) -> Any:
            return group_reduce(values, labels, op, size, -1, threads=self._threads(), **keywords)

        final, prefix = self.aggregation.dtype["final"], self.op.removesuffix(self.plain_op)
        wide = np.complex128 if a.dtype.kind == "c" else np.float64
        counts_numbers = prefix and self.plain_op not in ("sum", "prod")
        count = grouped("nancount") if counts_numbers else np.bincount(labels, minlength=size)
        if self.plain_op in _SPREADS:
            pivot, rest = grouped(prefix + "mean", dtype=wide), False
            if final.itemsize > 4:  # then the rounding of the mean would show
                with np.errstate(all="ignore"):
                    rest = grouped(prefix + "mean", a - pivot[..., labels])
            return _records(count, pivot, rest, grouped(prefix + "var", dtype=np.float64))
        if self.plain_op == "mean":
            wrapped = grouped("sum").view(np.int64) if a.dtype.kind in "iu" else False
            return _records(count, grouped(prefix + "sum", dtype=wide), wrapped)
        if not self._has_wide_partials():
            return _records(count, grouped(self.op, fill_value=0))
        if self.op in ("norm", "logsumexp"):
            return _records(count, grouped(self.op, dtype=np.float64, **self._order()))
        if a.dtype.kind in "iu" and final.kind not in "fc":
            return _records(count, grouped(self.op))
        return _records(count, grouped(self.op, dtype=float if self.op == "sum_squares" else wide))

    def merge(self, records: Array, *_: Any, axis: Any = None, **__: Any) -> Array:
        """One record from those along `axis`, which stays."""
        if axis is None:
            raise ValueError("flox_aggregation: Dask labels need expected_groups")
        count, value, rest, variance = (np.ascontiguousarray(records[key]) for key in _FIELDS)

        def over(op: str, values: Array, **keywords: Any) -> Any:
            return stats(values, [op], axis, keepdims=True, threads=self._threads(), **keywords)[op]

        total, present = over("sum", count), count > 0
        if count.dtype == bool:
            return _records(np.zeros(total.shape, bool), False)
        if self.plain_op in _SPREADS:
            pivot = over("mean", value, weights=count)
            with np.errstate(all="ignore"):
                means = (value - pivot) + rest
                both = over("mean", variance, weights=count) + over("var", means, weights=count)
            return _records(total, pivot, over("mean", means, weights=count), both)
        if self.plain_op in _EXTREMES:
            ends = (-np.inf, np.inf) if value.dtype.kind not in "iu" else _limits(value.dtype)
            start = ends[self.plain_op == "min"]
            return _records(total, over(self.plain_op, value, where=present, initial=start))
        op = "sum" if self.plain_op in ("mean", "sum_squares", *_COUNTS) else self.plain_op
        wrapped = False if rest.dtype == bool else over("sum", rest)
        return _records(total, over(op, value, where=present, **self._order()), wrapped)

    def finish(self, records: Array, **keywords: Any) -> Any:
        _refuse_finalize_kwargs(keywords)
        count, value, rest, variance = (records[key] for key in _FIELDS)
        if self.plain_op in _EXTREMES and self.aggregation.dtype["final"].kind in "iu":
            self._require_masking(count == 0)
            return value.copy()
        with np.errstate(all="ignore"):
            if self.plain_op in _SPREADS:
                divisor = np.maximum(count - float(self.keywords.get("ddof", 0)), 0)
                value = variance * (count / divisor)
                if self.op != self.plain_op:
                    value[divisor == 0] = np.nan
                value = np.sqrt(value) if self.plain_op == "std" else value
            elif self.plain_op == "mean":
                if rest.dtype != bool:  # the integer sum wrapped; the floating one says how often
                    value = np.rint((value - rest) / 2.0**64) * 2.0**64 + rest
                value = value / count
        return np.where(count > 0, value, self.of_nothing)

    def _has_wide_partials(self) -> bool:
        return self.plain_op not in (*_EXTREMES, *_COUNTS, "any", "all")

    def _order(self) -> dict[str, Any]:
        return {"ord": self.keywords.get("ord", 2)} if self.op == "norm" else {}

    def _threads(self) -> Any:
        return self.keywords.get("threads", 1)

    def _require_masking(self, has_no_result: Array) -> None:
        if self.aggregation.min_count == 0 and has_no_result.any():
            raise ValueError(
                f"flox_aggregation: a group has no element for {self.op} to choose; "
                "give flox a fill_value and min_count=1"
            )


def _refuse_finalize_kwargs(keywords: dict[str, Any]) -> None:
    if keywords:
        raise TypeError(f"flox_aggregation: give {', '.join(keywords)} to it, and not to flox")


def _limits(dtype: np.dtype[Any]) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def _records(count: Any, value: Any, rest: Any = False, variance: Any = False) -> Array:
    """`rest` holds what rounding took from `value`: a mean's remainder, or a sum modulo 2^64."""
    columns = dict(zip(_FIELDS, np.broadcast_arrays(count, value, rest, variance), strict=True))
    records = np.empty(columns["count"].shape, [(key, c.dtype) for key, c in columns.items()])
    for key, column in columns.items():
        records[key] = column
    return records
