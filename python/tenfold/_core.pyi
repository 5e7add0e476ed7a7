from collections.abc import Callable
from types import ModuleType
from typing import Any, TypeAlias, final, overload

from tenfold._typing import Array, Result

__version__: str

# dtype, ddof, exact, initial, ord, last and fill_value
_Options: TypeAlias = tuple[object, ...]

REDUCTIONS: dict[str, int]
REDUCTION_ROWS: list[tuple[str, str]]
MULTIPLY: int
ADD: int
SUBTRACT: int
DIVIDE: int

@final
class Dispatcher:
    def __new__(
        cls, plain: Callable[..., Any], foreign: Callable[..., Any], moves_dates: bool, /
    ) -> Dispatcher: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Dispatcher: ...

class Unless:
    def __init__(self, mask: Array, /) -> None: ...
    @property
    def mask(self) -> Array: ...

class Accumulator:
    @overload
    def __init__(
        self,
        ops: tuple[int, ...],
        axis: object,
        keepdims: object,
        num_groups: object,
        threads: object,
        options: _Options,
        /,
    ) -> None: ...
    @overload
    def __init__(self, state: bytes, threads: object, /) -> None: ...
    def update(
        self,
        chunk: object,
        offset: object,
        where: object,
        weights: object,
        whole_shape: object,
        labels: object,
        /,
    ) -> None: ...
    def sizes(self) -> Array: ...
    def state_bytes(self) -> int: ...
    def merge(self, other: Accumulator, /) -> None: ...
    def results(self, first: int, count: int, /) -> list[Any]: ...
    def serialize(self) -> bytes: ...

def reduce(
    op: int,
    a: object,
    axis: object,
    dtype: object,
    out: object,
    keepdims: object,
    where: object,
    accumulate: object,
    threads: object,
    /,
    initial: object = None,
    exact: object = None,
    weights: object = None,
    mean: object = None,
    ddof: object = None,
    correction: object = None,
    last: object = None,
    fill_value: object = None,
    ord: object = None,
) -> Any: ...
def masked_mean(
    a: object,
    axis: object,
    dtype: object,
    keepdims: object,
    where: object,
    threads: object,
    exact: object,
    /,
) -> tuple[Any, Array]: ...
def stats(
    name: str,
    ops: tuple[int, ...],
    a: object,
    axis: object,
    keepdims: object,
    where: object,
    weights: object,
    threads: object,
    options: _Options,
    /,
) -> list[Any]: ...
def sum_product(
    a: object,
    b: object,
    axis: object,
    dtype: object,
    out: object,
    keepdims: object,
    where: object,
    conjugate: object,
    accumulate: object,
    threads: object,
    /,
) -> Result: ...
def sum_to_shape(
    a: object,
    shape: object,
    dtype: object,
    out: object,
    where: object,
    exact: object,
    accumulate: object,
    threads: object,
    /,
) -> Result: ...
def quantized_reduce(
    codes: object,
    op: object,
    axis: object,
    scale: object,
    zero_point: object,
    out_scale: object,
    out_zero_point: object,
    keepdims: object,
    last: object,
    out: object,
    threads: object,
    /,
) -> Result: ...
def take(
    a: object,
    indices: object,
    axis: object,
    out: object,
    mode: object,
    fill_value: object,
    threads: object,
    /,
) -> Array: ...
def take_along_axis(
    a: object,
    indices: object,
    axis: object,
    out: object,
    mode: object,
    fill_value: object,
    threads: object,
    /,
) -> Array: ...
def gather_nd(
    a: object,
    indices: object,
    batch_dims: object,
    out: object,
    mode: object,
    fill_value: object,
    threads: object,
    /,
) -> Array: ...
def scatter_reduce(
    target: object,
    indices: object,
    values: object,
    op: object,
    axis: object,
    mode: object,
    include_self: object,
    threads: object,
    /,
) -> None: ...
def scatter_along_axis(
    target: object,
    indices: object,
    values: object,
    op: object,
    axis: object,
    mode: object,
    include_self: object,
    threads: object,
    /,
) -> None: ...
def scatter_nd(
    target: object,
    indices: object,
    values: object,
    op: object,
    mode: object,
    include_self: object,
    threads: object,
    /,
) -> None: ...
def take_gradient(
    grad: object,
    indices: object,
    size: object,
    axis: object,
    mode: object,
    out: object,
    accumulate: object,
    threads: object,
    /,
) -> Array: ...
def sparse_take_gradient(
    grad: object, indices: object, size: object, axis: object, mode: object, threads: object, /
) -> tuple[Array, Array]: ...
def embedding_bag(
    table: object,
    indices: object,
    offsets: object,
    op: object,
    weights: object,
    padding_index: object,
    out: object,
    threads: object,
    /,
) -> Array: ...
def group_reduce(
    a: object,
    labels: object,
    op: object,
    num_groups: object,
    axis: object,
    out: object,
    where: object,
    weights: object,
    threads: object,
    options: _Options,
    /,
) -> Array: ...
def pointwise(
    op: int, a: object, b: object, out: object, conjugate: object, threads: object, /
) -> Array: ...
def cuda_is_available() -> bool: ...
def cuda_reduce(
    site: object,
    op: int,
    axis: object,
    dtype: object,
    keepdims: object,
    last: object,
    ord: object,
    /,
) -> bool: ...
def cuda_take(site: object, axis: object, mode: object, fill_value: object, /) -> bool: ...
def cuda_multiply(site: object, conjugate: object, /) -> bool: ...
def array_from_dlpack(operation: str, capsule: object, writable: bool, /) -> Array: ...
def trace_tasks(call: Callable[[], object], cores: int, /) -> tuple[list[list[float]], int]: ...
def call_until_planned(call: Callable[[], object], raised: type[BaseException], /) -> None: ...
def strategy_names() -> list[str]: ...
def is_ordinary(value: object, /) -> bool: ...
def set_helpers(inputs: ModuleType, /) -> None: ...
def get_num_threads() -> int: ...
def set_num_threads(count: object, /) -> None: ...
def active_isa() -> str: ...
def available_isas() -> list[str]: ...
