"""The same tests run on a GPU, or with TENFOLD_TEST_EMULATOR on the emulator that it names."""

import importlib
import os
import types

import pytest
import stand_ins
from tenfold.experimental import cuda

STALL_CYCLES = 1 << 30
STALL = f"""extern "C" __global__ void stall() {{
  for (const long long start = clock64(); clock64() - start < {STALL_CYCLES};) {{}}
}}"""


def imported(name):
    needed = "TENFOLD_TEST_NEEDS_GPU" in os.environ
    return importlib.import_module(name) if needed else pytest.importorskip(name)


@pytest.fixture
def emulator():
    """None on a real GPU."""
    if not cuda.is_available():
        give_up = pytest.fail if "TENFOLD_TEST_NEEDS_GPU" in os.environ else pytest.skip
        give_up("there is no GPU, or this build has no CUDA back end")
    path = os.environ.get("TENFOLD_TEST_EMULATOR")
    started = stand_ins.Emulator(path) if path else None
    yield started
    if started:
        started.close()


@pytest.fixture
def torch(emulator, monkeypatch):
    module = imported("torch")
    if emulator:
        stand_ins.patch_torch(emulator, monkeypatch)
    return module


@pytest.fixture
def cupy(emulator, monkeypatch):
    if emulator:
        stand_ins.imitate_cupy(emulator, monkeypatch)
    return imported("cupy")


@pytest.fixture(params=["torch", "cupy"])
def gpu(request):
    """Either library, behind the few things that the tests ask of it."""
    module = request.getfixturevalue(request.param)
    if request.param == "cupy":
        return types.SimpleNamespace(
            put=module.asarray,
            get=lambda array: array.get(),
            new_stream=lambda: module.cuda.Stream(non_blocking=True),
            device=module.cuda.Device,
            stall=lambda: module.RawKernel(STALL, "stall")((1,), (1,), ()),
        )
    return types.SimpleNamespace(
        put=lambda array: module.from_numpy(array.copy()).cuda(),
        get=lambda tensor: tensor.cpu().numpy(),
        new_stream=lambda: module.cuda.stream(module.cuda.Stream()),
        device=module.cuda.device,
        stall=lambda: module.cuda._sleep(STALL_CYCLES),
    )
