"""DLPack producers, made here with ctypes so that every field and flag can be set."""

import ctypes
import gc
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import tenfold
from calls import X, assert_same_numpy, each_input, each_output, record_addresses
from support import python, refused

READ_ONLY, COPIED = 1, 2
CODES = {"i": 0, "u": 1, "f": 2, "V": 4, "c": 5, "b": 6}
LEGACY, VERSIONED = b"dltensor", b"dltensor_versioned"


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


class Legacy(ctypes.Structure):
    _fields_ = (("tensor", Tensor), ("context", ctypes.c_void_p), ("deleter", ctypes.c_void_p))


class Versioned(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("tensor", Tensor),
    )


Destructor = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, Destructor)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class Producer:
    """Exports `array`, with `fields` in place of the true ones."""

    def __init__(self, array, flags=0, major=1, **fields):
        extents = ctypes.c_int64 * array.ndim
        true_fields = {
            "data": array.ctypes.data,
            "device": 1,
            "ndim": array.ndim,
            "code": CODES[array.dtype.kind],
            "bits": 8 * array.itemsize,
            "lanes": 1,
            "shape": extents(*array.shape),
            "strides": extents(*(stride // array.itemsize for stride in array.strides)),
        }
        self.array, self.tensor = array, Tensor(**true_fields | fields)
        self.managed = Versioned(major=major, flags=flags, tensor=self.tensor)
        self.destructor = Destructor()

    def __dlpack__(self, *, max_version=None):
        assert max_version[0] >= 1
        return new_capsule(ctypes.addressof(self.managed), VERSIONED, self.destructor)

    def __dlpack_device__(self):
        return self.tensor.device, 0


class LegacyProducer(Producer):
    def __dlpack__(self, stream=None):
        self.managed = Legacy(tensor=self.tensor)
        return new_capsule(ctypes.addressof(self.managed), LEGACY, self.destructor)


@each_input
def test_inputs_are_read_in_place(call, key, monkeypatch):
    array, addresses = call.arrays[key].copy(), record_addresses(monkeypatch)
    for producer in (Producer(array), Producer(array, READ_ONLY), LegacyProducer(array)):
        addresses.clear()
        assert_same_numpy(call(**{key: producer}), call())
        assert array.ctypes.data in addresses


@each_output
def test_outputs_are_written_only_if_the_capsule_allows(call):
    array = call.fresh_output()
    for producer in (Producer(array, READ_ONLY), Producer(array, COPIED), LegacyProducer(array)):
        with refused(ValueError, call.name, call.output, "read-only"):
            call(**{call.output: producer})
    np.testing.assert_array_equal(array, call.fresh_output())
    producer = Producer(array)
    assert call(**{call.output: producer}) is producer
    np.testing.assert_array_equal(array, call())


@pytest.mark.parametrize("dtype", [*"?bhiqBHIQefdFD", ml_dtypes.bfloat16])
def test_types(dtype):
    array = (X % 5).astype(dtype)
    taken = tenfold.take(Producer(array), [2, 0], 0)
    assert taken.dtype == array.dtype
    assert taken.tobytes() == array[[2, 0]].tobytes()


@pytest.mark.parametrize(
    "view",
    [X.T, X[::-1, ::-2], X[1:, 1:], np.broadcast_to(X[0], (5, 4)), X[1, 2, ...], X[:0]],
    ids=["transposed", "reversed", "corner", "broadcast", "scalar", "empty"],
)
def test_layouts(view):
    assert_same_numpy(tenfold.add(Producer(view), 1), view + np.float32(1))


def test_optional_fields():
    assert tenfold.sum(Producer(X.T, strides=None), 1).tolist() == X.reshape(4, 3).sum(1).tolist()
    assert tenfold.sum(Producer(X[0], byte_offset=16)) == X[1].sum()
    assert tenfold.sum(Producer(X[:0], data=None), 0).tolist() == [0] * 4
    unaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1)
    assert tenfold.sum(Producer(unaligned)) == X.sum()


@pytest.mark.parametrize("device", [3, 11])
def test_pinned_memory_is_read(device):
    assert tenfold.sum(Producer(X, device=device)) == X.sum()


@pytest.mark.parametrize("device", [2, 8, 10, 13])
def test_other_devices_are_refused(device):
    class Downloading(Producer):
        def __array__(self, dtype=None, copy=None):
            raise AssertionError("copied from the device")

    class Misreporting(Producer):
        def __dlpack_device__(self):
            return 1, 0

    for kind in (Producer, LegacyProducer, Downloading, Misreporting):
        with refused(TypeError, "sum", device, "CPU"):
            tenfold.sum(kind(X, device=device))
        with refused(TypeError, "sum", device, "CPU"):
            tenfold.sum(X, (), out=kind(X.copy(), device=device))


@pytest.mark.parametrize(
    ("fields", "error", "word"),
    [
        ({"major": 2}, TypeError, "version"),
        ({"lanes": 4}, TypeError, "lanes"),
        ({"bits": 8}, TypeError, "bits"),
        ({"code": 3}, TypeError, "code"),
        ({"data": None}, TypeError, "data"),
        ({"data": None, "byte_offset": 16}, TypeError, "data"),
        ({"ndim": -1}, ValueError, "sum"),
        ({"ndim": 33, "shape": (ctypes.c_int64 * 33)(), "strides": None}, ValueError, "sum"),
        ({"shape": None}, ValueError, "sum"),
        ({"shape": (ctypes.c_int64 * 2)(3, -4)}, ValueError, "sum"),
        ({"strides": (ctypes.c_int64 * 2)(2**62, 1)}, ValueError, "sum"),
    ],
)
def test_bad_capsules_are_refused(fields, error, word):
    with refused(error, word):
        tenfold.sum(Producer(X, **fields))


def test_a_producer_that_cannot_export():
    class Refusing(Producer):
        def __dlpack__(self, **_):
            raise BufferError("not today")

    class Converting(Refusing):
        def __array__(self, dtype=None, copy=None):
            return self.array

    class Confused(Producer):
        def __dlpack__(self, **_):
            return None

    with refused(BufferError, "not today"):
        tenfold.sum(Refusing(X))
    with refused(TypeError, "capsule"):
        tenfold.sum(Confused(X))
    assert tenfold.sum(Converting(X)) == X.sum()
    with refused(BufferError, "not today"):  # what __array__ gives may be a copy
        tenfold.sum(X, (), out=Converting(X.copy()))


@pytest.mark.parametrize("kind", [Producer, LegacyProducer])
def test_each_capsule_is_released_once_and_after_use(kind):
    producer, released = kind(X.copy()), []

    def release(capsule):
        released.append(capsule)
        producer.array[:] = 0

    producer.destructor = Destructor(release)
    result = tenfold.sum(producer, ())
    assert len(released) == 1
    np.testing.assert_array_equal(result, X)
    del result
    gc.collect()
    assert len(released) == 1


def test_lists_of_producers():
    assert tenfold.sum([[Producer(X[0])], [X[1]]], 0).tolist() == [[8, 10, 6, 8]]
    with refused(TypeError, "CPU"):
        tenfold.sum([Producer(X, device=2)])


def test_an_output_may_overlap_an_input():
    array = np.arange(6.0)
    tenfold.add(Producer(array[:-1]), 10, out=Producer(array[1:]))
    assert array.tolist() == [0, 10, 11, 12, 13, 14]


def test_bfloat16_without_ml_dtypes_names_the_package():
    code = """if True:
        import sys, numpy as np, tenfold, test_dlpack
        sys.modules["ml_dtypes"] = None
        tenfold.sum(test_dlpack.Producer(np.zeros(2, np.uint16), code=4))"""
    folder = str(Path(__file__).parent)
    done = python("-c", f"import sys; sys.path.insert(0, {folder!r})\n{code}", check=False)
    assert "TypeError: sum: bfloat16 in NumPy needs the package ml_dtypes" in done.stderr
