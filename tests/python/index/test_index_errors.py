"""Bad indices, labels, offsets, shapes and options, in the functions that index."""

import numpy as np
import pytest
import scipy.sparse
import tenfold
from numpy.exceptions import AxisError
from numpy.lib.stride_tricks import as_strided
from scatters import OPS, every_method, every_scatter, scatter, scatter_1d
from support import refused

A = np.ones((3, 4))
# A good call of each, by keyword.
GOOD = {
    "take_along_axis": {"a": [1.0, 2, 3], "indices": [0, 1, 2]},
    "gather_nd": {"a": [1.0, 2, 3], "indices": [[0], [1], [2]]},
    "embedding_bag": {
        "table": [1.0, 2, 3],
        "indices": [0, 1, 2],
        "offsets": [0, 1, 2],
        "weights": [1, 1, 1],
    },
    "scatter_reduce": {"target": np.zeros(3), "indices": [0, 1, 2], "values": [1.0, 2, 3]},
    "scatter_along_axis": {
        "target": np.zeros(3),
        "indices": [0, 1, 2],
        "values": [1.0, 2, 3],
        "axis": 0,
    },
    "scatter_nd": {"target": np.zeros(3), "indices": [[0], [1], [2]], "values": [1.0, 2, 3]},
    "take_gradient": {"grad": [1.0, 2, 3], "indices": [0, 1, 2], "size": 3},
    "group_reduce": {"a": [1.0, 2, 3], "labels": [0, 1, 2], "op": "mean", "weights": [1, 1, 1]},
}
ARRAYS = [(name, key) for name, good in GOOD.items() for key, x in good.items() if np.ndim(x)]
POSITIONS = [(name, key) for name, key in ARRAYS if key in ("indices", "labels", "offsets")]


def call(name, **changes):
    return getattr(tenfold, name)(**{**GOOD[name], **changes})


def out_of_bounds(name, value, position, axis, n):
    words = f"index {value} at position {position} is out of bounds for axis {axis} with size {n}"
    return refused(IndexError, name, words)


