"""What a call on Dask arrays builds: names, trees, threads and operands."""

import pickle
import tracemalloc

import dask
import dask.array as da
import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits
from dask.core import get_deps
from dask_arrays import computed
from support import python

A = np.arange(24.0).reshape(6, 4)
X = da.from_array(A, 2)
LABELS = np.arange(6) % 3


def variants():
    """Calls that differ in one thing."""
    yield from (tenfold.sum(x) for x in (X, X + 1, X.rechunk(3)))
    yield from (tenfold.nansum(X), *tenfold.minmax(X), *tenfold.stats(X, ["sum", "max"]).values())
    for function, key, choices in (
        (tenfold.sum, "axis", [0, 1, ()]),
        (tenfold.sum, "keepdims", [True]),
        (tenfold.sum, "exact", [True]),
        (tenfold.sum, "threads", [2]),
        (tenfold.sum, "dtype", ["f4", np.float16, int]),
        (tenfold.sum, "where", [A > 1, A > 2, X > 1, False, A[0] > 1, A[:, :1] > 1]),
        (tenfold.max, "initial", [0.0, -0.0, 1, np.float32(0.1), 0.1, np.array(2.0)]),
        (tenfold.mean, "where", [LABELS[:, None]]),
        (tenfold.mean, "weights", [LABELS[:, None], A, X + 1]),
        (tenfold.var, "ddof", [0, 1]),
        (tenfold.var, "correction", [2]),
        (tenfold.norm, "ord", [1, 2, np.inf]),
        (tenfold.argmax, "last", [False, True]),
        (tenfold.argmax, "fill_value", [-1, -2]),
    ):
        yield from (function(X, **{key: choice}) for choice in choices)
    for labels, op, count in (
        (LABELS, "sum", 3),
        (LABELS, "sum", 4),
        (LABELS, "max", 3),
        (LABELS[::-1], "sum", 3),
        (da.arange(6) // 2, "sum", 3),
        (da.arange(6) // 2, "sum", 4),
    ):
        yield tenfold.group_reduce(X, labels, op, count)
    with dask.config.set(split_every=2):
        deep = tenfold.sum(X)
    yield deep


def test_names_repeat_and_differ_with_any_argument():
    with dask.config.set({"tokenize.ensure-deterministic": True}):
        names, again = ([lazy.name for lazy in variants()] for _ in range(2))
    assert names == again
    assert len(set(names)) == len(names)


def test_names_are_the_same_in_another_process():
    call = (
        "tenfold.group_reduce(da.ones(4, chunks=2), [0, 1, 1, 0], 'std', dtype='f4', ddof=1).name"
    )
    done = python("-c", f"import tenfold, dask.array as da; print({call})", PYTHONHASHSEED=1)
    assert done.stdout.strip() == eval(call)


def test_calls_computed_together_do_not_mix():
    lazy = [*variants()]
    for together, alone in zip(dask.compute(*lazy, scheduler="sync"), lazy, strict=True):
        assert_same_bits(together, computed(pickle.loads(pickle.dumps(alone))))


@pytest.mark.parametrize(("setting", "fan_in"), [(None, 8), (2, 2), (5, 5), (1, 2), ({0: 3}, 8)])
def test_split_every_bounds_what_a_task_merges(setting, fan_in):
    with dask.config.set(split_every=setting):
        lazy = tenfold.sum(da.arange(70, chunks=1))
    assert max(map(len, get_deps(dict(lazy.dask))[0].values())) == fan_in
    assert computed(lazy) == 70 * 69 // 2


def test_large_states_merge_in_pairs():
    lazy = tenfold.sum(da.ones((20, 100_000), chunks=(1, -1)), 0)
    assert max(map(len, get_deps(dict(lazy.dask))[0].values())) == 2
    assert (computed(lazy) == 20).all()


def test_stats_reads_each_chunk_once():
    reads = []
    x = X.map_blocks(lambda chunk: reads.append(chunk) or chunk, meta=A)
    dask.compute(tenfold.stats(x, ["mean", "minmax", "argmax"], 0), scheduler="sync")
    assert len(reads) == 3 * 2


def test_no_task_changes_its_inputs():
    graph = dict(tenfold.sum(X).dask)
    states = [s for s in dask.get(graph, list(graph)) if isinstance(s, tenfold.Accumulator)]
    sums = A.reshape(3, 2, 2, 2).sum((1, 3)).ravel()
    assert sorted(state.result()["sum"] for state in states) == sorted(sums)


@pytest.mark.parametrize("chunks", [2, -1])
@pytest.mark.parametrize(("given", "used"), [(None, 1), (3, 3)])
def test_a_task_uses_one_thread_unless_told(monkeypatch, chunks, given, used):
    x, seen = X.rechunk(chunks), []
    lazy = tenfold.sum(x, threads=given), tenfold.group_reduce(x, LABELS, "sum", threads=given)

    def spy(name, position):
        real = getattr(tenfold._core, name)
        monkeypatch.setattr(
            tenfold._core, name, lambda *args: seen.append(args[position]) or real(*args)
        )

    spy("Accumulator", -2), spy("group_reduce", -2), spy("stats", 7)
    dask.compute(lazy, scheduler="sync")
    assert len(seen) >= 2
    assert set(seen) == {used}


def test_operands_in_memory_are_read_at_the_call():
    where = np.ones(6, bool)
    lazy = tenfold.sum(X[:, 0], where=where)
    where[:] = False
    assert lazy.compute() == A[:, 0].sum()


def test_broadcast_operands_are_not_expanded():
    x = da.ones((10_000, 10_000), chunks=5000)
    weights = np.broadcast_to(np.arange(10_000, dtype="u2"), x.shape)
    tracemalloc.start()
    tenfold.mean(x, weights=weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < weights.size // 10


def test_no_chunk_waits_for_small_operands_that_are_in_memory():
    for result in (
        tenfold.mean(X, 1, weights=np.arange(4.0), where=A > 3),
        tenfold.group_reduce(X, LABELS, "sum"),
    ):
        needs = get_deps(dict(result.dask))[0]
        used = {key[0] for keys in needs.values() for key in keys}
        assert {name for name in used if "array" in name} == {X.name}
