"""The functions that flox calls, always along the last axis."""

import threading
from typing import Any

import numpy as np

from tenfold._integrations.errors import misdeclared
from tenfold._integrations.flox.dates import Calendar, Dates, read_dates
from tenfold._integrations.flox.partials import OWN_PARTIALS, Ends, Partial, Product
from tenfold._integrations.flox.records import Record
from tenfold._integrations.flox.reducers import Across, Groups
from tenfold._reduce.groups import group_reduce
from tenfold._reduce.operations import Operation
from tenfold._typing import Array

_OBJECTS = (
    "the values have the type object, which flox makes of nullable frames, of bools with gaps and "
    "of dates with a time zone; pass floats and use a nan form, or pass a np.ma array or "
    "datetime64, or call group_reduce, which takes those containers as they are"
)


class Steps:
    def __init__(self, op: Operation, keywords: dict[str, Any], aggregation: Any) -> None:
        # flox copies the two together for each call, and then sets the type and `min_count`.
        self._aggregation = aggregation
        self._op, self._keywords = op, keywords
        # From integers, 0 and 1 stay integers, which promote no result.
        sample = [0.0] if op.keeps_type else [0]
        self.of_nothing = (
            0 if op.gives == "index" else group_reduce(sample, [-1], op.name, 1).item()
        )

    def reduce(
        self, labels: Array, a: Array, *, size: int, dtype: Any, fill_value: Any, **rest: Any
    ) -> Any:
        """Whole groups: in memory, or blockwise."""
        _refuse_finalize_kwargs(rest)
        a, calendar = self._read(a)
        keywords = {**self._keywords, "threads": self._threads_anywhere()}
        if self._op.gives == "index":
            result = group_reduce(a, labels, self._op.name, size, -1, fill_value=-1, **keywords)
            result = np.ma.filled(result, -1)
            if self._aggregation.min_count > 0:
                return np.maximum(result, 0)
            indices = result.view(_Indices)
            indices.op = self._op.name
            return indices
        if self._op.keeps_type and a.dtype.kind in "iu" and not np.ma.isMaskedArray(a):
            self._require_masking(np.bincount(np.ma.compressed(labels), minlength=size) == 0)
            keywords["fill_value"] = 0
        elif self._op.gives == "mean" and a.dtype.kind in "iu" and dtype.kind in "iu":
            keywords |= {"dtype": dtype, "fill_value": 0}
        elif dtype.kind in "fc" and self._op.takes("dtype"):
            is_real = self._op.gives not in ("total", "mean")
            keywords["dtype"] = np.finfo(dtype).dtype if is_real else dtype
        result = self._of_groups(a, labels, size, keywords)
        if np.ma.isMaskedArray(result):
            return self._masked(result.data, np.ma.getmaskarray(result))
        return calendar.restored(result) if calendar and self._gives_dates() else result

    def count(self, labels: Array, a: Array, *, size: int, **_: Any) -> Any:
        """What flox holds against `min_count`."""
        return Groups(labels, size, self._threads_anywhere())("nancount", read_dates(a)[0])

    def summarize(self, labels: Array, a: Array, *, size: int, **_: Any) -> Array:
        """A record for each group of a chunk."""
        a, calendar = self._read(a)
        if np.ma.isMaskedArray(labels):  # flox passes on labels that need no numbering as they are
            a, labels = a[..., ~np.ma.getmaskarray(labels)], np.ma.compressed(labels)
        grouped, is_masked = Groups(labels, size, self._threads()), np.ma.isMaskedArray(a)
        # Without a mask, a sum or a product of nothing but NaN needs no telling apart.
        if self._op.name != self._op.base and (is_masked or self._op.gives != "total"):
            count = grouped("nancount", a)
        elif is_masked:
            count = grouped("count_nonzero", ~np.ma.getmaskarray(a))
        else:
            count = np.bincount(labels, minlength=size)
        with np.errstate(all="ignore"):
            record = self._partial().summarize(grouped, a, count)
        kept = np.array(calendar) if calendar and self._gives_dates() else False
        return record._replace(calendar=kept, is_masked=is_masked).packed()

    def merge(self, records: Array, *_: Any, axis: Any = None, **__: Any) -> Array:
        """One record from those along `axis`, which stays."""
        if axis is None:
            raise ValueError("flox_aggregation: Dask labels need expected_groups")
        parts, over = Record.unpacked(records), Across(axis, self._threads())
        count = over("sum", parts.count)
        if parts.count.dtype == bool:
            return Record(np.zeros(count.shape, bool)).packed()
        with np.errstate(all="ignore"):
            total = self._partial().merge(over, parts)
        calendar = (
            np.array(next(filter(None, parts.calendar.flat))) if self._gives_dates() else False
        )
        is_masked = parts.is_masked.any()
        return total._replace(count=count, calendar=calendar, is_masked=is_masked).packed()

    def finish(self, records: Array, **keywords: Any) -> Any:
        _refuse_finalize_kwargs(keywords)
        total = Record.unpacked(records)
        with np.errstate(all="ignore"):
            values = self._partial().finish(total)
        is_empty = total.count == 0
        if total.is_masked.any():
            if self._op.gives == "variance":
                is_empty |= total.count <= float(self._keywords.get("ddof", 0))
            return self._masked(values, is_empty & (self._op.gives != "count"))
        if self._op.keeps_type and self._final().kind in "iu":
            self._require_masking(is_empty)
            return values
        if self._gives_dates() or (self._op.gives == "mean" and values.dtype.kind in "iu"):
            return values
        return np.where(is_empty, self.of_nothing, values)

    def date_of_nothing(self, dtype: np.dtype[Any]) -> Any:
        return np.array(0 if self._op.base == "sum" else "NaT", dtype)[()]

    def _of_groups(self, a: Array, labels: Array, size: int, keywords: dict[str, Any]) -> Any:
        return group_reduce(a, labels, self._op.name, size, -1, **keywords)

    def _read(self, a: Array) -> tuple[Array, Calendar | None]:
        """Refuses the types that `group_reduce` does, as partial results may call other things."""
        a, calendar = read_dates(a)
        if a.dtype.kind == "O":
            raise TypeError(f"flox_aggregation: {_OBJECTS}")
        # cftime's dates have come as durations, which have more reductions.
        sample = np.empty(0, "M8[us]") if calendar and calendar.epoch else a[..., :0]
        dtype = group_reduce(sample, np.empty(0, int), self._op.name, 0, -1).dtype
        if (dtype.kind in "mM") != self._gives_dates():
            raise TypeError(
                f"flox_aggregation: {self._op.name} gives {dtype} here, and not {self._final()}; "
                "convert its result afterwards"
            )
        if self._aggregation.dtype["user"] is None and not _holds(self._final(), dtype):
            raise misdeclared("flox_aggregation", dtype, self._final())
        return a, Calendar(dtype) if calendar and self._op.gives == "difference" else calendar

    def _masked(self, values: Array, mask: Array) -> Any:
        """flox drops the mask as it fills groups in, so beneath it lies the result of nothing."""
        values = values.copy()
        if values.dtype.kind in "mM":
            values[mask] = self.date_of_nothing(values.dtype)
        elif values.dtype.kind in "fc" or not np.isnan(self.of_nothing):
            values[mask] = self.of_nothing
        return np.ma.array(values, mask=mask)

    def _final(self) -> np.dtype[Any]:
        dtype: np.dtype[Any] = self._aggregation.dtype["final"]
        return dtype

    def _gives_dates(self) -> bool:
        return self._final().kind in "mMO"

    def _partial(self) -> Partial:
        kind = OWN_PARTIALS.get(self._op.base, Partial)
        if self._gives_dates() and kind is not Ends:
            kind = Dates
        elif self._op.base == "prod" and self._final().kind not in "biu":
            kind = Product
        return kind(self._op, self._keywords, self._final())

    def _threads(self) -> Any:
        return self._keywords.get("threads", 1)

    def _threads_anywhere(self) -> Any:
        """flox does not say whether a call is a Dask task."""
        is_main = threading.current_thread() is threading.main_thread()
        return self._keywords.get("threads") if is_main else self._threads()

    def _require_masking(self, has_no_result: Array) -> None:
        if self._aggregation.min_count == 0 and has_no_result.any():
            raise _nothing_to_choose(self._op.name)


class _Indices(np.ndarray[Any, Any]):
    """Indices that refuse a -1 as flox unravels them.

    Only then has it dropped the group of missing labels, which needs no index.
    """

    def __array_finalize__(self, source: Any) -> None:
        self.op: str = getattr(source, "op", "")

    def __array_function__(self, function: Any, types: Any, args: Any, keywords: Any) -> Any:
        if (np.asarray(self) < 0).any():
            raise _nothing_to_choose(self.op)
        return super().__array_function__(function, types, args, keywords)


def _nothing_to_choose(op: str) -> ValueError:
    return ValueError(
        f"flox_aggregation: a group has no element for {op} to choose; "
        "give flox a fill_value and min_count=1"
    )


def _holds(final: np.dtype[Any], result: np.dtype[Any]) -> bool:
    """flox casts results to `final`, which may round them but must not truncate or wrap them."""
    if final.kind in "iumM":
        return np.can_cast(result, final)
    return result.kind != "c" or final.kind == "c"


def _refuse_finalize_kwargs(keywords: dict[str, Any]) -> None:
    if keywords:
        raise TypeError(f"flox_aggregation: give {', '.join(keywords)} to it, and not to flox")
