"""The dispatcher in front of each function."""

import copy
import gc
import inspect
import pickle
import pydoc
import weakref

import numpy as np
import pytest
import tenfold
from calls import (
    CALLS,
    KEPT,
    X,
    assert_same_numpy,
    each_input,
    function_named,
    parameters_of,
    record_addresses,
)
from support import refused
from tenfold._dispatch import dispatching

PUBLIC = [
    *(name for name in tenfold.__all__ if callable(getattr(tenfold, name))),
    *(f"quantized.{name}" for name in tenfold.quantized.__all__),
]
WITHOUT_ARRAYS = {"explain", "flox_aggregation", "info"} | {
    f"{verb}_{setting}" for verb in ("get", "set") for setting in ("num_threads", "reuse_limit")
}
DISPATCHED = [name for name in PUBLIC if name not in {*WITHOUT_ARRAYS, "Accumulator"}]
NOT_ARRAYS = set(
    """accumulate axis batch_dims conjugate correction ddof dtype eps exact fill_value include_self
    initial k keepdims last method mode names num_groups offset op ord out_scale out_zero_point
    overwrite_input padding_index q scale self shape size sorted sparse threads
    whole_shape zero_point bins center density length min_count minlength range
    window""".split()  # noqa: SIM905
)


@pytest.mark.parametrize("name", sorted(set(PUBLIC) - WITHOUT_ARRAYS))
def test_the_table_has_every_array_of_every_function(name):
    calls = [call for call in CALLS if call.name == name]
    covered = {key for call in calls for key in (*call.arrays, call.output) if key}
    assert covered == parameters_of(name) - NOT_ARRAYS


@pytest.mark.parametrize("name", DISPATCHED)
def test_it_passes_for_a_function(name):
    function = function_named(name)
    assert function.__name__ == function.__qualname__ == name.split(".")[-1]
    assert inspect.isroutine(function)
    assert function.__name__ in repr(function)
    assert inspect.signature(function) == inspect.signature(function.__wrapped__)
    assert weakref.ref(function)() is function
    assert copy.deepcopy(function) is function
    for protocol in range(pickle.HIGHEST_PROTOCOL + 1):
        assert pickle.loads(pickle.dumps(function, protocol)) is function
    shown = pydoc.plain(pydoc.render_doc(function))
    assert f"{function.__name__}(" in shown
    assert "threads" in shown
    assert function.__doc__.splitlines()[0] in shown


def test_it_is_collected_even_in_a_cycle():
    function = dispatching(lambda a: a)
    function.itself = function
    reference = weakref.ref(function)
    del function
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("function", [tenfold.sum, tenfold.take])
@pytest.mark.parametrize(
    ("args", "keywords"),
    [((), {"colour": 1}), ((0,), {"a": 1}), ((0,) * 9, {}), ((0, None, None), {"axis": 0})],
    ids=["unknown", "twice", "too many", "twice again"],
)
def test_bad_calls_get_the_same_words_on_both_routes(function, args, keywords):
    with pytest.raises(TypeError) as plain:
        function(X, *args, **keywords)
    with pytest.raises(TypeError) as foreign:
        function(memoryview(X), *args, **keywords)
    assert str(foreign.value) == str(plain.value)


@pytest.mark.parametrize(
    ("name", "first", "rest"),
    [
        ("take", "a", {"indices": [9, 1], "axis": 1}),
        ("take_along_axis", "a", {"indices": [[9, 1]], "axis": 1}),
        ("gather_nd", "a", {"indices": [[9], [1], [0]], "batch_dims": 1}),
        ("scatter_reduce", "target", {"indices": [9, 1], "axis": 1}),
        ("scatter_along_axis", "target", {"indices": [[9, 1]], "axis": 1}),
        ("scatter_nd", "target", {"indices": [[9, 0], [1, 2]]}),
    ],
)
def test_the_shortcut_past_python_keeps_every_parameter_in_its_place(name, first, rest):
    function = getattr(tenfold, name)
    own = {"fill_value": -7} if first == "a" else {"values": -7, "op": "max", "include_self": False}
    keywords = {**rest, **own, "mode": "fill", "threads": 1}
    assert keywords.keys() | {first} == parameters_of(name) - {"out"}
    expected = function.__wrapped__(X.copy(), **keywords)
    assert (expected == -7).any()
    assert_same_numpy(function(X.copy(), **keywords), expected)
    assert_same_numpy(function(**dict(reversed(keywords.items())), **{first: X.copy()}), expected)


@pytest.mark.parametrize(
    "shortcut", [(), (("a",) * 17, (), 1), (("a",), (1, 2), 1), (("a",), (), 2)]
)
def test_a_shortcut_that_would_overrun_is_refused(shortcut):
    with refused(TypeError, "shortcut"):
        tenfold._core.Dispatcher("abs", abs, abs, False, abs, *shortcut)


def test_a_missing_argument_is_named():
    with refused(TypeError, "indices"):
        tenfold.take(memoryview(X))
    with refused(TypeError, "indices"):
        tenfold.take(X, axis=0)
    with refused(TypeError, "b"):
        tenfold.add(memoryview(X))


def test_positions_mean_the_same_on_both_routes():
    out = np.zeros((3, 1))
    assert tenfold.sum(memoryview(X), 1, np.float64, out, True, 10, memoryview(KEPT)) is out
    assert out.tolist() == [[16], [27], [23]]
    assert tenfold.take(memoryview(X), [5], 1, None, "clip").tolist() == [[2], [6], [7]]


def test_an_output_that_is_no_array_is_refused():
    with refused(TypeError, "out", "memoryview"):
        tenfold.sum(X, 0, out=memoryview(np.zeros(4, np.float32)))


@each_input
def test_memory_maps_are_read_in_place(call, key, tmp_path, monkeypatch):
    np.save(tmp_path / "array.npy", call.arrays[key])
    mapped = np.load(tmp_path / "array.npy", mmap_mode="r")
    addresses = record_addresses(monkeypatch)
    assert_same_numpy(call(**{key: mapped}), call())
    assert mapped.ctypes.data in addresses
