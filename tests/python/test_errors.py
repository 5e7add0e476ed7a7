"""Bad calls raise NumPy's exception types, name the operation and the value, and write nothing."""

import numpy as np
import pytest
import scipy.sparse
import tenfold
from arrays import COMPLEX
from numpy.exceptions import AxisError
from numpy.lib.stride_tricks import as_strided
from reductions import REDUCTIONS, every_reduction
from support import refused

A = np.ones((3, 4))
ORDERING = [op for op in REDUCTIONS if op.orders]
ARITHMETIC = [tenfold.multiply, tenfold.add, tenfold.subtract, tenfold.divide]
UNSUPPORTED = [np.dtype(t) for t in ("O", "U3", "S3", "M8[s]", "m8[s]", "f4,f4")]
UNSUPPORTED += [np.dtype("g"), np.dtype("G")] if np.dtype("g").itemsize > 8 else []

# Each gives a result of shape (3,).
CALLS = {repr(op): (op.name, lambda op=op, **k: op(A, axis=1, **k)) for op in REDUCTIONS}
CALLS["take"] = "take", lambda **k: tenfold.take([1, 2, 3], [2, 1, 0], **k)
CALLS["sum_product"] = "sum_product", lambda **k: tenfold.sum_product(A, A, 1, **k)
CALLS["sum_to_shape"] = "sum_to_shape", lambda **k: tenfold.sum_to_shape(A.T, 3, **k)
CALLS |= {
    name: (name, lambda name=name, rest=rest, **k: getattr(tenfold, name)([1, 2, 3], *rest, **k))
    for name, rest in {
        **{function.__name__: [[2, 1, 0]] for function in ARITHMETIC},
        "take_along_axis": [[2, 1, 0]],
        "gather_nd": [[[2], [1], [0]]],
        "embedding_bag": [[[2], [1], [0]]],
        "take_gradient": [[2, 1, 0], 3],
        "group_reduce": [[2, 1, 0], "sum"],
    }.items()
}
every_call = pytest.mark.parametrize(("name", "call"), CALLS.values(), ids=list(CALLS))


@every_reduction
def test_bad_axes(op):
    for axis, named in (2, 2), (-3, -3), ((0, 7), 7), (2**32, 2**32):
        with refused(AxisError, op.name, named):
            op(A, axis=axis)
    for axis in ((1, 1), (0, -2), (0, 1) * 40):
        with refused(ValueError, op.name):
            op(A, axis=axis)
    for axis in (1.0, "0", (0, None), True):
        with refused(TypeError):
            op(A, axis=axis)


@pytest.mark.skipif(np.__version__ < "2", reason="NumPy 2 added this type")
def test_text_of_any_length_beside_a_number():
    with refused(TypeError, "add", "StringDType"):
        tenfold.add(np.array(["a"], "T"), 1)


@pytest.mark.parametrize("dtype", UNSUPPORTED, ids=str)
def test_unsupported_types(dtype):
    a = np.zeros(3, dtype)
    for op in REDUCTIONS:
        if dtype.kind not in "mM" or op.name in ("prod", "var", "norm"):
            with refused(TypeError, op.name, dtype):
                op(a)
    with refused(TypeError, "sum", dtype):
        tenfold.sum(A, dtype=dtype)
    with refused(TypeError, "sum", dtype):
        tenfold.sum(A, 1, out=a)
    for pair in (a, np.ones(3)), (np.ones(3), a):
        for function in ARITHMETIC:
            with refused(TypeError, function.__name__, dtype):
                function(*pair)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_has_no_order_and_never_drops_its_imaginary_part(dtype):
    a = A.astype(dtype)
    for op in (op for op in REDUCTIONS if dtype not in op.dtypes):
        with refused(TypeError, op.name, dtype):
            op(a)
    for function in (tenfold.sum, tenfold.prod, tenfold.mean, tenfold.nansum, tenfold.nanmean):
        for real in ({"dtype": "f8"}, {"out": np.empty(())}):
            with refused(TypeError, function.__name__):
                function(a, **real)


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.0.0", reason="NumPy 1 stops at 32")
def test_more_than_32_axes():
    a = np.ones((1,) * 33)
    for op in REDUCTIONS:
        with refused(ValueError, op.name, 33):
            op(a)
    with refused(ValueError, "multiply", 33):
        tenfold.multiply(a, 2)
    for arguments in (a, 0, 0), ([1], a.astype(int), 0), (a[0], [[0]], 0):
        with refused(ValueError, "take", 33):
            tenfold.take(*arguments)


