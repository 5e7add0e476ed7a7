from typing import Any, Literal, SupportsIndex

from numpy.typing import ArrayLike

from tenfold._typing import Array

__version__: str

SUM: int
PROD: int
MEAN: int
MIN: int
MAX: int
ARGMIN: int
ARGMAX: int
SUM_SQUARES: int
NORM: int
MULTIPLY: int

def reduce(
    op: int,
    a: object,
    axis: object,
    dtype: object,
    out: object,
    keepdims: object,
    accumulate: object,
    threads: object,
    /,
    initial: object = None,
    last: object = False,
    ord: object = None,
) -> Any: ...
def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: SupportsIndex | None = None,
    out: Array | None = None,
    mode: Literal["raise", "clip", "wrap", "fill"] = "raise",
    *,
    fill_value: object = None,
    threads: int | None = None,
) -> Any: ...
def pointwise(
    op: int, a: object, b: object, out: object, conjugate: object, threads: object, /
) -> Any: ...
def get_num_threads() -> int: ...
def set_num_threads(count: object, /) -> None: ...
def active_isa() -> str: ...
def available_isas() -> list[str]: ...
