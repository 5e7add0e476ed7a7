"""tenfold.experimental.cuda against tenfold, on whole numbers that both compute with exactly."""

import ctypes
import re
from pathlib import Path

import numpy as np
import pytest
import samples
import tenfold
from numpy.testing import assert_array_equal
from tenfold.experimental import cuda

VALUES = np.random.default_rng(1).integers(-2, 3, (4, 5, 6))
FLOATS = VALUES.astype(np.float32)


def assert_same(actual, expected):
    assert_array_equal(actual, np.asarray(expected), strict=True)


@pytest.mark.parametrize("dtype", ["int8", "float32", "float64"])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        *[(name, {}) for name in ("sum", "prod", "mean", "min", "max", "sum_squares", "norm")],
        *[(name, {"last": last}) for name in ("argmin", "argmax") for last in (False, True)],
        ("norm", {"ord": 1}),
        ("norm", {"ord": np.inf}),
        ("mean", {"dtype": np.float16}),
    ],
)
def test_reductions(gpu, name, options, dtype):
    a = VALUES.astype(dtype)
    for where in [{}, {"axis": -1}, {"axis": (2, 0), "keepdims": True}]:
        result = getattr(cuda, name)(gpu.put(a)[:, 1::2], **where, **options)
        assert_same(gpu.get(result), getattr(tenfold, name)(a[:, 1::2], **where, **options))


@pytest.mark.parametrize("mode", ["clip", "wrap", "fill"])
@pytest.mark.parametrize("axis", [None, 0, -2])
def test_take(gpu, mode, axis):
    indices = np.array([[0, -1], [700, -9]])
    options = {"mode": mode, "fill_value": 2.5 if mode == "fill" else None}
    taken = cuda.take(gpu.put(FLOATS), gpu.put(indices), axis, **options)
    assert_same(gpu.get(taken), tenfold.take(FLOATS, indices, axis, **options))


def test_a_bad_index_leaves_the_output_alone(gpu):
    out = gpu.put(FLOATS[:2])
    with pytest.raises(IndexError, match="index 4 at position 1 is out of bounds for axis 0"):
        cuda.take(gpu.put(FLOATS), gpu.put(np.array([3, 4])), 0, out)
    assert_same(gpu.get(out), FLOATS[:2])


def test_multiply(gpu):
    z = (FLOATS + 1j * FLOATS[::-1]).astype(np.complex64)
    assert_same(gpu.get(cuda.multiply(gpu.put(z), gpu.put(z[0]), conjugate=True)), z * z[0].conj())
    assert_same(gpu.get(cuda.multiply(gpu.put(VALUES), gpu.put(FLOATS))), VALUES * FLOATS)
    for number in (3, 0.1, 2j, np.float64(0.1), True):
        assert_same(
            gpu.get(cuda.multiply(number, gpu.put(FLOATS))), tenfold.multiply(number, FLOATS)
        )
    with pytest.raises(OverflowError, match="300"):
        cuda.multiply(gpu.put(VALUES.astype(np.int8)), 300)


def test_the_defaults_of_options_without_a_gpu_form_are_accepted(gpu):
    total = cuda.sum(gpu.put(FLOATS), 0, where=True, initial=None, exact=False)
    assert_same(gpu.get(total), FLOATS.sum(0))


def test_empty_arrays(gpu):
    empty = np.ones((0, 3), np.float32)
    assert_same(gpu.get(cuda.sum(gpu.put(empty), 0)), empty.sum(0))
    assert_same(gpu.get(cuda.max(gpu.put(empty), 1)), empty.max(1))
    with pytest.raises(ValueError, match="max"):
        cuda.max(gpu.put(empty), 0)


def test_outputs_that_overlap_inputs(gpu):
    a = gpu.put(FLOATS)
    assert cuda.multiply(a, a, a) is a
    cuda.sum(a, 0, out=a[1])
    cuda.take(a, gpu.put(np.array([3, 2, 1, 0])), 0, a)
    expected = FLOATS**2
    expected[1] = expected.sum(0)
    assert_same(gpu.get(a), expected[::-1])


def test_work_goes_to_the_current_stream(gpu, emulator):
    with gpu.new_stream():
        a = gpu.put(np.ones(1 << 20, np.float32))
        if not emulator:  # a kernel's first launch may compile it, or wait for all streams
            gpu.stall()
            a += 0
        gpu.get(cuda.sum(cuda.multiply(a, 3)))
        if not emulator:  # work on any other stream would overtake this addition
            gpu.stall()
            a += 1
        total = cuda.sum(cuda.multiply(a, 3))
        if emulator:
            assert (emulator.pending(emulator.stream), emulator.pending(0)) == (3, 0)
            assert set(emulator.streams_in_dlpack) <= {emulator.stream}
        assert gpu.get(total) == (3 if emulator else 6) << 20


def test_two_gpus(gpu, emulator):
    if not emulator:
        pytest.skip("a machine may have only one")
    with gpu.device(1):
        far = gpu.put(FLOATS)
    with pytest.raises(ValueError, match="one array is on GPU 0, and one on GPU 1"):
        cuda.multiply(gpu.put(FLOATS), far)
    with pytest.raises(ValueError, match="one array is on GPU 1, and one on GPU 0"):
        cuda.multiply(far, far, gpu.put(FLOATS))
    assert_same(gpu.get(cuda.sum(far, 1)), FLOATS.sum(1))


