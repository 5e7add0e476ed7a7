"""Which quantiles a call asks for, whether by its function or by name in `stats` or a group."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from tenfold import _core
from tenfold._typing import Result

QUANTILES = ("median", "nanmedian", "quantile", "nanquantile", "percentile", "nanpercentile")
_NAMES = frozenset(QUANTILES)
_DEFAULTS = {"ddof": 0, "exact": False, "last": False, "ord": 2}


class Quantiles(NamedTuple):
    function: str  # that the user called
    q: Any
    method: Any
    skips_nan: bool
    percent: bool

    @classmethod
    def named(cls, function: str, statistic: str, q: Any, method: Any) -> Quantiles:
        if statistic.endswith("median"):
            refuse_levels(function, q, method)
            q = 0.5
        elif q is None:
            raise TypeError(f"{function}: a {statistic.removeprefix('nan')} needs its levels, as q")
        return cls(function, q, method, statistic.startswith("nan"), "percent" in statistic)

    @classmethod
    def asked_by(cls, function: str, arguments: dict[str, Any]) -> Quantiles:
        """`arguments` are those that were given."""
        refuse_options(function, **{key: arguments.get(key) for key in ("dtype", *_DEFAULTS)})
        statistic, method = arguments.get("op", function), arguments.get("method", "linear")
        refuse_weighted_median(function, statistic, arguments.get("weights"))
        return cls.named(function, statistic, arguments.get("q"), method)

    def of(
        self,
        a: Any,
        axis: Any,
        out: Any = None,
        keepdims: Any = False,
        where: Any = True,
        weights: Any = None,
        threads: Any = None,
        **more: Any,
    ) -> Result:
        """Of plain arrays. `more` may have dates, fill_value, labels and num_groups."""
        # NumPy's quantiles take a list of axes, as its reductions do not.
        axis = tuple(axis) if type(axis) is list else axis
        given = axis, out, keepdims, where, weights, threads
        return _core.quantile(self.function, a, *self[1:], *given, **more)


def asks_for_quantiles(function: str, op: object) -> bool:
    return function in _NAMES or (function == "group_reduce" and lists_quantiles(op))


def lists_quantiles(names: object) -> bool:
    if isinstance(names, str):
        return names in _NAMES
    if not isinstance(names, (list, tuple, Collection)):  # The last test alone would be slow.
        return False
    try:
        return not _NAMES.isdisjoint(names)
    except TypeError:  # which is put in better words where the names are read
        return False


def refuse_levels(function: str, q: object, method: object) -> None:
    if q is not None or not (isinstance(method, str) and method == "linear"):
        keyword = "method" if q is None else "q"
        raise ValueError(f"{function}: the option '{keyword}' applies only to quantiles")


def refuse_weighted_median(function: str, statistic: str, weights: object) -> None:
    if weights is not None and statistic.endswith("median"):
        raise ValueError(
            f"{function}: a median takes no weights; ask for a quantile, with q=0.5 and "
            "method='inverted_cdf'"
        )


def refuse_options(function: str, **options: object) -> None:
    """Those that only the reductions take."""
    for key, value in options.items():
        if value is not None and (key not in _DEFAULTS or value != _DEFAULTS[key]):
            raise ValueError(f"{function}: the option '{key}' does not apply to quantiles")
