"""group_reduce of Dask arrays, against the exact oracles and the call in memory."""

import dask
import dask.array as da
import numpy as np
import pytest
import tenfold
from arrays import BOOL, INTEGERS, LAYOUTS, assert_same_bits, values
from dask_arrays import OnDask, computed, no_computing, with_unknown_sizes
from groups import check_groups, needs_a_fill_value
from reductions import BY_NAME, WEIGHTED, every_reduction
from support import refused
from tenfold._integrations.dask import cohorts

SHAPE = (5, 3, 4)
AXES = [0, -1, (2, 0), 1, (0, 1), None, (1, 2, 0)]


@pytest.fixture(params=["one range", "small boxes", "many ranges"])
def _ranges(request, monkeypatch):
    """Left alone, a small array is one box. It gets ranges only if tasks and labels are free."""
    monkeypatch.setattr(cohorts, "_LEAST_BYTES_PER_STATE", 0)
    monkeypatch.setattr(cohorts, "_MOST_BYTES_PER_STATE", 8 * (request.param == "small boxes"))
    if request.param == "many ranges":
        monkeypatch.setattr(cohorts, "_TASK_COST", 0)
        monkeypatch.setattr(cohorts, "_LABEL_COST", 0)


def labels_along(axis, count, seed):
    shape = SHAPE if axis is None else [SHAPE[k] for k in np.ravel(axis)]
    dtype = INTEGERS[seed % len(INTEGERS)]
    labels = np.random.default_rng(seed).integers(-(dtype.kind == "i"), count, shape)
    return LAYOUTS["swapped" if seed % 3 else "C"](labels.astype(dtype))


@every_reduction
@pytest.mark.usefixtures("_ranges")
def test_every_type_and_order_of_axes(op, request):
    third = request.node.callspec.indices["_ranges"] % 3
    for seed, dtype in list(enumerate(op.dtypes))[third::3]:
        own, axis = op, AXES[seed % len(AXES)]
        if needs_a_fill_value(op, dtype) or seed % 3 == 0:
            own = op.using(fill_value=-1 if op.gives_indices else True if dtype == BOOL else 1)
        a = values(SHAPE, dtype, op.flavours[seed % len(op.flavours)], seed)
        check_groups(OnDask.of(own, seed), a, labels_along(axis, 4, seed), 5, axis)


@pytest.mark.parametrize("op", WEIGHTED, ids=repr)
@pytest.mark.usefixtures("_ranges")
def test_weights_dtype_and_ddof(op):
    op = OnDask.of(op if "mean" in op.name else op.using(ddof=1))
    a = values(SHAPE, "f4", op.flavours[0])
    for seed, (shape, axis) in enumerate([((5,), 0), (SHAPE, (2, 0)), ((1, 3, 1), None)]):
        weights = op.rng.integers(1, 5, shape) / 2
        check_groups(op, a, labels_along(axis, 3, seed), 3, axis, weights, "f2" if seed else None)


@pytest.mark.parametrize(
    ("shape", "label", "count"), [((0, 3), 0, 2), ((0, 3), 0, 0), ((4, 0), 1, 2), ((4, 3), -1, 0)]
)
@pytest.mark.usefixtures("_ranges")
def test_nothing_to_group(shape, label, count):
    for op in (BY_NAME["sum"], BY_NAME["max"] if count == 0 else BY_NAME["mean"]):
        for seed in range(6):
            labels = np.full(shape[0], label)
            check_groups(OnDask.of(op, seed), np.ones(shape, "i4"), labels, count)


def test_labels_in_memory_give_the_number_of_groups():
    with no_computing():
        lazy = tenfold.group_reduce(da.arange(4, chunks=2), [3, 0, -1, 3], "sum")
    assert computed(lazy).tolist() == [1, 0, 0, 3]


def test_dask_labels_make_the_call_lazy():
    with no_computing():
        lazy = tenfold.group_reduce([1, 2, 4], da.arange(3, chunks=2) % 2, "sum", 2)
    assert computed(lazy).tolist() == [5, 2]


@pytest.mark.parametrize("name", ["sum", "argmax", "argmin-last=True"])
@pytest.mark.usefixtures("_ranges")
def test_unknown_chunk_sizes(name):
    op, a, labels = BY_NAME[name], values((20, 4), "i2", "ties"), np.arange(20) % 3
    x = da.from_array(a, 3)
    lazy_labels = with_unknown_sizes(da.from_array(labels, 3), 0)
    with no_computing(), dask.config.set(split_every=2):
        along_groups = op.grouped(with_unknown_sizes(x, 0), lazy_labels, 3)
        along_kept = op.grouped(with_unknown_sizes(x, 1), labels)
    for lazy in (along_groups, along_kept):
        assert_same_bits(computed(lazy), op.grouped(a, labels))


