"""The reductions, minmax, stats and group_reduce of a piece that has gaps or dates."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tenfold._integrations.containers import results
from tenfold._integrations.containers.operands import check_stand_ins
from tenfold._integrations.containers.pieces import OPERANDS, Read, listed_axes, piece_of
from tenfold._integrations.containers.reduce import dates, frames
from tenfold._integrations.containers.reduce.emptiness import Outcome, Reduction, reductions_of
from tenfold._integrations.containers.reduce.reader import Reader
from tenfold._integrations.errors import errors_from
from tenfold._integrations.kinds import is_masked_array
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import IntegerColumns, can_be_nan
from tenfold._order.request import refuse_levels
from tenfold._reduce.operations import OPERATIONS
from tenfold._reduce.selection import Selection

_SEVERAL = ("stats", "minmax")  # the functions with more than one result
# For each plain form, its nan form. That of a norm would only build a mask of its own.
_NAN_FORMS = {op.base: op for op in OPERATIONS.values() if op.skips_nan and op.gives != "norm"}


def reduce(call: Call) -> Any:
    name, out = call.name, call.get("out")
    piece = piece_of(name, call.read("a"), call["axis"], call)
    check_stand_ins(name, piece.data, call)
    refuse_levels(name, call["q"], call.get("method", "linear"))
    if piece.data.is_plain and not is_masked_array(out):
        return call(a=piece.data.values, **{k: getattr(piece, k) for k in OPERANDS if k in call})

    grouped = name == "group_reduce"
    if grouped and call["op"] not in tuple(OPERATIONS):
        call.function(0, 0, call["op"])  # which lists the choices
    selection = Selection(name, call.get("names", name)) if name in _SEVERAL else None
    if call.get("accumulate") and out is None:
        raise ValueError(f"{name}: accumulate=True needs an out array to add to")
    ops = selection.op_names if selection else [call.get("op", name)]
    reductions = reductions_of(ops, call, grouped, piece.weights is not None)
    with errors_from(name):
        if out is not None:
            return _into(Reader(call, piece), reductions[0])
        outcomes = _outcomes(Reader(call, piece), reductions)
    if selection is None:
        return results.shown(name, *outcomes[0], piece.data.masks, reductions[0].remedy)
    found = selection.by_name(
        results.shown(name, *outcome, piece.data.masks, reduction.remedy)
        for reduction, outcome in zip(reductions, outcomes, strict=True)
    )
    return found if name == "stats" else found[name]


def _outcomes(reader: Reader, reductions: list[Reduction]) -> list[Outcome]:
    if reader.piece.data.has_dates:
        return _of_dates(reader, reductions)
    outcomes = _of_numbers(reader, reductions)
    if integers := reader.piece.data.integers:
        _keep_integers_exact(reader, reductions, integers, [result for result, _ in outcomes])
    return outcomes


def _of_dates(reader: Reader, reductions: list[Reduction]) -> list[Outcome]:
    name, data = reader.call.name, reader.piece.data
    if reader.piece.mean is not None:
        raise TypeError(f"{name}: a given mean does not apply to durations")
    planned = dates.planned(name, reductions, data.values.dtype)
    if data.values.size == 0 and not (data.masks or data.skips_nan):
        for op, options, grouped, _ in reductions:
            if op.gives == "extreme" and not grouped and "initial" not in options:
                reader.ask(Read(op.name, "values", "nothing"))  # which refuses an empty axis
    return [each.outcome(reader.ask, data.masks) for each in planned]


def _of_numbers(reader: Reader, reductions: list[Reduction]) -> list[Outcome]:
    reader, reductions = _with_nan_forms(reader, reductions, None)
    as_stats = reader.call.name in _SEVERAL
    found = _stats(reader, reductions) if as_stats else [_run(reader, reductions[0], None)]
    outcomes: list[Outcome] = []
    for reduction, result in zip(reductions, found, strict=True):
        suspect = reduction.can_be_missing(reader.piece.data.masks, result.dtype) and (
            reduction.fills_groups or np.count_nonzero(reduction.like_nothing(np.asarray(result)))
        )
        outcomes.append((result, reduction.none_left(reader.ask) if suspect else None))
    return outcomes


def _keep_integers_exact(
    reader: Reader, reductions: list[Reduction], integers: IntegerColumns, found: list[Any]
) -> None:
    """Down the columns of a frame, those of integers are reduced again in their own type."""
    call, options = reader.call, reductions[0].options
    is_down = bool(integers.blocks) and listed_axes(call["axis"], 2) == [0]
    is_redone = [is_down and frames.can_be_redone(each) for each in reductions]
    for reduction, result, redone in zip(reductions, found, is_redone, strict=True):
        if not redone:
            frames.check_result(call.name, integers, reduction.op.gives, result, is_down)
    # These two have the common type, and have had their effect in it.
    rest = {key: value for key, value in options.items() if key not in ("initial", "fill_value")}
    bare = [each._replace(options=rest) for each in reductions]
    for columns, block in integers.blocks if any(is_redone) else ():
        own = _of_numbers(Reader(call, frames.piece_for(reader.piece, columns, block)), bare)
        for reduction, result, exact, redone in zip(reductions, found, own, is_redone, strict=True):
            if redone:
                frames.put_columns(call.name, reduction.op.gives, result, columns, exact)


def _into(reader: Reader, reduction: Reduction) -> Any:
    """What is missing is found first, as `out` must not be written if it cannot show that."""
    call, data = reader.call, reader.piece.data
    if data.has_dates or data.integers:
        ((result, missing),) = _outcomes(reader, [reduction])
    # Such a result is stored as it is. Any other is computed straight into `out`.
    if data.has_dates or (data.integers and frames.may_have_rounded(data.integers, result)):
        compute = partial(results.store, call, np.asarray(result))
    else:
        dtype = reduction.result_type(data.values.dtype, call["out"])
        reader, (reduction,) = _with_nan_forms(reader, [reduction], dtype)
        may_be = reduction.can_be_missing(data.masks, dtype)
        missing = reduction.none_left(reader.ask) if may_be else None
        compute = partial(_run, reader, reduction)
    return results.delivered(call, missing, data.masks, compute, reduction.remedy)


def _run(reader: Reader, reduction: Reduction, out: Any) -> Any:
    piece, values = reader.piece, reader.piece.data.values
    options = reduction.options | reduction.stand_ins(reduction.result_type(values.dtype, out))
    if piece.mean is not None:
        options["mean"] = piece.mean
    return reader.run(reduction.op.name, options, values, piece.kept(), piece.weights, out)


def _stats(reader: Reader, reductions: list[Reduction]) -> list[Any]:
    """One read, unless extremes need an `initial` that the others must not have."""
    options, weights = dict(reductions[0].options), reader.piece.weights
    apart = {}
    for each in reductions:
        if each.op.gives != "extreme":
            options |= each.stand_ins(np.dtype(np.int64))
        elif "initial" not in options and each.none_left(reader.ask).any():
            apart[each.op.name] = each.stand_ins(reader.piece.data.values.dtype)
    ops = [each.op.name for each in reductions]
    found = {}
    if together := [op for op in ops if op not in apart]:
        found = dict(zip(together, reader.run_together(together, options, weights), strict=True))
        options, weights = {}, None
    for op, initial in apart.items():
        (found[op],) = reader.run_together([op], options | initial, weights)
    # A name may stand both alone and in minmax.
    return [found[op].copy() if ops.count(op) > 1 else found[op] for op in ops]


def _with_nan_forms(
    reader: Reader, reductions: list[Reduction], out_type: np.dtype[Any] | None
) -> tuple[Reader, list[Reduction]]:
    """Where NaN is a gap, the nan forms leave it out with no mask. They refuse integer results."""
    data = reader.piece.data
    if (
        data.skips_nan
        and can_be_nan(data.values.dtype)
        and all(each.op.base in _NAN_FORMS for each in reductions)
        and can_be_nan(np.dtype(reductions[0].options.get("dtype", float)))
        and (out_type is None or can_be_nan(out_type))
    ):
        reader = Reader(reader.call, replace(reader.piece, data=data.but(skips_nan=False)))
        reductions = [each._replace(op=_NAN_FORMS[each.op.base]) for each in reductions]
    return reader, reductions
