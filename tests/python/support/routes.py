"""Every way in which one slice of numbers can reach a reduction's kernels."""

import pickle

import numpy as np
import tenfold


def _beside(values, others, count):
    """`values` as the middle one of `count` rows, whose other rows are ordinary."""
    rows = np.repeat(np.asarray(others, values.dtype)[None], count, axis=0)
    rows[count // 2] = values
    return rows


def results_by_route(name, values, weights=None, **keywords):
    """Yield a label and the result of reducing 1-D `values`, for each form, gate and route."""
    n = len(values)
    function = getattr(tenfold, name)

    def weighted(shape=lambda w: w):
        return {} if weights is None else {"weights": shape(np.asarray(weights, np.float64))}

    yield "row", function(values, **weighted(), **keywords)
    yield "reversed", function(values[::-1], **weighted(lambda w: w[::-1]), **keywords)
    yield "stats", tenfold.stats(values, [name, "nancount"], **weighted(), **keywords)[name]
    for count in (3, 9, 70):
        rows = _beside(values, np.arange(n) % 3, count)
        yield f"{count} rows", function(rows, 1, **weighted(), **keywords)[count // 2]
        columns = np.ascontiguousarray(rows.T)
        yield f"{count} columns", function(columns, 0, **weighted(), **keywords)[count // 2]
        grouped = tenfold.group_reduce(columns, np.zeros(n, int), name, **weighted(), **keywords)
        yield f"{count} grouped columns", grouped[0, count // 2]

    doubled, every_other = np.repeat(values, 2), np.arange(2 * n) % 2
    twice = weighted(lambda w: np.repeat(w, 2))
    yield "masked", function(doubled, where=every_other == 1, **twice, **keywords)
    yield "groups", tenfold.group_reduce(doubled, every_other, name, **twice, **keywords)[1]
    if values.dtype.kind in "fc" and hasattr(tenfold, f"nan{name}"):
        doubled[::2] = np.nan
        yield "nan form", getattr(tenfold, f"nan{name}")(doubled, **twice, **keywords)

    step = max(n // 5, 1)
    total = tenfold.Accumulator(name, **keywords)
    merged = tenfold.Accumulator(name, **keywords)
    for start in range(0, n, step):
        piece = slice(start, start + step)
        own = weighted(lambda w, piece=piece: w[piece])
        total.update(values[piece], **own)
        part = tenfold.Accumulator(name, **keywords).update(values[piece], **own)
        merged.merge(pickle.loads(pickle.dumps(part)))
    yield "pieces", total.result()
    yield "merged", merged.result()
