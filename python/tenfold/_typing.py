"""Aliases shared by the public signatures."""

from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None
Mode: TypeAlias = Literal["raise", "clip", "wrap", "fill"]
Number: TypeAlias = complex | np.generic
ScatterOp: TypeAlias = Literal["sum", "prod", "min", "max", "assign"]
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
