"""A valid call of each public function, for the tests of other libraries' arrays."""

import inspect
from dataclasses import dataclass, field
from operator import attrgetter

import numpy as np
import pytest
import tenfold
from tenfold._lines.request import PAIRS, SCANS, WINDOWS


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
        arguments = self.options | arrays
        nameless = map(arguments.pop, {"top_k": "ak", "bincount": "x"}.get(self.name, ""))
        return function_named(self.name)(*list(nameless), **arguments)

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
    Call("group_reduce", {"a": X, "labels": ROWS, "where": X != 1}, {"op": "sum"}),
    Call("group_reduce", {"a": X, "labels": ROWS}, {"op": "quantile", "q": 0.25, "fill_value": 0}),
    *(Call(f"{nan}median", {"a": X, "where": KEPT}, {"axis": 1}) for nan in ("", "nan")),
    *(
        Call(
            nan + name,
            {"a": X, "where": KEPT, "weights": Y},
            {"q": q, "axis": 1, "method": "inverted_cdf"},
        )
        for name, q in (("quantile", [0.25, 1]), ("percentile", 60))
        for nan in ("", "nan")
    ),
    Call("top_k", {"a": X}, {"k": 2}),
    *(Call(name, {"a": X}, {"window": 2, "min_count": 1}) for name in WINDOWS),
    *(Call(name, {"a": X}, {"axis": 1}) for name in SCANS),
    *(Call(name, {"x": X, "y": Y}, {"axis": 1}) for name in PAIRS),
    *(Call(name, {"x": X, "where": KEPT}, {"axis": 0}) for name in ("softmax", "log_softmax")),
    Call("layer_norm", {"x": X, "weight": Y[0].copy(), "bias": Y[1].copy(), "where": KEPT}),
    Call("rms_norm", {"x": X, "weight": Y[0].copy(), "where": KEPT}),
    Call("copy", {"a": X}),
    Call("histogram", {"a": X, "weights": Y}, {"bins": 3}),
    Call("histogram2d", {"x": X, "y": Y, "weights": Y}, {"bins": 2}),
    Call("bincount", {"x": ROWS, "weights": Y[0, :3].copy()}),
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
    from tenfold._integrations.unpacking import reading

    addresses, as_array = [], _inputs.as_array

    def recording(operation, value):
        array = as_array(operation, value)
        addresses.append(array.ctypes.data)
        return array

    for module in (_inputs, reading):
        monkeypatch.setattr(module, "as_array", recording)
    return addresses
