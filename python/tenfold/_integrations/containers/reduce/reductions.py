"""The reductions, minmax, stats and group_reduce of a piece that has gaps or dates."""

from functools import partial
from typing import Any

import numpy as np

from tenfold import _core
from tenfold._integrations.containers import results
from tenfold._integrations.containers.operands import check_stand_ins, is_given
from tenfold._integrations.containers.pieces import Read, listed_axes, piece_of
from tenfold._integrations.containers.reduce import dates, frames
from tenfold._integrations.containers.reduce.emptiness import Reduction
from tenfold._integrations.containers.reduce.reader import Reader
from tenfold._integrations.errors import errors_from
from tenfold._integrations.kinds import is_masked_array
from tenfold._integrations.unpacking import reading
from tenfold._integrations.unpacking.held import can_be_nan
from tenfold._reduce.operations import (
    ARG_FORMS,
    COUNTS,
    EXTREMES,
    MEANS,
    OF_INPUT_TYPE,
    SKIP_NAN,
    TOTALS,
    VARIANCES,
)
from tenfold._reduce.selection import Selection
from tenfold._typing import Array, Function

Outcome = tuple[Any, Array | None]  # a result, and which of it is missing

_OPERANDS = ("where", "weights", "labels", "mean")
_VALUES = Read("sum")
# The nan forms of the others would only build a mask of their own, and so would gain nothing.
_QUICKER_AS_NAN_FORMS = TOTALS | MEANS | VARIANCES | EXTREMES | ARG_FORMS | COUNTS


def reduce(function: Function, arguments: dict[str, Any]) -> Any:
    name, options = function.__name__, dict(arguments)
    grouped = name == "group_reduce"
    axis = options.pop("axis", 0 if grouped else None)
    given = {key: options.pop(key) for key in _OPERANDS if key in options}
    piece = piece_of(name, reading.read(name, options.pop("a")), axis, given)
    check_stand_ins(name, piece.data, options)
    out = options.pop("out", None)
    if piece.data.is_plain and not is_masked_array(out):
        plain = {key: getattr(piece, key) for key in given}
        return function(**arguments | plain | {"a": piece.data.values})

    if grouped and options["op"] not in tuple(_core.REDUCTIONS):
        function(0, 0, options["op"])  # which lists the choices
    selection = Selection(name, options.pop("names", options.pop("op", name)))
    shared = {key: options.pop(key, None) for key in ("keepdims", "threads", "num_groups")}
    reader = Reader(piece, axis, grouped, **shared)
    accumulate = bool(options.pop("accumulate", False))
    if accumulate and out is None:
        raise ValueError(f"{name}: accumulate=True needs an out array to add to")
    options = {key: value for key, value in options.items() if is_given(value)}
    reductions = [
        Reduction(op, options, grouped, piece.weights is not None) for op in selection.op_names
    ]
    with errors_from(name):
        if out is not None:
            return _into(reader, reductions[0], out, accumulate)
        outcomes = _outcomes(reader, reductions, name in ("stats", "minmax"))
    found = selection.by_name(
        results.shown(name, *outcome, piece.data.masks, reduction.remedy)
        for reduction, outcome in zip(reductions, outcomes, strict=True)
    )
    return found if name == "stats" else found[selection.names[0]]


def _outcomes(reader: Reader, reductions: list[Reduction], as_stats: bool) -> list[Outcome]:
    piece = reader.piece
    if piece.data.has_dates:
        if piece.mean is not None:
            raise TypeError(f"{piece.operation}: a given mean does not apply to durations")
        planned = dates.reductions_of(piece.operation, reductions, piece.data.values.dtype)
        if piece.data.values.size == 0 and not (piece.data.masks or piece.data.skips_nan):
            _refuse_extremes_of_nothing(reader, reductions)
        found = [each.result(reader.ask, piece.data.masks) for each in planned]
        return [(values[()], missing) for values, missing in found]
    outcomes = _of_numbers(reader, reductions, as_stats)
    if piece.data.integers is not None:
        _keep_integers_exact(reader, reductions, as_stats, [result for result, _ in outcomes])
    return outcomes


def _keep_integers_exact(
    reader: Reader, reductions: list[Reduction], as_stats: bool, found: list[Any]
) -> None:
    """Down the columns of a frame, those of integers are reduced again in their own type."""
    name, frame, options = reader.piece.operation, reader.piece.data, reductions[0].options
    assert frame.integers is not None
    blocks = frame.integers.blocks
    is_down = frame.values.ndim == 2 and listed_axes(reader.axis, 2) == [0] and bool(blocks)
    is_redone = [is_down and frames.can_be_redone(each) for each in reductions]
    for reduction, result, redone in zip(reductions, found, is_redone, strict=True):
        if not redone:
            frames.check_result(name, frame, reduction.base, result, is_down)
    # These two have the common type, and have had their effect in it.
    rest = {key: value for key, value in options.items() if key not in ("initial", "fill_value")}
    bare = [each._replace(options=rest) for each in reductions]
    for columns, block in blocks if any(is_redone) else ():
        piece = frames.piece_for(reader.piece, columns, block)
        own = _of_numbers(reader.over(piece), bare, as_stats)
        for reduction, result, exact, redone in zip(reductions, found, own, is_redone, strict=True):
            if redone:
                frames.put_columns(name, reduction.base, result, columns, *exact)


