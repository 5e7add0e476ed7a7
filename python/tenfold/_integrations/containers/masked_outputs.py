"""Sees to it that the new mask of an `out` or `target` reaches the arrays that share its values.

np.ma shares masks in two ways. A view, such as a row, shares values and mask with its whole, which
must see both change. An array that was made with another's mask shares that alone, and must leave
it as it is. np.ma does not record which it is, so that is told from what the arrays are based on.
"""

import sys
from typing import Any

import numpy as np

from tenfold._integrations.kinds import is_masked_array
from tenfold._integrations.unpacking.refusals import refuse_overriding
from tenfold._typing import Array


class MasklessView(np.ma.MaskedArray[Any, Any]):
    """Stands for a view of an array that has no mask, and that one given to it would not reach."""


def prepared(operation: str, out: Any) -> Any:
    """What to write to, whose mask may be set in place. No view of `out` may have been made yet."""
    refuse_overriding(operation, out, np.ma.MaskedArray)
    mask = np.ma.getmask(out)
    if mask is np.ma.nomask:
        return out.view(MasklessView) if _is_view(out) else out
    if not mask.flags.writeable:
        raise ValueError(f"{operation}: the mask of the output is read-only")
    if mask.base is None or not _is_view(out):
        out._mask = mask.copy("K")  # unshare_mask does not know when others have taken this one
    elif _is_part(out) and not _is_part(mask) and not is_masked_array(out.base):
        raise ValueError(
            f"{operation}: the output shares its whole mask with another array, and it cannot be "
            "told whether it is a view of that; pass that array itself, or give the output a copy "
            "of the mask with np.ma.array(out.data, mask=out.mask.copy())"
        )
    return out


def _is_part(array: Array) -> bool:
    whole = array
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    return array.nbytes < whole.nbytes


def _is_view(out: Any) -> bool:
    """Whether another masked array may hold its values.

    Indexing keeps no link to that array: ``whole[:]`` and ``np.ma.array(plain.reshape(n))`` have
    the same attributes and the same kind of bases. Only the references to those bases differ.
    """
    link = out
    if not is_masked_array(out.base) and isinstance(out.base, np.ndarray):
        link = out.base  # the plain array that np.ma has wrapped, which a caller may hold too
    while isinstance(link.base, np.ndarray):
        if sys.getrefcount(link.base) > 2:  # more than `link`, and the argument of this call
            return True
        link = link.base
    return False
