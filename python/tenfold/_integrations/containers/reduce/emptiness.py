"""Slices in which every element is a gap or is left out.

The extension would raise for some of them, as for a `min`, so it is given a stand-in such as
`initial`. A tally, which is a further reduction of the mask, then finds where they are.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tenfold import _inputs
from tenfold._integrations.containers.pieces import Read
from tenfold._integrations.unpacking.held import can_be_nan
from tenfold._reduce.operations import (
    ARG_FORMS,
    COUNTS,
    DIFFERENCES,
    EXTREMES,
    MEANS,
    OF_INPUT_TYPE,
    PLAIN_FORM,
    REDUCE,
    SKIP_NAN,
    VARIANCES,
    names_with,
    never_wins,
)
from tenfold._typing import Array

NO_MEMBER = Read("all", "left out", "nothing")

_TAKE_INITIAL = names_with("kInitial")
_TAKE_WEIGHTS = names_with("kWeights")
# For such a slice these give NaN, or else 0 if their result is an integer.
_NAN_OF_NOTHING = MEANS | VARIANCES | DIFFERENCES
# A total of nothing but NaN is its identity, as in NumPy, so only gaps can empty its slice.
EMPTIED_BY_NAN = {op for op in SKIP_NAN if PLAIN_FORM[op] in _NAN_OF_NOTHING | EXTREMES | ARG_FORMS}


class Reduction(NamedTuple):
    op: str
    options: dict[str, Any]  # the keywords that were given
    grouped: bool
    weighted: bool

    @property
    def base(self) -> str:
        return PLAIN_FORM[self.op]

    @property
    def remedy(self) -> str:
        if self.base in ARG_FORMS:
            keywords = "fill_value"
        elif self.base in DIFFERENCES and (not self.grouped or "fill_value" in self.options):
            keywords = "floats"
        elif self.grouped:
            keywords = "fill_value, floats"
        else:
            keywords = "a floating dtype" if self.base in MEANS else "initial, floats"
        return f"a slice has no element left, so pass {keywords} or a np.ma array"

    def stand_ins(self, dtype: np.dtype[Any]) -> dict[str, Any]:
        """Keywords that make the extension give something for such a slice, and not raise."""
        keyword = "fill_value" if self.grouped or self.base in ARG_FORMS else "initial"
        if keyword in self.options:
            return {}
        if self.base in EXTREMES:
            return {keyword: never_wins(self.base, dtype)}
        if self.base in ARG_FORMS:
            return {keyword: -1}
        is_whole = self.base in _NAN_OF_NOTHING and not can_be_nan(dtype)
        return {keyword: 0} if self.grouped and is_whole else {}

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
        if self.base in DIFFERENCES:
            return not can_be_nan(dtype)
        return self.base in MEANS and not can_be_nan(dtype) and not (self.grouped and is_filled)

    def looks_empty(self, result: Array) -> bool:
        """Whether any of a result is what such a slice gives. Most are spared a second read."""
        if self.grouped and "fill_value" in self.options:
            return True
        if self.base in _NAN_OF_NOTHING:
            return not can_be_nan(result.dtype) or not np.isfinite(result).all()
        (stand_in,) = self.stand_ins(result.dtype).values() or [_identity_of(self.base)]
        nothing = np.array(stand_in).astype(result.dtype)
        return bool(((result == nothing) | (result != result)).any())

    def like_nothing(self, result: Array) -> Array:
        """Where a result that had no stand-ins may be what such a slice gives."""
        if self.base in _NAN_OF_NOTHING:
            is_telling = can_be_nan(result.dtype) and self.ddof() >= 0
            found = ~np.isfinite(result) if is_telling else np.ones(result.shape, bool)
        elif self.base in EXTREMES | ARG_FORMS:  # The extension gives NaN, or refuses.
            found = result != result
        else:
            found = result == np.array(_identity_of(self.base), result.dtype)
        if "fill_value" in self.options:
            fill_value = _inputs.as_number(self.op, "fill_value", self.options["fill_value"])
            with np.errstate(all="ignore"):
                found |= result == np.array(fill_value).astype(result.dtype)
        return np.asarray(found)

    def gives_nan_until_fed(self, dtype: np.dtype[Any]) -> bool:
        """Whether such a slice, and no other, is NaN and turns into a number with one element more.

        `dtype` is that of the elements.
        """
        if self.weighted or self.ddof() != 0 or not can_be_nan(np.dtype(self.options.get("dtype"))):
            return False
        if self.base in EXTREMES:
            return self.op in SKIP_NAN and can_be_nan(dtype) and "fill_value" not in self.options
        return self.base in MEANS | VARIANCES

    def tallies(self) -> list[Read]:
        leaves_out: Any = "gaps and nan" if self.op in EMPTIED_BY_NAN else "gaps"
        if self.weighted and self.base in _TAKE_WEIGHTS:
            tally = Read("mean", "ones", leaves_out)
        elif self.op in EMPTIED_BY_NAN:
            tally = Read("nancount", "values", leaves_out)
        elif self.ddof() > 0:
            tally = Read("count_nonzero", "ones", leaves_out)
        else:
            tally = Read("all", "left out", leaves_out)
        return [tally, NO_MEMBER] if self.grouped and "fill_value" in self.options else [tally]

    def too_few(self, tally: Array, unseen: Array | int = 0) -> Array:
        """No element, or as in np.ma no more than `ddof` for a variance.

        `unseen` counts the elements of each slice that are left, but are not in the tally.
        """
        op = self.tallies()[0].op
        if op in ("all", "mean"):
            return np.asarray((tally if op == "all" else np.isnan(tally)) & (unseen == 0))
        return np.asarray(tally <= max(self.ddof(), 0) - unseen)

    def none_left(self, ask: Callable[[Read], Array]) -> Array:
        """The slices with too few, but for a group that has no member and is filled."""
        found = self.too_few(ask(self.tallies()[0]))
        return found & ~ask(NO_MEMBER) if NO_MEMBER in self.tallies() else found

    def ddof(self) -> float:
        if self.base not in VARIANCES:
            return 0
        ddof = self.options.get("correction", self.options.get("ddof", 0))
        return _inputs.as_number(self.op, "ddof", ddof).real


@cache
def _identity_of(op: str) -> Any:
    """What a reduction gives for no elements, or 0 if it refuses them."""
    if op in OF_INPUT_TYPE | ARG_FORMS:
        return 0
    return REDUCE[op](np.empty(0), None, None, None, False, True, False, 1).item()
