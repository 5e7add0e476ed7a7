"""An Accumulator whose pieces are blocks of a whole, cut along any axes and given in any order."""

import itertools
import pickle

import numpy as np
import pytest
from arrays import LAYOUTS, assert_same_bits, mask, values
from blocks import blocks_of, merged
from oracle import Expected
from reductions import BY_NAME, every_reduction
from support import refused
from tenfold import Accumulator

AXES = [None, 1, (2, 0), (0, 1), (-1, 1), ()]
ARG_FORMS = ["argmin", "argmax", "nanargmin", "nanargmax"]


def in_blocks(names, a, axis, seed, where=None, **keywords):
    rng = np.random.default_rng(seed)
    parts = [Accumulator(names, axis, **keywords) for _ in range(3)]
    layouts = itertools.cycle(LAYOUTS.values())
    for index, offset in blocks_of(a.shape, axis, rng):
        parts[rng.integers(3)].update(
            next(layouts)(a[index]),
            offset,
            whole_shape=a.shape,
            where=None if where is None else where[index],
        )
    return merged(parts).result()


@every_reduction
def test_every_reduction(op):
    for seed, axis in enumerate(AXES):
        dtype = op.dtypes[-1 - 2 * seed]
        a = values((5, 4, 6), dtype, op.flavours[seed % len(op.flavours)], seed)
        Expected(op, a, axis).check(in_blocks(op.name, a, axis, seed, **op.options))


@pytest.mark.parametrize("name", ARG_FORMS)
@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize("flavour", ["ties", "ties with gaps", "special"])
def test_ties_nan_and_masks_go_by_the_index_in_the_whole(name, last, flavour):
    op = BY_NAME[name].using(last=last, fill_value=-1)
    for seed, axis in enumerate(AXES[:-1] * 2):
        a = values((5, 4, 6), ["f2", "f4", "f8", "i1"][seed % 4], flavour, seed)
        where = mask(a.shape, 0.1, seed) if seed % 2 else None
        result = in_blocks(name, a, axis, seed, where, **op.options)
        Expected(op, a, axis, where=where).check(result)


@pytest.mark.parametrize("last", [False, True])
@pytest.mark.parametrize(
    ("shape", "axis"), [((700, 900), None), ((9, 11, 3001), (0, 1)), ((3001, 9, 11), (1, 2))]
)
def test_large_blocks_and_results_that_share_a_state(shape, axis, last):
    a, names = values(shape, "f4", "ties"), ["argmax", "max", "nanargmax", "argmin"]
    results = in_blocks(names, a, axis, 1, last=last, threads=3)
    for name in names:
        options = {"last": last} if "arg" in name else {}
        assert_same_bits(results[name], BY_NAME[name](a, axis, **options))


def test_indices_beyond_32_bits_and_kept_extents_that_are_not_read():
    accumulator = Accumulator("argmax", (1, 2))
    accumulator.update([[[1, 2], [3, 9]]], 5 * 2**30 + 7, whole_shape=[0, 2**30, 2**30])
    assert accumulator.result().tolist() == [6 * 2**30 + 8]


@pytest.mark.parametrize(
    ("error", "word", "offset", "whole_shape"),
    [
        (ValueError, "offset", None, (4, 6)),
        (ValueError, "negative", -1, (4, 6)),
        (ValueError, "rank", 0, (24,)),
        (ValueError, "rank", 0, 24),
        (ValueError, "rank", 0, ()),
        (ValueError, "fit", 0, (1, 6)),
        (ValueError, "fit", 0, (4, 0)),
        (ValueError, "fit", 0, (4, -6)),
        (ValueError, "fit", 4, (4, 6)),
        (ValueError, "fit", 18, (4, 6)),
        (ValueError, "fit", 24, (4, 6)),
        (ValueError, "2^61", 0, (2**40, 2**40)),
        (TypeError, "integer", 0, (4, 6.0)),
    ],
)
def test_a_block_that_does_not_fit_changes_nothing(error, word, offset, whole_shape):
    accumulator = Accumulator("argmax").update([[1, 2]], 7, whole_shape=(4, 6))
    before = pickle.dumps(accumulator)
    with refused(error, "Accumulator", word):
        accumulator.update(np.full((2, 3), 9), offset, whole_shape=whole_shape)
    assert pickle.dumps(accumulator) == before


def test_blocks_belong_to_one_whole():
    def block(whole_shape):
        return Accumulator("argmax").update([[1], [2]], 0, whole_shape=whole_shape)

    for other in (None, (2, 5)):
        with refused(ValueError, "Accumulator", "whole_shape"):
            block((2, 2)).update([[9], [3]], 1, whole_shape=other)
        with refused(ValueError, "Accumulator", "whole_shape"):
            block((2, 2)).merge(block(other))
