"""Slices in which every element is a gap or is left out.

The extension would raise for some of them, as for a `min`, so it is given a stand-in such as
`initial`. A tally, which is a further reduction of the mask, then finds where they are.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tenfold import _inputs
from tenfold._integrations.containers.pieces import Read
from tenfold._integrations.unpacking.held import can_be_nan
from tenfold._typing import Array

EXTREMES = frozenset({"min", "max"})
ARG_FORMS = frozenset({"argmin", "argmax"})
VARIANCES = frozenset({"var", "std"})
COUNTS = frozenset({"count", "count_nonzero"})
NO_MEMBER = Read("all", "left out", "nothing")

_TAKE_INITIAL = EXTREMES | {"sum", "prod"}
_OF_NOTHING = {"prod": 1, "all": True, "logsumexp": -np.inf}


class Reduction(NamedTuple):
    op: str
    options: dict[str, Any]  # the keywords that were given
    grouped: bool
    weighted: bool

    @property
    def base(self) -> str:
        return self.op.removeprefix("nan")

    @property
    def remedy(self) -> str:
        if self.base in ARG_FORMS:
            keywords = "fill_value"
        elif self.grouped:
            keywords = "fill_value, floats"
        else:
            keywords = "a floating dtype" if self.base == "mean" else "initial, floats"
        return f"a slice has no element left, so pass {keywords} or a np.ma array"

    def stand_ins(self, dtype: np.dtype[Any]) -> dict[str, Any]:
        """Keywords that make the extension give something for such a slice, and not raise."""
        keyword = "fill_value" if self.grouped or self.base in ARG_FORMS else "initial"
        if keyword in self.options:
            return {}
        if self.base in EXTREMES:
            return {keyword: _never_wins(self.base, dtype)}
        if self.base in ARG_FORMS:
            return {keyword: -1}
        is_whole_mean = self.base in ("mean", "std") and not can_be_nan(dtype)
        return {keyword: 0} if self.grouped and is_whole_mean else {}

    def can_be_missing(self, masks: bool, dtype: np.dtype[Any]) -> bool:
        """Whether such a slice needs more than what the extension gives it."""
        is_filled = "fill_value" in self.options
        if self.base in COUNTS or (self.base in _TAKE_INITIAL and "initial" in self.options):
            return False
        if self.base in ARG_FORMS:
            return not is_filled
        if masks:
            return True
        if self.base in EXTREMES:
            return can_be_nan(dtype) or not (self.grouped and is_filled)
        return self.base == "mean" and not can_be_nan(dtype) and not (self.grouped and is_filled)

    def looks_empty(self, result: Array) -> bool:
        """Whether any of a result is what such a slice gives. Most are spared a second read."""
        if self.grouped and "fill_value" in self.options:
            return True
        if self.base in VARIANCES or self.base == "mean":
            return not can_be_nan(result.dtype) or not np.isfinite(result).all()
        stand_in = self.stand_ins(result.dtype).values()
        nothing = np.array(next(iter(stand_in), _OF_NOTHING.get(self.base, 0))).astype(result.dtype)
        return bool(((result == nothing) | (result != result)).any())

    def like_nothing(self, result: Array) -> Array:
        """Where a result that had no stand-ins is what such a slice gives."""
        chooses = self.base in EXTREMES | ARG_FORMS
        if not (chooses or self.base in VARIANCES or self.base == "mean"):
            return np.asarray(result == np.array(_OF_NOTHING.get(self.base, 0), result.dtype))
        if can_be_nan(result.dtype):
            found = ~np.isfinite(result) if self.base in VARIANCES else np.isnan(result)
        else:  # The extension refuses to choose among no elements.
            found = (result == 0) & (not chooses)
        if "fill_value" in self.options and (chooses or not can_be_nan(result.dtype)):
            found |= result == np.array(self.options["fill_value"]).astype(result.dtype)
        return np.asarray(found)

    def tallies(self) -> list[Read]:
        leaves_out: Any = "gaps" if self.op == self.base else "gaps and nan"
        if self.weighted and (self.base in VARIANCES or self.base == "mean"):
            tally = Read("mean", "ones", leaves_out)
        elif self.ddof() > 0:
            tally = Read("count_nonzero", "ones", leaves_out)
        else:
            tally = Read("all", "left out", leaves_out)
        return [tally, NO_MEMBER] if self.grouped and "fill_value" in self.options else [tally]

    def too_few(self, ask: Callable[[Read], Array], further: int = 0) -> Array:
        """No element, or as in np.ma no more than `ddof` for a variance.

        `further` counts the elements of each slice that the tallies have not seen.
        """
        tally = self.tallies()[0]
        found = ask(tally)
        if tally.op == "count_nonzero":
            return np.asarray(found + further <= self.ddof())
        if further:
            return np.zeros(found.shape, bool)
        return np.asarray(np.isnan(found)) if tally.op == "mean" else found

    def none_left(self, ask: Callable[[Read], Array], further: int = 0) -> Array:
        """The slices with too few, but for a group that has no member and is filled."""
        found = self.too_few(ask, further)
        return found & ~ask(NO_MEMBER) if NO_MEMBER in self.tallies() else found

    def ddof(self) -> float:
        if self.base not in VARIANCES:
            return 0
        ddof = self.options.get("correction", self.options.get("ddof", 0))
        return _inputs.as_number(self.op, "ddof", ddof).real


def _never_wins(extreme: str, dtype: np.dtype[Any]) -> float:
    if dtype.kind in "iu":
        return np.iinfo(dtype).max if extreme == "min" else np.iinfo(dtype).min
    if dtype.kind == "b":
        return extreme == "min"
    return np.inf if extreme == "min" else -np.inf