def _refuse_extremes_of_nothing(reader: Reader, reductions: list[Reduction]) -> None:
    """As for plain numbers, an empty axis is an error."""
    for each in reductions:
        if each.base in EXTREMES and not each.grouped and "initial" not in each.options:
            reader.ask(Read(each.op, "values", "nothing"))


def _of_numbers(reader: Reader, reductions: list[Reduction], as_stats: bool) -> list[Outcome]:
    reader, reductions = _with_nan_forms(reader, reductions, None)
    found = _stats(reader, reductions) if as_stats else [_run(reader, reductions[0], None, False)]
    outcomes: list[Outcome] = []
    for reduction, result in zip(reductions, found, strict=True):
        may_be = reduction.can_be_missing(reader.piece.data.masks, result.dtype)
        suspect = may_be and reduction.looks_empty(np.asarray(result))
        outcomes.append((result, reduction.none_left(reader.ask) if suspect else None))
    return outcomes


def _into(reader: Reader, reduction: Reduction, out: Any, accumulate: bool) -> Any:
    """What is missing is found first, as `out` must not be written if it cannot show that."""
    name, data = reader.piece.operation, reader.piece.data
    result = None
    if data.has_dates or data.integers is not None:
        ((result, missing),) = _outcomes(reader, [reduction], False)
    if result is not None and (data.has_dates or frames.has_large_integers(data, result)):
        compute = partial(results.store, name, np.asarray(result), accumulate=accumulate)
    else:
        dtype = _result_type(reader, reduction, results.data_of(out))
        reader, (reduction,) = _with_nan_forms(reader, [reduction], dtype)
        may_be = reduction.can_be_missing(data.masks, dtype)
        missing = reduction.none_left(reader.ask) if may_be else None
        compute = partial(_run, reader, reduction, accumulate=accumulate)
    return results.delivered(name, compute, missing, data.masks, out, accumulate, reduction.remedy)


def _run(reader: Reader, reduction: Reduction, out: Any, accumulate: bool) -> Any:
    options = reduction.options | reduction.stand_ins(_result_type(reader, reduction, out))
    if reader.piece.mean is not None:
        options["mean"] = reader.piece.mean
    return reader.run(reduction.op, reader.piece.operands_of(_VALUES), options, out, accumulate)


def _stats(reader: Reader, reductions: list[Reduction]) -> list[Any]:
    """One read, unless extremes need an `initial` that the others must not have."""
    options, operands = reductions[0].options, reader.piece.operands_of(_VALUES)
    apart = [
        each
        for each in reductions
        if each.base in EXTREMES and "initial" not in options and each.none_left(reader.ask).any()
    ]
    together = [each for each in reductions if not any(each is other for other in apart)]
    found = {}
    if together:
        dtype = np.dtype(np.int64)
        fills = [each.stand_ins(dtype) for each in together if each.base not in EXTREMES]
        own = options | {key: value for fill in fills for key, value in fill.items()}
        ops = [each.op for each in together]
        found = dict(zip(ops, reader.run_together(ops, operands, own), strict=True))
        options, operands = {}, operands | {"weights": None}
    for each in apart:
        own = options | each.stand_ins(reader.piece.data.values.dtype)
        (found[each.op],) = reader.run_together([each.op], operands, own)
    # A name may stand both alone and in minmax.
    ops = [each.op for each in reductions]
    return [found[op].copy() if ops.count(op) > 1 else found[op] for op in ops]


def _with_nan_forms(
    reader: Reader, reductions: list[Reduction], out_type: np.dtype[Any] | None
) -> tuple[Reader, list[Reduction]]:
    """Where NaN is a gap, the nan forms leave it out with no mask. They refuse integer results."""
    data, options = reader.piece.data, reductions[0].options
    swapped = [
        each._replace(op=each.op if each.op in SKIP_NAN else f"nan{each.op}") for each in reductions
    ]
    if (
        data.skips_nan
        and can_be_nan(data.values.dtype)
        and all(each.op in _QUICKER_AS_NAN_FORMS for each in swapped)
        and can_be_nan(np.dtype(options.get("dtype", float)))
        and (out_type is None or can_be_nan(out_type))
    ):
        return reader.over(reader.piece.with_nan_as_values()), swapped
    return reader, reductions


def _result_type(reader: Reader, reduction: Reduction, out: Any) -> np.dtype[Any]:
    """The result's type for an extreme. For the others it tells only whether NaN can be shown."""
    own = reader.piece.data.values.dtype if reduction.base in OF_INPUT_TYPE else float
    return np.dtype(
        out.dtype if isinstance(out, np.ndarray) else reduction.options.get("dtype", own)
    )