@pytest.mark.parametrize("bad", [np.int64(13), np.int8(-14), np.int64(2**32), np.uint64(2**64 - 1)])
@pytest.mark.parametrize(("count", "first"), [(1, 0), (50, 37), (200_000, 70_001)])
def test_the_first_bad_index_is_named(bad, count, first):
    indices, a, ones = np.zeros(count, bad.dtype), np.ones((1, 13)), np.ones((1, count))
    indices[first:], indices[first] = 99, bad
    pairs = np.stack([np.zeros_like(indices), indices], axis=1)
    for name, position, axis, arguments in (
        ("take_along_axis", (0, first), 1, (a, indices[None])),
        ("gather_nd", (first, 1), 1, (a, pairs)),
        ("gather_nd", (0, first, 0), 1, (a, indices[None, :, None], 1)),
        ("embedding_bag", first, 0, (a.T, indices, [0, count // 4])),
        ("embedding_bag", (first, 0), 0, (a.T, indices[:, None], None, "max")),
        ("scatter_reduce", first, 1, (a, indices, 1, "sum", 1)),
        ("scatter_along_axis", (first, 0), 0, (a.T, indices[:, None], 2, 0)),
        ("scatter_nd", (first, 1), 1, (a, pairs, 2)),
        ("take_gradient", first, 1, (ones, indices, 13, 1)),
        ("take_gradient", (0, first), 0, (ones, indices[None], 13, 0, "raise", True)),
    ):
        with out_of_bounds(name, bad, position, axis, 13):
            getattr(tenfold, name)(*arguments, threads=4)
    assert (a == 1).all()


def test_first_means_in_row_major_order():
    indices, a = np.asfortranarray([[0, 7], [8, 0]]), np.ones((2, 2))
    for name, axis, arguments in (
        ("take_along_axis", 0, (a, indices, 0)),
        ("gather_nd", 1, (a, indices)),
        ("embedding_bag", 0, (a, indices)),
        ("scatter_reduce", 0, (a, indices, 1)),
        ("scatter_along_axis", 0, (a.T, indices, 1, 0)),
        ("scatter_nd", 1, (a, indices, 1)),
        ("take_gradient", 0, (a, indices, 2)),
    ):
        with out_of_bounds(name, 7, (0, 1), axis, 2):
            getattr(tenfold, name)(*arguments)
    with refused(IndexError, "group_reduce", "label 7 at position (0, 1)"):
        tenfold.group_reduce(a, indices, "sum", 2, (0, 1))


@pytest.mark.parametrize("groups", [13, 9000])
@pytest.mark.parametrize(("count", "first"), [(1, 0), (200_000, 70_001), (2_000_000, 1_999_999)])
def test_the_first_bad_label_is_named(groups, count, first):
    for bad in (np.int16(groups), np.int64(2**32), np.uint64(2**64 - 1)):
        labels = np.zeros(count, bad.dtype)
        labels[first:], labels[first] = groups + 1, bad
        words = f"label {bad} at position {first} is out of bounds for {groups} groups"
        with refused(IndexError, "group_reduce", words):
            tenfold.group_reduce(np.ones(count, "f4"), labels, "sum", groups, threads=4)


@pytest.mark.parametrize(("n", "dtype"), [(13, "f4"), (1_000_000, "f4"), (1_000_000, "f2")])
def test_the_last_of_millions_leaves_the_target_unchanged(n, dtype):
    indices, target = np.arange(2_000_000, dtype="i4") % n, np.zeros(n, dtype)
    indices[-1], last, ones = n, len(indices) - 1, np.ones(len(indices), dtype)
    for name in ("scatter_reduce", "scatter_along_axis", "scatter_nd"):
        for op, threads in ("sum", 1), ("sum", 4), ("assign", 4):
            with out_of_bounds(name, n, (last, 0) if name == "scatter_nd" else last, 0, n):
                scatter_1d(name, target, indices, ones, op, threads=threads)
            assert not target.any()
    with out_of_bounds("take_gradient", n, last, 0, n):
        tenfold.take_gradient(ones, indices, n, out=target, accumulate=True, threads=4)
    assert not target.any()


@pytest.mark.parametrize("count", [5, 1500, 200_000])
@pytest.mark.parametrize(("n", "width"), [(13, 1), (13, 20), (500_000, 1)])
def test_a_bad_index_leaves_out_as_it_was(count, n, width):
    a, indices = np.ones((n, width), "f4"), np.zeros(count, "i8")
    ones = np.ones((count, width), "f4")
    for name, arguments in (
        ("take", (a, indices, 0)),
        ("take", (a.T, indices, 1)),
        ("take_along_axis", (a, indices[:, None], 0)),
        ("gather_nd", (a, indices[:, None])),
        ("embedding_bag", (a, indices[:, None])),
        ("embedding_bag", (a, indices, np.arange(count), "max")),
        ("take_gradient", (ones, indices, n)),
        ("take_gradient", (ones.astype("f8"), indices, n)),
        ("take_gradient", (ones.astype("f2"), indices, n)),
        ("take_gradient", (ones.T, indices, n, 1)),
    ):
        function, indices[-1] = getattr(tenfold, name), 0
        out = function(*arguments)
        for _ in range(3):  # so that a small call is replayed
            function(*arguments, out=out)
        out[...], indices[-1] = 7, n
        with refused(IndexError, name):
            function(*arguments, out=out)
        assert (out == 7).all(), name


def test_a_bad_offset_leaves_out_as_it_was():
    offsets, out = np.arange(100_000), np.full((100_000, 4), 7.0)
    offsets[-1] = 0
    with refused(ValueError, "embedding_bag", "offset"):
        tenfold.embedding_bag(A, np.zeros(100_000, "i4"), offsets, out=out)
    assert (out == 7).all()


@every_method
def test_no_method_writes_before_it_has_checked(large):
    indices, target = large.indices("uniform").copy(), np.full(large.shape, 3, large.dtype)
    indices.flat[-1], before = large.shape[large.axis], target.tobytes()
    updates = np.full(large.values_shape, -1, large.dtype)
    for op in OPS:
        for include_self in (True, False):
            with refused(IndexError, large.name):
                large.run(target, indices, updates, op, include_self=include_self, threads=3)
    assert target.tobytes() == before


@pytest.mark.parametrize(
    ("offsets", "position"),
    [
        ([7, 8], 0),
        ([-7, 8], 0),
        ([0, 9, 9, 7, 5], 3),
        ([0, 4, -7], 2),
        ([0, 4, 21], 2),
        ([0, 4, 2**32 + 5], 2),
        (np.uint64([0, 4, 2**64 - 1]), 2),
        (np.append(np.zeros(300_000, int), 21), 300_000),
    ],
)
def test_bad_offsets(offsets, position):
    with refused(ValueError, "embedding_bag", offsets[position], position):
        tenfold.embedding_bag(A, [0] * 20, offsets, threads=4)


@pytest.mark.parametrize(("name", "key"), POSITIONS)
def test_positions_are_integers(name, key):
    for dtype in ("bool", "float32", "float64", "complex64"):
        with refused(TypeError, name, dtype):
            call(name, **{key: np.array(GOOD[name][key], dtype)})


@pytest.mark.parametrize(("name", "key"), ARRAYS)
def test_sparse_and_unsupported_arrays(name, key):
    good = np.array(GOOD[name][key])
    with refused(TypeError, name, *([] if key == "target" else ["toarray"])):
        call(name, **{key: scipy.sparse.csr_array(good.reshape(3, 1))})
    moves_any_type = key == "a" and name != "group_reduce"
    for dtype in ["O"] if moves_any_type else ["O", "S3", "M8[s]"]:
        with refused(TypeError, name):
            call(name, **{key: good.astype(int).astype(dtype)})


@pytest.mark.parametrize("name", GOOD)
def test_bad_threads(name):
    call(name, threads=1)
    with refused(ValueError, name, "threads", 0):
        call(name, threads=0)


@pytest.mark.parametrize(
    "name", [name for name in GOOD if name not in ("embedding_bag", "group_reduce")]
)
def test_bad_mode(name):
    with refused(ValueError, name, "nearest"):
        call(name, mode="nearest")


@pytest.mark.parametrize("name", [name for name in GOOD if not name.endswith(("_nd", "_bag"))])
def test_bad_axis(name):
    for axis in (1, -2, 2**32):
        with refused(AxisError, name, axis):
            call(name, axis=axis)


@every_scatter
def test_bad_targets(name):
    read_only = np.zeros(3)
    read_only.flags.writeable = False
    for target in (read_only, *(as_strided(np.zeros(3), strides=(step,)) for step in (0, 4))):
        with refused(ValueError, name):
            call(name, target=target)
        assert not target.any()
    with refused(TypeError, name):
        call(name, target=[0.0, 0, 0])
    for op in ("min", "max"):
        with refused(TypeError, name, "complex64"):
            call(name, target=np.zeros(3, "c8"), op=op)


@every_scatter
def test_values_must_broadcast_to_the_gather(name):
    target, indices = np.zeros((3, 4)), [0, 1] if name == "scatter_reduce" else [[0], [1]]
    for shape in ((2,), (3, 4), (4, 2), (2, 2, 4), (0,)):
        with refused(ValueError, name):
            scatter(name, target, indices, np.ones(shape), "sum")
    assert not target.any()


BAD_CALLS = [
    (ValueError, "take_along_axis", {"a": A}),
    (ValueError, "take_along_axis", {"a": A, "indices": [[0], [0]]}),
    (ValueError, "take_along_axis", {"indices": [[0]], "axis": None}),
    (OverflowError, "take_along_axis", {"a": np.int8([1]), "mode": "fill", "fill_value": 128}),
    (ValueError, "gather_nd", {"indices": 0}),
    (ValueError, "gather_nd", {"indices": [[0, 0]]}),
    (ValueError, "gather_nd", {"batch_dims": -1}),
    (ValueError, "gather_nd", {"a": A[..., None], "batch_dims": 2}),
    (ValueError, "gather_nd", {"a": A.T, "batch_dims": 1}),
    (ValueError, "gather_nd", {"a": A[:1], "batch_dims": 1}),
    (ValueError, "gather_nd", {"a": np.ones((3,) + (1,) * 31), "indices": [[[0]]]}),
    (ValueError, "scatter_reduce", {"op": "mean"}),
    (ValueError, "scatter_along_axis", {"op": "add"}),
    (ValueError, "scatter_along_axis", {"target": np.zeros((3, 3))}),
    (ValueError, "scatter_along_axis", {"target": np.zeros((3, 2)), "indices": [[0, 1, 2]]}),
    (ValueError, "scatter_nd", {"op": "add"}),
    (ValueError, "scatter_nd", {"indices": [[0, 0]] * 3}),
    (ValueError, "scatter_nd", {"indices": 0, "values": 1}),
    (ValueError, "take_gradient", {"size": -1}),
    (ValueError, "take_gradient", {"size": -1, "sparse": True}),
    (ValueError, "take_gradient", {"grad": [1.0]}),
    (ValueError, "take_gradient", {"grad": A, "axis": 1}),
    (ValueError, "take_gradient", {"indices": [[0, 1, 2]]}),
    (ValueError, "take_gradient", {"accumulate": True}),
    (ValueError, "take_gradient", {"sparse": True, "out": np.zeros(3)}),
    (ValueError, "take_gradient", {"sparse": True, "accumulate": True}),
    (ValueError, "embedding_bag", {"table": 1.0}),
    (ValueError, "embedding_bag", {"op": "min", "weights": None}),
    (ValueError, "embedding_bag", {"op": "max"}),
    (ValueError, "embedding_bag", {"offsets": None}),
    (ValueError, "embedding_bag", {"offsets": [[0]]}),
    (ValueError, "embedding_bag", {"indices": [[0, 1, 2]], "offsets": [0], "weights": None}),
    (ValueError, "embedding_bag", {"weights": [1]}),
    (TypeError, "embedding_bag", {"weights": [1j, 1, 1]}),
    (TypeError, "embedding_bag", {"table": [1j, 1, 1], "op": "max", "weights": None}),
    (IndexError, "embedding_bag", {"table": []}),
    (IndexError, "embedding_bag", {"padding_index": 3}),
    (IndexError, "embedding_bag", {"padding_index": -4}),
    (ValueError, "group_reduce", {"labels": [0]}),
    (ValueError, "group_reduce", {"labels": [[0, 1, 2]]}),
    (ValueError, "group_reduce", {"num_groups": -1}),
    (ValueError, "group_reduce", {"labels": 0, "axis": (), "weights": None}),
    (ValueError, "group_reduce", {"labels": np.eye(3, dtype=int), "axis": (0, 0), "weights": None}),
    (ValueError, "group_reduce", {"op": "sum"}),
    (ValueError, "group_reduce", {"exact": True}),
    (ValueError, "group_reduce", {"weights": [1, 1]}),
    (ValueError, "group_reduce", {"op": "norm", "ord": 3, "weights": None}),
    (TypeError, "group_reduce", {"a": [1j, 1, 1], "op": "argmax", "weights": None}),
    (
        OverflowError,
        "group_reduce",
        {"a": np.int8([1, 2, 3]), "op": "max", "weights": None, "fill_value": 128},
    ),
]


@pytest.mark.parametrize(("error", "name", "changes"), BAD_CALLS)
def test_other_bad_calls(error, name, changes):
    with refused(error, name):
        call(name, **changes)


@pytest.mark.parametrize("op", ["minmax", "mode"])
def test_a_bad_group_operation_lists_the_good_ones(op):
    with refused(ValueError, "group_reduce", op, "sum", "nanargmax", "logsumexp"):
        call("group_reduce", op=op, weights=None)
