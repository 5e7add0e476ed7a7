"""Aliases shared by the public signatures."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, SupportsIndex, TypeAlias, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike


class DLPackProducer(Protocol):
    def __dlpack__(self) -> object: ...


class TorchDType(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


class Info(TypedDict):
    version: str
    isa: str
    available_isas: list[str]
    threads: int


Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None
DType: TypeAlias = DTypeLike | TorchDType
Function: TypeAlias = Callable[..., Any]
Input: TypeAlias = ArrayLike | DLPackProducer
Method: TypeAlias = Literal[
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
    "lower",
    "higher",
    "midpoint",
    "nearest",
]
Mode: TypeAlias = Literal["raise", "clip", "wrap", "fill"]
Number: TypeAlias = complex | np.generic
Output: TypeAlias = Array | DLPackProducer
ScatterOp: TypeAlias = Literal["sum", "prod", "min", "max", "assign"]
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

_Unchecked: Any = object


class OtherResult(_Unchecked):  # type: ignore[misc]
    """A NumPy scalar, an array of the input's library, or a dict for a list in `group_reduce`.

    Which of them a call returns depends on values that a type checker cannot see, so it lets this
    class do anything, and checks the uses of a `Result` against NumPy's array.
    """


class GpuArray(OtherResult):
    """A PyTorch tensor or a CuPy array, whichever the arguments were."""


Result: TypeAlias = Array | OtherResult
ResultPair: TypeAlias = tuple[Result, Result]
Target = TypeVar("Target", bound=Output)  # which a scatter returns
