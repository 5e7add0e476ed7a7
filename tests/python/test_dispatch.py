"""The dispatcher in front of each function, and a call of each for the tests of foreign arrays."""

import copy
import gc
import inspect
import pickle
import pydoc
import weakref
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np
import pytest
import tenfold
from support import refused
from tenfold._foreign.dispatch import dispatching

PUBLIC = [
    *(name for name in tenfold.__all__ if callable(getattr(tenfold, name))),
    *(f"quantized.{name}" for name in tenfold.quantized.__all__),
]
WITHOUT_ARRAYS = {"flox_aggregation", "get_num_threads", "set_num_threads", "info"}
DISPATCHED = [name for name in PUBLIC if name not in {*WITHOUT_ARRAYS, "Accumulator"}]
NOT_ARRAYS = set(
    """accumulate axis batch_dims conjugate correction ddof dtype exact fill_value include_self
    initial keepdims last mode names num_groups offset op ord out_scale out_zero_point padding_index
    scale self shape size sparse threads whole_shape zero_point""".split()  # noqa: SIM905
)


def function_named(name):
    return attrgetter(name)(tenfold)


def parameters_of(name):
    function = tenfold.Accumulator.update if name == "Accumulator" else function_named(name)
    return set(inspect.signature(function).parameters)


@dataclass
class Call:
    """A valid call. `given` replaces some of its arrays, or adds arguments."""

    name: str
    arrays: dict
    options: dict = field(default_factory=dict)

    def __call__(self, **given):
        arrays = {key: array.copy() for key, array in self.arrays.items()} | given
        if self.name == "Accumulator":
            return tenfold.Accumulator(**self.options).update(**arrays).result()
        return function_named(self.name)(**self.options | arrays)

    @property
    def inputs(self):
        return [key for key in self.arrays if key != "target"]

    @property
    def output(self):
        if self.options.get("sparse"):
            return None
        return next((key for key in ("out", "target") if key in parameters_of(self.name)), None)

    def fresh_output(self):
        return self.arrays["target"].copy() if self.output == "target" else np.zeros_like(self())


X = np.array([[3, 1, 4, 2], [5, 9, 2, 6], [5, 3, 8, 7]], np.float32)
Y = X[::-1] + 1
KEPT = np.array([[1, 1, 0, 1], [0, 1, 1, 1], [1, 0, 1, 0]], bool)
ROWS = np.array([2, 0, 2])
COLUMNS = np.array([[3, 0, 1, 2], [1, 1, 0, 3], [2, 3, 3, 0]])


def reduction_calls(name):
    parameters = parameters_of(name)
    options = {"axis": 1} | ({"initial": 2} if "initial" in parameters else {})
    arrays = {"a": X, "where": KEPT}
    yield Call(name, arrays | ({"weights": Y} if "weights" in parameters else {}), options)
    if "mean" in parameters:
        yield Call(name, arrays | {"mean": X[:, :1].copy()}, options)


CALLS = [
    *(call for name in (*tenfold._core.REDUCTIONS, "minmax") for call in reduction_calls(name)),
    *(Call(name, {"a": X, "b": Y}) for name in ("add", "subtract", "multiply", "divide")),
    Call("stats", {"a": X, "where": KEPT, "weights": Y}, {"names": ["mean", "var"], "axis": 1}),
    Call("stats", {"a": X}, {"names": ["minmax", "argmax", "sum"]}),
    Call("Accumulator", {"chunk": X, "where": KEPT, "weights": Y}, {"op": "mean", "axis": 0}),
    Call("Accumulator", {"chunk": X, "labels": ROWS}, {"op": "sum", "axis": 0, "num_groups": 3}),
    Call("sum_product", {"a": X, "b": Y, "where": KEPT}, {"axis": 1}),
    Call("sum_to_shape", {"a": X, "where": KEPT}, {"shape": (1, 4)}),
    Call("group_reduce", {"a": X, "labels": ROWS, "weights": Y}, {"op": "mean", "fill_value": 0}),
    Call("take", {"a": X, "indices": ROWS}, {"axis": 0}),
    Call("take_along_axis", {"a": X, "indices": COLUMNS}),
    Call("gather_nd", {"a": X, "indices": np.array([[2, 3], [0, 1]])}),
    Call("scatter_reduce", {"target": X, "indices": ROWS, "values": Y}),
    Call("scatter_along_axis", {"target": X, "indices": COLUMNS, "values": Y}, {"axis": 1}),
    Call("scatter_nd", {"target": X, "indices": ROWS.reshape(3, 1), "values": Y}),
    Call("take_gradient", {"grad": X, "indices": ROWS}, {"size": 5}),
    Call("take_gradient", {"grad": X, "indices": ROWS}, {"size": 5, "sparse": True}),
    Call(
        "embedding_bag",
        {"table": X, "indices": ROWS, "offsets": np.array([0, 2]), "weights": Y[0, :3].copy()},
    ),
    Call(
        "quantized.reduce",
        {"codes": X.astype(np.uint8)},
        {"op": "mean", "axis": 1, "scale": 0.5, "zero_point": 3},
    ),
]
each_call = pytest.mark.parametrize("call", CALLS, ids=attrgetter("name"))
each_input = pytest.mark.parametrize(
    ("call", "key"),
    [pytest.param(call, key, id=f"{call.name}-{key}") for call in CALLS for key in call.inputs],
)
each_output = pytest.mark.parametrize(
    "call", [call for call in CALLS if call.output], ids=attrgetter("name")
)


def leaves(result):
    if isinstance(result, (dict, tuple)):
        parts = result.values() if isinstance(result, dict) else result
        return [leaf for part in parts for leaf in leaves(part)]
    return [result]


def assert_same_numpy(actual, expected):
    for got, wanted in zip(leaves(actual), leaves(expected), strict=True):
        assert type(got) is type(wanted)
        np.testing.assert_array_equal(got, wanted, strict=True)


def record_addresses(monkeypatch):
    """A list that gets the address of each foreign input, as the extension receives it."""
    from tenfold import _inputs

    addresses, as_array = [], _inputs.as_array

    def recording(operation, value):
        array = as_array(operation, value)
        addresses.append(array.ctypes.data)
        return array

    monkeypatch.setattr(_inputs, "as_array", recording)
    return addresses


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


@pytest.mark.parametrize("function", [tenfold.sum, tenfold.take], ids=["python", "native"])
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


def test_a_missing_argument_is_named():
    with refused(TypeError, "indices"):
        tenfold.take(memoryview(X))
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