def test_refusals(gpu):
    a = gpu.put(FLOATS)
    with pytest.raises(TypeError, match=r"not numpy\.ndarray; nothing is copied"):
        cuda.multiply(a, FLOATS)
    with pytest.raises(TypeError, match=r"not builtins\.list"):
        cuda.take(a, [1])
    with pytest.raises(TypeError, match=r"tenfold\.experimental\.cuda"):
        tenfold.sum(a)
    with pytest.raises(NotImplementedError, match="type int32 from float32 has no GPU form"):
        cuda.sum(a, dtype=np.int32)
    with pytest.raises(NotImplementedError, match="type int64 from float32 has no GPU form"):
        cuda.take(a, gpu.put(np.arange(4)), 0, gpu.put(VALUES))
    with pytest.raises(np.exceptions.AxisError):
        cuda.sum(a, 3)
    with pytest.raises(ValueError, match="shape"):
        cuda.sum(a, 0, out=gpu.put(FLOATS))


def test_a_failure_of_the_gpu(gpu, emulator):
    if not emulator:
        pytest.skip("only the emulator fails on request")
    a = gpu.put(FLOATS)
    emulator.runtime.emulator_fail_after(2, 719)  # after a GPU has been found
    with pytest.raises(RuntimeError, match="failed: an emulated failure"):
        cuda.sum(a)


def test_no_context_is_created_on_the_default_gpu(cupy, emulator):
    if not emulator:
        pytest.skip("a machine may have only one")
    with cupy.cuda.Device(1):
        far = cupy.asarray(FLOATS)
    emulator.runtime.emulator_keep_only_context(1)
    total = cuda.sum(cuda.multiply(far, 2), 1)
    with pytest.raises(np.exceptions.AxisError):
        cuda.sum(far, 3)
    emulator.runtime.emulator_has_context.restype = ctypes.c_bool
    assert (emulator.runtime.emulator_has_context(0), emulator.device) == (False, 0)
    assert total.device.id == 1
    assert_same(total.get(), 2 * FLOATS.sum(1))


@pytest.mark.usefixtures("cupy")
def test_the_sample_in_the_manual():
    page = (Path(__file__).parents[2] / "docs/cuda.md").read_text("utf-8")
    (sample,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(sample, {})


@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize("name", cuda.__all__)
def test_the_sample_in_the_docstring(name):
    samples.run_docstring(getattr(cuda, name).__doc__, name)


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_reversed_views(cupy, dtype):
    a = VALUES.astype(dtype)
    assert_same(cuda.sum(cupy.asarray(a)[::-1, :, ::-2], 1).get(), a[::-1, :, ::-2].sum(1))


@pytest.mark.parametrize("name", ["sum", "mean", "prod", "max", "argmin", "norm"])
def test_any_byte_but_zero_is_true(cupy, name):
    raw = np.random.default_rng(2).integers(0, 256, (2000, 3), np.uint8)
    flags = cupy.asarray(raw).view(bool)
    for axis in (0, None):
        assert_same(
            getattr(cuda, name)(flags[1:], axis=axis).get(),
            getattr(tenfold, name)(raw[1:] != 0, axis=axis),
        )


def test_the_libraries_do_not_mix(torch, cupy):
    with pytest.raises(TypeError, match="PyTorch and CuPy cannot be mixed"):
        cuda.multiply(torch.ones(3).cuda(), cupy.asarray(np.ones(3)))


def test_unsigned_sums_have_the_type_that_the_library_expects(torch, cupy):
    assert cuda.sum(cupy.asarray(np.ones(3, np.uint8))).dtype == np.uint64
    small = torch.ones(3, dtype=torch.uint8).cuda()
    assert cuda.sum(small).dtype == torch.int64
    assert cuda.sum(small, dtype=torch.uint64).dtype == torch.uint64


def test_a_factor_of_bfloat16(torch):
    factor = pytest.importorskip("ml_dtypes").bfloat16(1.5)
    assert cuda.multiply(torch.ones(2).cuda(), factor).cpu().tolist() == [1.5, 1.5]


def test_what_is_particular_to_pytorch(torch):
    halves = torch.full((300,), 1.5, dtype=torch.bfloat16).cuda()
    assert cuda.sum(cuda.multiply(halves, 2), dtype=torch.float32).cpu().item() == 900
    assert cuda.max(halves).dtype == torch.bfloat16
    z = torch.tensor([1 + 2j]).cuda()
    assert cuda.multiply(z.conj(), z).cpu().item() == 5
    version = z._version
    cuda.multiply(z, z, z)
    assert z._version > version
    with pytest.raises(RuntimeError, match="requires grad"):
        cuda.sum(torch.ones(3).cuda().requires_grad_())
    with pytest.raises(TypeError, match=r"on cpu; move it with \.cuda\(\)"):
        cuda.multiply(z, torch.ones(1))


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "c16"])
def test_minus_zero_keeps_its_sign(gpu, dtype):
    x = np.array([1, -2], dtype)
    product = gpu.get(cuda.multiply(gpu.put(x), -0.0))
    assert product.tobytes() == tenfold.multiply(x, -0.0).tobytes()
    filled = cuda.take(gpu.put(x), gpu.put(np.array([5])), mode="fill", fill_value=-0.0)
    assert gpu.get(filled).tobytes() == np.array([-0.0], dtype).tobytes()


def test_strides_that_cupy_would_round_are_refused(cupy):
    odd = cupy.asarray(np.ones((4, 3), "f4"))[:, :2].view("c8")
    whole = cupy.asarray(np.ones((4, 1), "c8"))
    for call in (lambda: cuda.sum(odd), lambda: cuda.multiply(whole, 2, out=odd)):
        with pytest.raises(NotImplementedError, match=r"strides \(12, 8\)"):
            call()
    assert cuda.sum(odd[:1]).get() == 1 + 1j