@pytest.mark.parametrize("op", ORDERING, ids=repr)
def test_nothing_to_order(op):
    for shape, axis in ((0,), None), ((3, 0), 1), ((0, 3), (0, 1)), ((0, 0), 0):
        with refused(ValueError, op.name):
            op(np.empty(shape), axis=axis)


@every_call
def test_bad_out(name, call):
    dtype = call().dtype
    read_only = np.full(3, 7, dtype)
    read_only.flags.writeable = False
    steps = (0, dtype.itemsize // 2)
    overlapping = [as_strided(np.full(3, 7, dtype), strides=(step,)) for step in steps]
    for out in (np.full(4, 7, dtype), np.full((3, 2), 7, dtype), read_only, *overlapping):
        before = out.tobytes()
        with refused(ValueError, name):
            call(out=out)
        assert out.tobytes() == before
    with refused(TypeError, name):
        call(out=[0, 0, 0])


def test_out_whose_rows_overlap():
    out = as_strided(np.zeros(6), (3, 4), (8, 8))
    with refused(ValueError, "sum"):
        tenfold.sum(A, (), out=out)
    with refused(ValueError, "multiply"):
        tenfold.multiply(A, A, out)
    assert not out.any()


@every_call
def test_bad_threads(name, call):
    for threads in (0, -1):
        with refused(ValueError, name, "threads", threads):
            call(threads=threads)
    with refused(TypeError):
        call(threads=1.5)


@every_reduction
def test_accumulate_needs_out(op):
    with refused(ValueError, op.name, "accumulate"):
        op(A, accumulate=True)


@pytest.mark.parametrize(
    "function", [tenfold.argmin, tenfold.argmax, tenfold.nanargmin, tenfold.nanargmax]
)
def test_arg_out_is_int32_or_int64(function):
    for dtype in ("int16", "uint32", "uint64", "float64", "bool"):
        with refused(TypeError, function.__name__, dtype):
            function(A, 1, np.empty(3, dtype))


@pytest.mark.parametrize("order", [0, 3, -1, 1.5, -np.inf, np.nan])
def test_bad_ord(order):
    with refused(ValueError, "norm", "ord", order):
        tenfold.norm(A, ord=order)


@pytest.mark.parametrize(
    ("dtype", "value"), [("i1", 128), ("u1", -1), ("i8", 2**63), ("u8", 2**64)]
)
def test_scalars_that_the_type_cannot_hold(dtype, value):
    a = np.ones(3, dtype)
    for function in (tenfold.min, tenfold.max):
        with refused(OverflowError, function.__name__, value):
            function(a, initial=value)
    with refused(OverflowError, "sum", value):
        tenfold.sum(a, dtype=dtype, initial=value)
    with refused(OverflowError, "take", value):
        tenfold.take(a, [5], mode="fill", fill_value=value)
    for function in (tenfold.multiply, tenfold.add, tenfold.subtract):
        with refused(OverflowError, value):
            function(a, value)


@pytest.mark.parametrize("bad", [np.int64(13), np.int8(-14), np.int64(2**32), np.uint64(2**64 - 1)])
@pytest.mark.parametrize(("count", "position"), [(1, 0), (50, 37), (400_000, 399_999)])
def test_an_index_error_names_value_position_and_length(bad, count, position):
    indices = np.zeros(count, bad.dtype)
    indices[position] = bad
    for shape, axis in ((13, 2), 0), ((2, 13), 1), ((13,), None):
        with refused(IndexError, "take", bad, position, 13):
            tenfold.take(np.ones(shape), indices, axis, threads=4)


def test_other_bad_takes():
    for axis in (2, -3):
        with refused(AxisError, "take", axis):
            tenfold.take(A, [0], axis)
    with refused(ValueError, "take", "nearest"):
        tenfold.take(A, [0], mode="nearest")
    for dtype in ("bool", "float32", "float64", "complex64"):
        with refused(TypeError, "take", dtype):
            tenfold.take(A, np.zeros(2, dtype))
    for holds_objects in ("O", "i4,O"):
        with refused(TypeError, "take"):
            tenfold.take(np.zeros(3, holds_objects), [0])


@pytest.mark.parametrize("function", ARITHMETIC)
def test_other_bad_arithmetic(function):
    with refused(ValueError, function.__name__, 4, 5):
        function(A, np.ones(5))
    for b, dtype in (1j, "float64"), (0.5, "int64"):
        out = np.zeros(A.shape, dtype)
        with refused(TypeError, function.__name__, dtype):
            function(A, b, out)
        assert not out.any()


class Metres(np.ndarray):
    def __array_function__(self, *call):
        return super().__array_function__(*call)


class Duck:
    def __array__(self, dtype=None, copy=None):
        return np.arange(3)

    def __array_ufunc__(self, *call, **options):
        return NotImplemented


METRES = np.arange(3).view(Metres)
HIDDEN_RULES = {
    "array": METRES,
    "duck": Duck(),
    "in a list": [METRES, METRES],
    "deep in a tuple": ([[0, 1, 2]], [Duck()]),
    "under a mask": np.ma.array(METRES),
}
SPARSE = [scipy.sparse.csr_array, scipy.sparse.coo_array, scipy.sparse.csc_matrix]


def assert_refused_as_any_input(x, way_out):
    for op in REDUCTIONS:
        with refused(TypeError, op.name, way_out):
            op(x)
        with refused(TypeError, op.name, way_out):
            op(A.T, where=x, **({"initial": 0} if op.is_extreme else {}))
    for function in (tenfold.take, *ARITHMETIC, tenfold.sum_product):
        for pair in (x, [0]), ([1, 2, 3], x):
            with refused(TypeError, function.__name__, way_out):
                function(*pair)
    for call in (
        lambda: tenfold.mean(A.T, weights=x),
        lambda: tenfold.var(A.T, mean=x),
        lambda: tenfold.minmax(x),
        lambda: tenfold.stats(x, "sum"),
        lambda: tenfold.stats(A.T, "sum", where=x),
        lambda: tenfold.sum_to_shape(x, ()),
        lambda: tenfold.Accumulator("sum").update(x),
        lambda: tenfold.Accumulator("mean").update(A.T, where=x),
        lambda: tenfold.Accumulator("mean").update(A.T, weights=x),
    ):
        with refused(TypeError, way_out):
            call()


@pytest.mark.parametrize("x", HIDDEN_RULES.values(), ids=list(HIDDEN_RULES))
def test_input_with_rules_of_its_own(x):
    assert_refused_as_any_input(x, "np.asarray")


@pytest.mark.parametrize("kind", SPARSE)
def test_sparse_input(kind):
    assert_refused_as_any_input(kind(np.eye(3, dtype=int)), "toarray")


@every_call
def test_out_with_rules_of_its_own(name, call):
    with refused(TypeError, name, "Metres"):
        call(out=METRES.astype(call().dtype))


@pytest.mark.parametrize("x", [np.ma.masked, np.ma.array(1.0, mask=True)], ids=["constant", "0-d"])
def test_masked_scalars(x):
    for function in (tenfold.sum, tenfold.prod, tenfold.min, tenfold.max):
        with refused(TypeError, function.__name__, "mask"):
            function(A, initial=x)
    with refused(TypeError, "take", "mask"):
        tenfold.take(A, [99], mode="fill", fill_value=x)


@pytest.mark.parametrize(
    ("dtype", "way_out"), [("O", "np.ma.masked"), ("U3", "np.unique"), ("S3", "np.unique")]
)
def test_objects_and_text_are_told_the_way_out(dtype, way_out):
    with refused(TypeError, "sum", way_out):
        tenfold.sum(np.array([1, 2], dtype))
