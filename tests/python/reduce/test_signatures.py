"""Reductions take NumPy's arguments in NumPy's order, and refuse options that make no sense."""

from inspect import Parameter, signature
from operator import attrgetter

import numpy as np
import pytest
import tenfold
from arrays import assert_same_bits
from reductions import BY_NAME, REDUCTIONS, VARIANCES, WEIGHTED, every_reduction
from support import refused

A = np.ones((3, 4))
NAMESAKES = sorted({op.name for op in REDUCTIONS if hasattr(np, op.name)})


def positional(function):
    parameters = signature(function).parameters.values()
    return [p.name for p in parameters if p.kind is not Parameter.KEYWORD_ONLY]


@pytest.mark.parametrize("name", NAMESAKES)
def test_numpys_signature(name):
    ours, theirs = getattr(tenfold, name), getattr(np, name)
    assert positional(ours) == positional(theirs)
    assert {*signature(theirs).parameters, "threads", "out", "accumulate", "where"} <= {
        *signature(ours).parameters
    }


@pytest.mark.parametrize("name", NAMESAKES)
def test_every_positional_argument_reaches_its_place(name):
    a = np.float32([[1, 9, 3, 5], [8, 2, 4, 0]])
    a[0, 1] = np.nan if name.startswith("nan") else 7
    # Values whose results are exact, so that NumPy's bits are the only right ones.
    given = {"a": a, "axis": 1, "dtype": "f8", "out": None, "keepdims": True, "initial": 2}
    given |= {"ddof": -1, "where": np.array([1, 1, 0, 1], bool)}
    if name.endswith(("var", "std")):
        given["a"] = np.float32([[1, 1, 1, 1], [-2, 4, -2, 4]])
        given["ddof"] = -5
    arguments = [given[key] for key in positional(getattr(np, name))]
    assert_same_bits(getattr(tenfold, name)(*arguments), getattr(np, name)(*arguments))


@pytest.mark.parametrize(
    ("name", "names"),
    [
        ("nancount", "a axis"),
        ("logsumexp", "a axis"),
        ("minmax", "a axis"),
        ("stats", "a names axis"),
        ("sum_product", "a b axis"),
        ("sum_to_shape", "a shape"),
    ],
)
def test_our_own_signatures(name, names):
    assert name in tenfold.__all__
    assert positional(getattr(tenfold, name)) == names.split()
    assert {"threads", "where"} <= {*signature(getattr(tenfold, name)).parameters}


SCATTER_KEYWORDS = "mode='raise', include_self=True"


@pytest.mark.parametrize(
    ("name", "leading", "keywords"),
    [
        ("take_along_axis", "a, indices, axis=-1", "out=None, mode='raise', fill_value=None"),
        ("gather_nd", "a, indices, batch_dims=0", "out=None, mode='raise', fill_value=None"),
        (
            "embedding_bag",
            "table, indices, offsets=None, op='sum', weights=None, padding_index=None",
            "out=None",
        ),
        ("scatter_reduce", "target, indices, values, op='sum', axis=0", SCATTER_KEYWORDS),
        ("scatter_along_axis", "target, indices, values, axis, op='assign'", SCATTER_KEYWORDS),
        ("scatter_nd", "target, indices, values, op='assign'", SCATTER_KEYWORDS),
        (
            "take_gradient",
            "grad, indices, size, axis=0, mode='raise', sparse=False",
            "out=None, accumulate=False",
        ),
        (
            "group_reduce",
            "a, labels, op, num_groups=None, axis=0",
            "fill_value=None, where=True, weights=None, dtype=None, ddof=0, exact=False, "
            "last=False, ord=2, q=None, method='linear', out=None",
        ),
        (
            "quantized.reduce",
            "codes, op, axis=None",
            "scale, zero_point, out_scale=None, out_zero_point=None, keepdims=False, "
            "last=False, out=None",
        ),
        ("multiply", "a, b, out=None", "conjugate=False"),
        *((name, "a, b, out=None", "threads=None") for name in ("add", "subtract", "divide")),
    ],
)
def test_whole_signatures(name, leading, keywords):
    function = attrgetter(name)(tenfold)
    parameters = signature(function).parameters.items()
    written = {key: str(p.replace(annotation=Parameter.empty)) for key, p in parameters}
    assert name.partition(".")[0] in tenfold.__all__
    assert [written.pop(key) for key in positional(function)] == leading.split(", ")
    assert {*written.values()} == {*keywords.split(", "), "threads=None"}


@every_reduction
def test_bad_where(op):
    op = op.using(initial=0) if op.is_extreme else op
    for shape in ((3,), (4, 3), (2, 3, 4), (1, 1, 1), (0,)):
        with refused(ValueError, op.name, "where"):
            op(A, where=np.ones(shape, bool))
    with refused(ValueError, op.name, "where"):
        op(A[:1], where=np.ones(A.shape, bool))
    for dtype in ("float32", "complex64", "object"):
        with refused(TypeError, op.name, dtype):
            op(A, where=A.astype(dtype))


@pytest.mark.parametrize("op", WEIGHTED, ids=repr)
def test_bad_weights(op):
    out = np.full(3, 7.0)
    for shape in ((3,), (4, 3), (3, 2), (1, 3, 4)):
        with refused(ValueError, op.name, "weights"):
            op(A, axis=1, out=out, weights=np.ones(shape))
    with refused(ValueError, op.name, "weights"):
        op(A, weights=np.ones(4))
    with refused(TypeError, op.name, "complex128"):
        op(A, axis=1, out=out, weights=A + 1j)
    with refused(ValueError, op.name, "weights"):
        op(A, axis=1, out=out, weights=A, **({"mean": 1} if op in VARIANCES else {"exact": True}))
    assert out.tolist() == [7] * 3


@pytest.mark.parametrize("op", VARIANCES, ids=repr)
def test_bad_variances(op):
    with refused(ValueError, op.name, "ddof", "correction"):
        op(A, ddof=1, correction=1)
    with refused(ValueError, op.name, "ddof"):
        op(A, ddof=np.nan)
    with refused(TypeError):
        op(A, ddof="1")
    with refused(ValueError, op.name, "mean"):
        op(A, axis=1, mean=np.ones(3))


@pytest.mark.parametrize("op", [*VARIANCES, BY_NAME["logsumexp"]], ids=repr)
def test_no_integer_result(op):
    for a in (A, A.astype("i4")):
        with refused(TypeError, op.name, "int64"):
            op(a, dtype="i8")


@pytest.mark.parametrize("name", ["argmin", "argmax", "nanargmin", "nanargmax"])
def test_bad_fill_value(name):
    function = getattr(tenfold, name)
    with refused((TypeError, ValueError), name, "fill_value"):
        function(A, fill_value=0.5)
    with refused(OverflowError, name, 2**31):
        function(A, 1, np.empty(3, "i4"), fill_value=2**31)
    with refused(ValueError, name):
        function(A[:, :0], 1, fill_value=-1)


def test_an_exact_sum_refuses_what_it_cannot_round_once():
    with refused((TypeError, ValueError), "sum", "exact"):
        tenfold.sum(np.int64([1]), dtype="f8", initial=0.5, exact=True)
