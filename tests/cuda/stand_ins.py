"""A GPU for Python over the emulator: an imitation of CuPy, and patches for PyTorch's CPU build.

The memory is the host's, which the emulator is told to count as a GPU's. Work still waits on its
stream, so a result that is read without the right stream having been synchronised is wrong.
"""

import ctypes
import sys
import types
from contextlib import contextmanager

import numpy as np

_pointer_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Emulator:
    def __init__(self, path):
        self.runtime = ctypes.CDLL(path)
        self.stream = 0
        self.streams_in_dlpack = []
        self._alive = []  # as in a pool, memory outlives its array

    @property
    def device(self):
        number = ctypes.c_int()
        assert self.runtime.cudaGetDevice(ctypes.byref(number)) == 0
        return number.value

    def close(self):
        self.wait()
        self.runtime.emulator_adopt(None, ctypes.c_size_t(0), 0)

    def wait(self):
        assert self.runtime.cudaStreamSynchronize(ctypes.c_void_p(self.stream)) == 0

    def pending(self, stream):
        return self.runtime.emulator_pending(ctypes.c_void_p(stream))

    def adopt(self, owner, address, size, device):
        self._alive.append(owner)
        if size > 0:
            self.runtime.emulator_adopt(ctypes.c_void_p(address), ctypes.c_size_t(size), device)

    def relabelled(self, capsule, device):
        fields = (ctypes.c_int32 * 2).from_address(_pointer_of(capsule, b"dltensor") + 8)
        fields[:] = 2, device
        return capsule

    def new_stream(self):
        handle = ctypes.c_void_p()
        assert self.runtime.cudaStreamCreateWithFlags(ctypes.byref(handle), 1) == 0
        return handle.value

    @contextmanager
    def on_stream(self, stream):
        before, self.stream = self.stream, stream
        try:
            yield
        finally:
            self.stream = before

    @contextmanager
    def on_device(self, device):
        before = self.device
        self.runtime.cudaSetDevice(device)
        try:
            yield
        finally:
            if device != before:
                self.wait()
            self.runtime.cudaSetDevice(before)


def imitate_cupy(emulator, monkeypatch):
    class ndarray:
        def __init__(self, host, device):
            self._host, self.shape, self.dtype = host, host.shape, host.dtype
            self.device, self.strides = types.SimpleNamespace(id=device), host.strides

        def __array_function__(self, *_):
            return NotImplemented

        __array_ufunc__ = __array_function__

        def __getitem__(self, key):
            return ndarray(self._host[key], self.device.id)

        def __dlpack__(self, *, stream):
            assert self.device.id == emulator.device
            emulator.streams_in_dlpack.append(stream)
            capsule = self._host.__dlpack__()
            if address := ctypes.c_void_p.from_address(
                _pointer_of(capsule, b"dltensor") + 32
            ).value:
                strides = (ctypes.c_uint64 * self._host.ndim).from_address(address)
                # CuPy 14's unsigned division.
                strides[:] = [s % 2**64 // self.dtype.itemsize for s in self._host.strides]
            return emulator.relabelled(capsule, self.device.id)

        def __dlpack_device__(self):
            return 2, self.device.id

        def fill(self, value):
            self._host.fill(0 if value == 0 else value)  # CuPy clears the memory then

        def reshape(self, *shape):
            return ndarray(self._host.reshape(shape), self.device.id)

        def view(self, dtype=None, type=None):
            return (type or ndarray)(self._host.view(dtype or self.dtype), self.device.id)

        def get(self):
            with emulator.on_device(self.device.id):
                emulator.wait()
            return self._host.copy()

    def asarray(values):
        host = np.array(values)
        emulator.adopt(host, host.ctypes.data, host.nbytes, emulator.device)
        return ndarray(host, emulator.device)

    cupy = types.ModuleType("cupy")
    ndarray.__module__ = "cupy"
    cupy.ndarray, cupy.asarray = ndarray, asarray
    cupy.empty = lambda shape, dtype: asarray(np.full(shape, 99, dtype))
    cupy.copyto = lambda into, array: np.copyto(into._host, array.get())
    cupy.cuda = types.SimpleNamespace(
        Device=emulator.on_device,
        Stream=lambda non_blocking: emulator.on_stream(emulator.new_stream()),
        get_current_stream=lambda: types.SimpleNamespace(ptr=emulator.stream),
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)


def patch_torch(emulator, monkeypatch):
    import torch

    devices = {}
    empty, copy, to_dlpack = torch.empty, torch.Tensor.copy_, torch.utils.dlpack.to_dlpack

    def key(tensor):
        return tensor.untyped_storage()._cdata

    def placed(tensor):
        storage = tensor.untyped_storage()
        devices.setdefault(key(tensor), emulator.device)
        emulator.adopt(storage, storage.data_ptr(), storage.nbytes(), devices[key(tensor)])
        return tensor

    def capsule(tensor):
        return emulator.relabelled(to_dlpack(placed(tensor)), devices[key(tensor)])

    def empty_on(*shape, device=None, **options):
        tensor = empty(*shape, **options)
        return placed(tensor.fill_(99)) if device == f"cuda:{emulator.device}" else tensor

    for name, value in {
        "cuda": lambda self: placed(self.clone()),
        "cpu": lambda self: emulator.wait() or self.clone(),
        "copy_": lambda self, other: emulator.wait() or copy(self, other),
        "get_device": lambda self: devices[key(self)],
        "is_cuda": property(lambda self: key(self) in devices),
        "is_cpu": property(lambda self: key(self) not in devices),
    }.items():
        monkeypatch.setattr(torch.Tensor, name, value)
    for name, value in {
        "device": emulator.on_device,
        "Stream": emulator.new_stream,
        "stream": emulator.on_stream,
        "current_stream": lambda: types.SimpleNamespace(cuda_stream=emulator.stream),
    }.items():
        monkeypatch.setattr(torch.cuda, name, value)
    monkeypatch.setattr(torch, "empty", empty_on)
    monkeypatch.setattr(torch.utils.dlpack, "to_dlpack", capsule)
