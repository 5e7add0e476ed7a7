"""Aliases shared by the public signatures."""

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None
Number: TypeAlias = complex | np.generic
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
