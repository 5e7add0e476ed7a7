"""Element types, seeded values, and the same values in awkward layouts."""

import ctypes
import mmap

import ml_dtypes
import numpy as np

BOOL = np.dtype(bool)
BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("f2"), BFLOAT16, np.dtype("f4"), np.dtype("f8")]
COMPLEX = [np.dtype("c8"), np.dtype("c16")]
DTYPES = [BOOL, *INTEGERS, *FLOATS, *COMPLEX]

FLAVOURS = ["spread", "ties", "special"]


def native(dtype):
    return dtype if dtype.isnative else dtype.newbyteorder()


def is_integral(dtype):
    return dtype.kind in "biu"


def can_swap(dtype):
    return dtype.itemsize > 1 and dtype != BFLOAT16


def values(shape, dtype, flavour="spread", seed=0):
    """Random values of one flavour.

    spread: an integer's whole range, or floats of many magnitudes. ties: a few values, both zeros
    among them. special: NaN, infinities or an integer's limits, here and there. factors: values
    whose long products neither vanish nor overflow. mostly zero, rarely zero: all but three values.
    Any of these followed by " with gaps": a third of the floats are NaN.
    """
    dtype, rng = np.dtype(dtype), np.random.default_rng(seed)
    size = int(np.prod(shape))
    if flavour.endswith(" with gaps"):
        flat = values(size, dtype, flavour.removesuffix(" with gaps"), seed)
        if not is_integral(dtype):
            gaps = [complex(np.nan, 1), complex(np.inf, np.nan)] if dtype in COMPLEX else [np.nan]
            chosen = np.random.default_rng([seed, 1]).random(size) < 1 / 3
            flat[chosen] = rng.choice(gaps, np.count_nonzero(chosen))
    elif flavour.endswith(" zero"):
        # One bit, anywhere in the element, decides; a float's sign bit alone is still zero.
        flat, rows = np.zeros(size, dtype), np.arange(size)
        some = rng.integers(0, max(size, 1), min(size, 3))
        rows = some if flavour == "mostly zero" else np.delete(rows, some)
        places = rows * dtype.itemsize + rng.integers(0, dtype.itemsize, rows.size)
        flat.view("u1")[places] = 1 << rng.integers(0, 7 + is_integral(dtype), rows.size)
        if not is_integral(dtype):
            flat[::2] = -flat[::2]
    elif dtype == BOOL:
        zeros = {"spread": 3, "ties": 100}.get(flavour, 0)
        flat = rng.choice(np.array([0] * zeros + [1, 2, 255], "u1"), size).view(bool)
    elif dtype in INTEGERS:
        limits = np.iinfo(dtype)
        flat = rng.integers(limits.min, limits.max, size, dtype, endpoint=True)
        if flavour == "ties":
            flat %= 3
        elif flavour == "special":
            flat = rng.choice(np.array([limits.min, limits.max, limits.max - 1], dtype), size)
        elif flavour == "factors":
            flat |= 1
    elif dtype in COMPLEX and flavour == "factors":
        flat = np.exp(rng.uniform(-0.2, 0.2, size) + 1j * rng.uniform(0, 7, size)).astype(dtype)
    elif dtype in COMPLEX:
        # Finite only: libraries differ on which part of a complex result is NaN.
        flavour = "spread" if flavour == "special" else flavour
        flat = values(2 * size, f"f{dtype.itemsize // 2}", flavour, seed).view(dtype)
    elif flavour == "factors":
        flat = (np.exp(rng.uniform(-0.2, 0.2, size)) * rng.choice([-1, 1], size)).astype(dtype)
    elif flavour == "ties":
        flat = rng.choice([0.0, -0.0, rng.choice([-1.0, 1.0])], size).astype(dtype)
    else:
        reach = 3 if dtype.itemsize == 2 else 20
        flat = np.ldexp(rng.standard_normal(size), rng.integers(-reach, reach, size)).astype(dtype)
        if flavour == "special" and size:
            flat[rng.integers(0, size, 3)] = rng.choice([np.nan, -np.nan, np.inf, -np.inf], 3)
    return flat.reshape(shape)


def mask(shape, share=0.6, seed=0):
    """Random bools, about `share` of them true, and those with any non-zero byte."""
    rng = np.random.default_rng([seed, 2])
    true = rng.choice(np.array([1, 2, 128, 255], "u1"), shape)
    return np.where(rng.random(shape) < share, true, np.uint8(0)).view(bool)


def plain(a):
    """A native, row-major copy, with bools of 0 and 1."""
    a = np.asarray(a)
    return np.array(a.view("u1") != 0 if a.dtype == BOOL else a, native(a.dtype), order="C")


def bits(a):
    """What must repeat: type, shape and bytes, NaN payloads aside."""
    a = np.array(a, native(np.asarray(a).dtype), order="C")
    flat = a.reshape(-1)
    if a.dtype in COMPLEX:
        flat = flat.view(f"f{a.itemsize // 2}")
    if flat.dtype in FLOATS:
        flat[np.isnan(flat)] = np.nan
    return a.dtype, a.shape, flat.tobytes()


def assert_same_bits(got, want):
    same = bits(got) == bits(want)  # kept out of the assert, where pytest would diff megabytes
    assert same, f"{got!r}\nis not\n{want!r}"


def spaced(a, pitch, offset=0):
    """A copy whose elements lie `pitch` bytes apart, from `offset` past a 128-byte boundary."""
    memory = np.full(a.size * pitch + offset + 128, 0x7F, "u1")
    start = -memory.ctypes.data % 128 + offset
    strides = [pitch * int(np.prod(a.shape[k + 1 :])) for k in range(a.ndim)]
    copy = np.ndarray(a.shape, a.dtype, memory, start, strides)
    copy[...] = a
    return copy


# Each keeps the values and the shape.
LAYOUTS = {
    "C": lambda a: np.array(a, order="C"),
    "Fortran": lambda a: np.array(a, order="F"),
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "every other": lambda a: spaced(a, 2 * a.itemsize),
    "unaligned": lambda a: spaced(a, a.itemsize, 1),
    "odd pitch": lambda a: spaced(a, a.itemsize + 1),
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()) if can_swap(a.dtype) else a.copy(),
}


class Fence:
    """Memory between two inaccessible pages: to touch a byte beyond either end is to crash."""

    def __init__(self, pages=32):
        page = mmap.PAGESIZE
        memory = np.frombuffer(mmap.mmap(-1, (pages + 2) * page), "u1")
        mprotect = ctypes.CDLL(None).mprotect
        mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
        for guard in (0, pages + 1):
            assert mprotect(memory.ctypes.data + guard * page, page, 0) == 0
        self._memory = memory[page:-page]

    def place(self, a, at_end=True):
        """A row-major copy against one of the pages, valid until the next."""
        assert a.nbytes <= self._memory.size
        start = self._memory.size - a.nbytes if at_end else 0
        copy = np.ndarray(a.shape, a.dtype, self._memory, start)
        copy[...] = a
        return copy
