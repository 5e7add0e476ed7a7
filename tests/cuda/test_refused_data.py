"""What the host reads with its gaps, labels or units is never read without them on a GPU."""

import numpy as np
import pytest
import tenfold
from tenfold.experimental import cuda

VALUES = np.array([1.0, 299.0, 2.0])
INDICES = np.array([2, 7])


def uses_of(gpu, held):
    """Each place in which a call takes an array."""
    plain = gpu.put(VALUES)
    return [
        lambda: cuda.sum(held),
        lambda: cuda.multiply(held, plain),
        lambda: cuda.multiply(plain, held),
        lambda: cuda.multiply(plain, plain, out=held),
        lambda: cuda.take(held, gpu.put(INDICES), mode="clip"),
        lambda: cuda.take(plain, held),
    ]


@pytest.mark.parametrize(
    ("library", "hold"),
    [
        ("numpy", lambda np: np.ma.array(VALUES, mask=[0, 1, 0])),
        ("numpy", lambda np: np.ma.masked),
        ("numpy", lambda np: np.datetime64("2024-03-01")),
        ("pandas", lambda pd: pd.Series(VALUES)),
        ("pandas", lambda pd: pd.NA),
        ("xarray", lambda xr: xr.DataArray(VALUES)),
        ("astropy.units", lambda units: 2.0 * units.km),
        ("pint", lambda pint: pint.Quantity(2.0, "km")),
    ],
)
def test_containers(gpu, library, hold):
    for use in uses_of(gpu, hold(pytest.importorskip(library))):
        with pytest.raises(TypeError, match="expected a PyTorch tensor or a CuPy array"):
            use()


@pytest.mark.parametrize("unit", ["s", "ns"])
def test_a_duration_is_no_factor(gpu, unit):
    with pytest.raises(TypeError, match="timedelta64"):
        cuda.multiply(gpu.put(VALUES), np.timedelta64(2, unit))


def test_a_subclass_with_rules_of_its_own(cupy):
    class Metres(cupy.ndarray):
        def __array_ufunc__(self, *_):
            raise NotImplementedError

    held = cupy.asarray(VALUES).view(type=Metres)
    for call in (lambda: cuda.sum(held), lambda: cuda.multiply(cupy.asarray(VALUES), 2, held)):
        with pytest.raises(TypeError, match="Metres overrides NumPy's functions"):
            call()


@pytest.mark.filterwarnings("ignore:The PyTorch API of MaskedTensors")
def test_a_masked_tensor(torch, emulator, monkeypatch):
    data = torch.from_numpy(VALUES)
    held = torch.masked.masked_tensor(*(x if emulator else x.cuda() for x in (data, data < 100)))
    if emulator:
        monkeypatch.setattr(type(held), "is_cuda", True)
        monkeypatch.setattr(type(held), "get_device", lambda _: 0)
    with pytest.raises(TypeError, match="masked tensors are not supported"):
        cuda.sum(held)


@pytest.mark.parametrize("fill", [np.ma.masked, np.timedelta64(2, "s"), "1"], ids=repr)
def test_a_fill_value_that_is_no_plain_number(gpu, fill):
    with pytest.raises((TypeError, ValueError), match="take: "):
        cuda.take(gpu.put(VALUES), gpu.put(INDICES), mode="fill", fill_value=fill)


def test_a_fill_value_on_the_gpu(gpu):
    with pytest.raises(TypeError, match=r"fill_value must be a number.*\.item\(\)"):
        cuda.take(gpu.put(VALUES), gpu.put(INDICES), mode="fill", fill_value=gpu.put(np.array(5.0)))


def test_scatters(gpu):
    target = gpu.put(VALUES)
    for name in ("scatter_reduce", "scatter_along_axis", "take_gradient", "embedding_bag"):
        with pytest.raises(AttributeError, match=f"{name} has no GPU form"):
            getattr(cuda, name)
    for operands in [(target, [0], [5.0]), (VALUES.copy(), [0, 1, 2], target)]:
        with pytest.raises(TypeError, match=r"tenfold\.experimental\.cuda"):
            tenfold.scatter_reduce(*operands)
    assert gpu.get(target).tolist() == VALUES.tolist()