@pytest.mark.parametrize("shape", [(20, 1), (1, 4), (20, 4)], ids=str)
@pytest.mark.usefixtures("_ranges")
def test_weights_of_chunks_of_unknown_size(shape):
    a, labels, weights = values((20, 4), "f8"), np.arange(20) % 3, values(shape, "u1") + 1.0
    x, lazy_labels, lazy_weights = (
        with_unknown_sizes(da.from_array(each, 3), 0) if len(each) > 1 else each
        for each in (a, labels, weights)
    )
    lazy = tenfold.group_reduce(x, lazy_labels, "mean", 3, weights=lazy_weights)
    expected = tenfold.group_reduce(a, labels, "mean", weights=weights)
    np.testing.assert_allclose(computed(lazy), expected, 1e-14)


def test_chunks_of_unknown_size_are_not_joined_to_other_labels():
    x, labels = (
        with_unknown_sizes(da.from_array(np.arange(4), (sizes,)), 0) for sizes in ((1, 3), (3, 1))
    )
    with refused(ValueError, "group_reduce", "a chunk of labels"):
        computed(tenfold.group_reduce(x, labels, "sum", 4))


def state_sizes(lazy):
    graph = dict(lazy.dask)
    results = dask.get(graph, list(graph))
    return [s.__sizeof__() for s in results if isinstance(s, tenfold.Accumulator)]


@pytest.mark.parametrize("name", ["sum", "argmax-last=True"])
@pytest.mark.parametrize("form", ["in memory", "Dask", "unknown sizes", "two axes"])
def test_the_states_of_scattered_labels_grow_with_the_data(name, form):
    op, count, length = BY_NAME[name], 2000, 60_000
    a, labels = (
        values((length,), "f8", "ties"),
        np.random.default_rng(0).permutation(length) % count,
    )
    if form == "two axes":
        a, labels = a.reshape(300, 200), labels.reshape(300, 200)
    x, given = (da.from_array(each, (20, 20) if a.ndim == 2 else 400) for each in (a, labels))
    if form == "unknown sizes":
        x, given = with_unknown_sizes(x, 0), with_unknown_sizes(given, 0)
    lazy = op.grouped(x, labels if form == "in memory" else given, count, axis=None)
    sizes = state_sizes(lazy)
    assert len(sizes) > 1
    assert sum(sizes) < a.nbytes  # states for each of the 150 chunks would take 10 times that
    assert_same_bits(computed(lazy), op.grouped(a, labels, count, axis=None))


@pytest.mark.parametrize("name", ["sum", "argmax-last=True"])
def test_many_sorted_groups_are_cut_into_ranges(name):
    count = 1_000_003
    labels = np.sort(np.random.default_rng(0).integers(-5000, count, 30_000))
    labels[(labels > 200_000) & (labels < 700_000)] = -1  # whole ranges with no member
    op, a = BY_NAME[name].using(fill_value=-1), values((30_000, 2), "i1", "ties")
    lazy = op.grouped(da.from_array(a, (1500, 2)), labels, count)
    assert lazy.numblocks[0] > 4
    assert max(state_sizes(lazy)) < 8 * count
    assert_same_bits(computed(lazy), op.grouped(a, labels, count))


def test_months_of_large_fields_keep_few_states():
    months = np.arange(720) // 30 % 12
    lazy = tenfold.group_reduce(da.ones((720, 500, 500), chunks=(30, -1, -1)), months, "mean")
    assert lazy.chunks[0] == (1,) * 12


@pytest.mark.usefixtures("_ranges")
def test_errors_name_the_group_in_the_whole():
    a, labels = np.arange(40.0), np.arange(40) // 2
    a[26:28] = np.nan
    x = da.from_array(a, 4)
    with refused(ValueError, "group_reduce", "group 13"):
        tenfold.group_reduce(x, labels, "nanargmax").compute()
    with no_computing(), refused(ValueError, "group_reduce", "group 20"):
        tenfold.group_reduce(x, labels, "argmax", 21)
    with refused(ValueError, "group_reduce", "group 20"):
        tenfold.group_reduce(x, da.from_array(labels, 7), "argmax", 21).compute()


@pytest.mark.usefixtures("_ranges")
def test_a_label_beyond_the_groups():
    labels = np.arange(10)
    for shape in (10, 2), (10, 0):
        with no_computing(), refused(IndexError, "group_reduce", 9):
            tenfold.group_reduce(da.ones(shape, chunks=3), labels, "sum", 9)
    lazy = tenfold.group_reduce(da.ones(10, chunks=2), da.from_array(labels, 3), "sum", 9)
    with refused(IndexError, "group_reduce", "label 9", "within the chunks"):
        lazy.compute()
