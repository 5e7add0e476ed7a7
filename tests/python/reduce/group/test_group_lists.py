"""`where`, and lists of reductions, in group_reduce."""

import numpy as np
import pytest
import tenfold

NAMES = ["nanmean", "nanstd", "nanmin", "nanargmax", "nansum", "nancount", "any", "nanmedian"]
# The shape, the axis and the number of groups. Between them they take every strategy that sorts.
LAYOUTS = [
    ((300, 5000), 0, 12),
    ((5000, 300), 1, 12),
    ((7, 90, 130), 1, 40),
    ((150_000, 9), 0, 5),
    ((70, 70_000), 1, 3),
    ((100_000,), 0, 1000),
    ((0, 4), 0, 2),
    ((4, 0), 0, 2),
]


def drawn(shape, axis, groups, dtype=np.float32):
    rng = np.random.default_rng(5)
    x = rng.normal(size=shape).astype(dtype)
    x[rng.random(shape) < 0.1] = np.nan
    return x, rng.integers(-1, groups, shape[axis])


@pytest.mark.parametrize(("shape", "axis", "groups"), LAYOUTS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("masked", [False, True])
def test_each_result_has_the_bits_of_its_own_call(shape, axis, groups, dtype, masked):
    x, labels = drawn(shape, axis, groups, dtype)
    shared = {"fill_value": 0, "where": x < 1 if masked else True}
    got = tenfold.group_reduce(x, labels, NAMES, groups + 1, axis, **shared)
    assert list(got) == NAMES
    for name in NAMES:
        want = tenfold.group_reduce(x, labels, name, groups + 1, axis, **shared)
        assert (got[name].dtype, got[name].shape) == (want.dtype, want.shape)
        assert got[name].tobytes() == want.tobytes(), name


def test_the_layouts_take_each_way_of_sorting():
    strategies = {
        tenfold.explain(tenfold.group_reduce, *drawn(*each), NAMES[:3], each[2], each[1]).strategy
        for each in LAYOUTS[:6]
    }
    assert strategies == {"group sort", "group blocks", "group records"}


def test_a_keyword_goes_to_those_that_take_it():
    x, labels, weights = [1.0, 3, 10, 20], [0, 0, 1, 1], [3, 1, 1, 1]
    names = ["mean", "sum", "var", "argmax", "median"]
    got = tenfold.group_reduce(x, labels, names, weights=weights, ddof=1, last=True)
    assert {name: result.tolist() for name, result in got.items()} == {
        "mean": [1.5, 15],
        "sum": [4, 30],
        "var": [1, 50],
        "argmax": [1, 3],
        "median": [2, 15],
    }


@pytest.mark.parametrize(
    ("names", "options", "error", "words"),
    [
        ([], {}, ValueError, "at least one"),
        (["sum", "total"], {}, ValueError, "not 'total'"),
        (["sum", "max"], {"ddof": 1}, ValueError, "'ddof' applies to none"),
        (["sum", "max"], {"weights": [1, 1]}, ValueError, "'weights' applies to none"),
        (["sum"], {"out": np.zeros(3)}, TypeError, "out does not apply"),
        (["sum", "argmax"], {}, ValueError, "group 1 is empty"),
        (["sum", "max"], {"num_groups": 2}, IndexError, "2"),
    ],
)
def test_errors(names, options, error, words):
    with pytest.raises(error, match=f"^group_reduce: .*{words}"):
        tenfold.group_reduce([1.0, 2], [0, 2], names, **options)


@pytest.mark.parametrize("op", ["sum", "mean", "var", "max", "median", "nancount"])
@pytest.mark.parametrize("wrap", [np.asarray, np.ma.array])
def test_where_leaves_elements_out(op, wrap):
    rng = np.random.default_rng(1)
    x, labels = rng.integers(0, 50, (200, 9)).astype(float), np.arange(200) % 4
    where = rng.random(x.shape) < 0.6
    got = tenfold.group_reduce(wrap(np.where(where, x, np.inf)), labels, op, where=where)
    function = len if op == "nancount" else getattr(np, op)
    want = [[function(x[(labels == g) & where[:, j], j]) for j in range(9)] for g in range(4)]
    np.testing.assert_allclose(got, want, rtol=1e-13)


def test_a_list_of_a_masked_array_and_of_dates():
    x = np.ma.array([1, 99, 3], mask=[0, 1, 0])
    got = tenfold.group_reduce(x, [0, 1, 0], ["sum", "nancount"])
    assert (got["sum"].tolist(), got["nancount"].tolist()) == ([4, None], [2, 0])
    days = np.array([1, 3], "M8[D]")
    assert tenfold.group_reduce(days, [0, 0], ["mean"])["mean"] == np.datetime64(2, "D")


@pytest.mark.parametrize("width", [1000, 2000, 4000])
@pytest.mark.parametrize("names", [["max", "var"], ["mean", "std"], ["nansum", "nancount"]])
def test_plans_of_one_task_beside_plans_of_several(width, names):
    x, labels = np.random.default_rng(0).random((400, width), np.float32), np.zeros(400, int)
    want = [tenfold.group_reduce(x, labels, name).tobytes() for name in names]
    for _ in range(100):
        got = tenfold.group_reduce(x, labels, names, threads=2)
        assert [own.tobytes() for own in got.values()] == want
