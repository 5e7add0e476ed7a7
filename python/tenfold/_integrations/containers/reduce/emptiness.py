"""Slices in which every element is a gap or is left out.

The extension would raise for some of them, as for a `min`, so it is given a stand-in such as
`initial`. A tally, which is a further reduction of the mask, then finds where they are.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from tenfold import _inputs
from tenfold._integrations.containers.operands import is_given
from tenfold._integrations.containers.pieces import ALL_LEFT_OUT, LeftOut, Read
from tenfold._integrations.unpacking.held import can_be_nan
from tenfold._reduce.operations import OPERATIONS, OPTIONS, REDUCE, Operation
from tenfold._typing import Array

Outcome = tuple[Any, Array | None]  # a result, and which of it is missing

NO_MEMBER = Read("all", "left out", "nothing")
# For such a slice these give NaN, or else 0 if their result is an integer.
_NAN_OF_NOTHING = ("mean", "variance", "difference")
# A total of nothing but NaN is its identity, as in NumPy, so only gaps can empty its slice.
EMPTIED_BY_NAN = {
    name
    for name, op in OPERATIONS.items()
    if op.skips_nan and op.gives in (*_NAN_OF_NOTHING, "extreme", "index")
}


class Reduction(NamedTuple):
    op: Operation
    options: dict[str, Any]  # the keywords that were given
    grouped: bool
    weighted: bool

    @property
    def fills_groups(self) -> bool:
        """Whether a group with no member gives `fill_value`, and so is not missing."""
        return self.grouped and "fill_value" in self.options

    @property
    def ddof(self) -> float:
        if self.op.gives != "variance":
            return 0
        ddof = self.options.get("correction", self.options.get("ddof", 0))
        return _inputs.as_number(self.op.name, "ddof", ddof).real

    @property
    def remedy(self) -> str:
        if self.op.gives == "index":
            keywords = "fill_value"
        elif self.op.gives == "difference" and (not self.grouped or self.fills_groups):
            keywords = "floats"
        elif self.grouped:
            keywords = "fill_value, floats"
        else:
            keywords = "a floating dtype" if self.op.gives == "mean" else "initial, floats"
        return f"a slice has no element left, so pass {keywords} or a np.ma array"

    def result_type(self, elements: np.dtype[Any], out: Any = None) -> np.dtype[Any]:
        """Exact for an extreme. For the others it tells only whether NaN can be shown."""
        own = self.options.get("dtype", elements if self.op.keeps_type else float)
        return np.dtype(out.dtype if isinstance(out, np.ndarray) else own)

    def stand_ins(self, dtype: np.dtype[Any]) -> dict[str, Any]:
        """Keywords that make the extension give something for such a slice, and not raise."""
        gives = self.op.gives
        keyword = "fill_value" if self.grouped or gives == "index" else "initial"
        if keyword in self.options:
            return {}
        if gives in ("extreme", "index"):
            return {keyword: -1 if gives == "index" else self.op.never_wins(dtype)}
        is_whole = self.grouped and gives in _NAN_OF_NOTHING and not can_be_nan(dtype)
        return {keyword: 0} if is_whole else {}

    def can_be_missing(self, masks: bool, dtype: np.dtype[Any]) -> bool:
        """Whether such a slice needs more than what the extension gives it."""
        gives = self.op.gives
        if gives == "count" or ("initial" in self.options and self.op.takes("initial")):
            return False
        if gives == "index":
            return "fill_value" not in self.options
        if masks or can_be_nan(dtype):
            return masks or gives == "extreme"
        return gives == "difference" or (gives in ("extreme", "mean") and not self.fills_groups)

    def like_nothing(self, result: Array) -> Array:
        """Where a result may be what such a slice gives. Most are so spared a tally."""
        if self.op.gives in _NAN_OF_NOTHING:
            is_telling = can_be_nan(result.dtype) and self.ddof >= 0
            found = ~np.isfinite(result) if is_telling else np.ones(result.shape, bool)
        elif self.op.gives in ("extreme", "index"):  # Without a stand-in these give NaN, or refuse.
            found = result != result
        else:
            nothing = np.array(_identity_of(self.op.base), result.dtype)
            found = result == nothing if nothing == nothing else result != result
        for stand_in in self.stand_ins(result.dtype).values():
            found |= result == np.array(stand_in, result.dtype)
        if "fill_value" in self.options:
            fill_value = _inputs.as_number(self.op.name, "fill_value", self.options["fill_value"])
            with np.errstate(all="ignore"):
                found |= (result == np.array(fill_value).astype(result.dtype)) | (result != result)
        return np.asarray(found)

    def gives_nan_until_fed(self, dtype: np.dtype[Any]) -> bool:
        """Whether such a slice, and no other, is NaN and turns into a number with one element more.

        `dtype` is that of the elements.
        """
        if self.weighted or self.ddof != 0 or not can_be_nan(self.result_type(dtype)):
            return False
        if self.op.gives == "extreme":
            return self.op.skips_nan and can_be_nan(dtype) and "fill_value" not in self.options
        return self.op.gives in ("mean", "variance")

    def tally(self) -> Read:
        by_nan = self.op.name in EMPTIED_BY_NAN
        leaves_out: LeftOut = "gaps and nan" if by_nan else "gaps"
        if self.weighted and "kWeights" in self.op.words:
            return Read("mean", "ones", leaves_out)
        if by_nan:
            return Read("nancount", "values", leaves_out)
        return Read("count_nonzero", "ones") if self.ddof > 0 else ALL_LEFT_OUT

    def too_few(self, tally: Array, unseen: Array | int = 0) -> Array:
        """No element, or as in np.ma no more than `ddof` for a variance.

        `unseen` counts the elements of each slice that are left, but are not in the tally.
        """
        op = self.tally().op
        if op in ("all", "mean"):
            return np.asarray((tally if op == "all" else np.isnan(tally)) & (unseen == 0))
        return np.asarray(tally <= max(self.ddof, 0) - unseen)

    def none_left(self, ask: Callable[[Read], Array]) -> Array:
        """The slices with too few, but for a group that has no member and is filled."""
        found = self.too_few(ask(self.tally()))
        return found & ~ask(NO_MEMBER) if self.fills_groups else found


def reductions_of(
    names: Iterable[str], given: dict[str, Any], grouped: bool, weighted: bool
) -> list[Reduction]:
    """`given` has their options, among any other arguments."""
    options = {key: value for key, value in given.items() if key in OPTIONS and is_given(value)}
    return [Reduction(OPERATIONS[name], options, grouped, weighted) for name in names]


@cache
def _identity_of(op: str) -> Any:
    """What a reduction gives for no elements."""
    return REDUCE[op](np.empty(0), None, None, None, False, True, False, 1).item()
