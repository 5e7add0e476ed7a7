"""Random chunkings and checks for the tests of Dask arrays."""

import dask
import dask.array as da
import numpy as np
import pytest
from arrays import assert_same_bits, is_integral
from dask.core import flatten
from reductions import Reduction


def no_computing():
    def scheduler(*args, **keywords):
        pytest.fail("something was computed")

    return dask.config.set(scheduler=scheduler)


def random_chunks(shape, rng):
    """Up to four along each axis. Cuts may coincide or lie at an end, which gives empty chunks."""
    cuts = [np.sort(rng.integers(0, n + 1, rng.integers(4))) for n in shape]
    return tuple(tuple(np.diff([0, *c, n]).tolist()) for c, n in zip(cuts, shape, strict=True))


def chunked(a, rng):
    return da.from_array(a, random_chunks(np.shape(a), rng))


def maybe_chunked(a, rng):
    return chunked(a, rng) if isinstance(a, np.ndarray) and rng.integers(2) else a


def with_unknown_sizes(x, *axes):
    chunks = [(np.nan,) * len(c) if k in axes else c for k, c in enumerate(x.chunks)]
    return da.Array(x.dask, x.name, tuple(chunks), dtype=x.dtype)


def computed(lazy):
    """The value, once every block has proved to be what the array declares."""
    assert isinstance(lazy, da.Array)
    blocks = dask.get(dict(lazy.dask), list(flatten(lazy.__dask_keys__())))
    grid = np.empty(lazy.numblocks, object)
    for place, block in zip(np.ndindex(*lazy.numblocks), blocks, strict=True):
        declared = [sizes[i] for sizes, i in zip(lazy.chunks, place, strict=True)]
        assert block.dtype == lazy.dtype
        assert all(n == m or np.isnan(m) for n, m in zip(block.shape, declared, strict=True))
        grid[place] = block
    return np.block(grid.tolist()) if lazy.ndim else blocks[0]


def keeps_its_bits(op, result):
    return is_integral(result.dtype) or op.orders or "exact" in op.options


class OnDask(Reduction):
    """Stands in for a reduction before the oracles. It chunks its arguments at random."""

    @classmethod
    def of(cls, op, seed=0):
        own = cls(**vars(op))
        vars(own)["rng"] = np.random.default_rng(seed)
        return own

    def __call__(self, a, *args, **keywords):
        return self._through_dask(super().__call__, a, args, keywords)

    def grouped(self, a, *args, **keywords):
        return self._through_dask(super().grouped, a, args, keywords)

    def _through_dask(self, call, a, args, keywords):
        rng = self.rng
        with no_computing(), dask.config.set(split_every=int(rng.choice([2, 3, 8]))):
            lazy = call(
                chunked(a, rng),
                *(maybe_chunked(value, rng) for value in args),
                **{key: maybe_chunked(value, rng) for key, value in keywords.items()},
            )
        result, in_memory = computed(lazy), call(a, *args, **keywords)
        assert type(result) is type(in_memory)
        assert (lazy.dtype, lazy.shape) == (in_memory.dtype, in_memory.shape)
        if keeps_its_bits(self, result):
            assert_same_bits(result, in_memory)
        return result
