"""The two ways in which partial results call tenfold: by group in a chunk, and across records."""

from typing import Any, NamedTuple

import numpy as np

from tenfold._reduce.groups import group_reduce
from tenfold._reduce.operations import OPERATIONS
from tenfold._reduce.stats import stats
from tenfold._typing import Array


class Groups(NamedTuple):
    """Labels from 0 to `size - 1` along the last axis, as flox gives them."""

    labels: Array
    size: int
    threads: Any

    def __call__(self, op: str, values: Array, **keywords: Any) -> Any:
        """A plain array, with 0 for a group that has no member or only masked ones."""
        result = group_reduce(
            values, self.labels, op, self.size, -1, fill_value=0, threads=self.threads, **keywords
        )
        return np.ma.filled(result, 0)


class Across(NamedTuple):
    """The axes along which records merge, which stay."""

    axis: Any
    threads: Any

    def __call__(self, op: str, values: Array, **keywords: Any) -> Any:
        return stats(values, [op], self.axis, keepdims=True, threads=self.threads, **keywords)[op]

    def extreme(self, op: str, values: Array, present: Array) -> Any:
        return self(op, values, where=present, initial=OPERATIONS[op].never_wins(values.dtype))
