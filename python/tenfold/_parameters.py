"""The descriptions of shared parameters, written once for all the docstrings."""

from collections.abc import Callable
from typing import Any, TypeVar

Documented = TypeVar("Documented", bound=Callable[..., Any])

_SHARED = {
    "a": "The array to reduce. It may be NumPy's, PyTorch's, Dask's or any DLPack producer's.\n"
    "What a masked array, pandas, xarray, Arrow or Polars calls missing is left out.",
    "axis": "An axis, a tuple of axes in any order, or None for all. ``()`` reduces nothing.",
    "dtype": "The type of the result. Accumulation stays wide whatever it is.",
    "out": "A writable array of the result's shape, which is then returned.",
    "keepdims": "Whether the reduced axes stay in the result, with length 1.",
    "initial": "One more value for a sum, a product or an extreme to start from.",
    "where": "Bools or integers that broadcast to the input. Zero leaves an element out.",
    "weights": "Real frequencies for a mean or a variance. Zero leaves an element out. They have\n"
    "the input's rank and broadcast to it, or have the lengths of the reduced axes.",
    "exact": "Whether a sum or a mean is the exact result, rounded once, as for float32 it\n"
    "always is outside groups. Not with `weights`.",
    "ddof": "A variance divides by the count, or by the total weight, less this.",
    "correction": "Another name for `ddof`.",
    "mean": "What to measure deviations from, broadcast to the input. Not with `weights`.",
    "ord": "The order of a norm: 1, 2 or inf.",
    "last": "Whether an index is that of the last of equal candidates, and not of the first.",
    "fill_value": "The index to give where NaN or `where` leaves no element. Without it, such a\n"
    "slice is a ValueError.",
    "mode": 'On an axis of length n, ``"raise"`` accepts [-n, n), and anything else is an\n'
    '`IndexError`. ``"clip"`` clamps indices to [0, n), ``"wrap"`` takes them modulo n, and\n'
    '``"fill"`` gives `fill_value` for those outside [-n, n).',
    "q": "For a quantile, a level from 0 to 1, or an array of them, whose axes come first in the\n"
    "result. For a percentile they run to 100.",
    "method": "How a quantile is estimated: one of the 13 names that `np.quantile` takes.",
    "overwrite_input": "Accepted for NumPy's sake. The input is never written.",
    "window": "How many elements a window spans, at least 1. By default it ends with the element\n"
    "whose place its result takes.",
    "min_count": "A window with fewer elements left gives NaN. From 1 to `window`, and that by\n"
    "default.",
    "center": "Whether the window lies around that element instead. An even one has one more\n"
    "element before it than after.",
    "conjugate": "Whether to use the complex conjugate of `b`.",
    "accumulate": "Whether to add the result to what `out` holds.",
    "threads": "The most threads to use, by default `get_num_threads`. It changes no result.",
}


def documented(**own: str) -> Callable[[Documented], Documented]:
    """Put a section on the parameters of a function or a class before its docstring's example.

    `own` describes those that are not shared, that mean something else here, or that have stars.
    """

    def add_parameters(target: Documented) -> Documented:
        if target.__doc__ is None:  # Python was told to drop docstrings.
            return target
        code = (vars(target)["__init__"] if isinstance(target, type) else target).__code__
        lines = ["Parameters", "----------"]
        named = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
        for name in dict.fromkeys([*named, *own]):
            if name != "self":
                text = own[name] if name in own else _SHARED[name]
                lines += [name, *(f"    {line}" for line in text.splitlines())]
        before, example = target.__doc__.split(">>>", 1)
        indent = before.rpartition("\n")[2]
        section = f"\n{indent}".join([*lines, "", "Examples", "--------", ">>>"])
        target.__doc__ = before + section + example
        return target

    return add_parameters
