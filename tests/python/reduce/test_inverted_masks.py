"""A mask that marks what is left out, as masked arrays need, against `where` of its negation."""

import numpy as np
import pytest
import tenfold
from tenfold import _core
from tenfold._reduce.operations import options_from

NAMES = sorted(_core.REDUCTIONS)
SHAPES = [((5, 301), 1), ((301, 37), 0), ((700, 3), 0), ((300, 3), 1), ((3, 9000), None)]


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i2", "i8"])
@pytest.mark.parametrize(("shape", "axis"), SHAPES)
def test_every_reduction_has_the_bits_of_the_negated_mask(shape, axis, dtype):
    random = np.random.default_rng(1)
    a = random.uniform(-3, 3, shape).astype(dtype)
    marks = random.integers(0, 2, shape, np.uint8) * np.uint8(130)
    for hidden in (marks, marks[:1], marks[:, :1], np.asfortranarray(marks).astype(np.int32)):
        kept = (hidden == 0).astype(hidden.dtype)
        keywords = {"initial": 1, "fill_value": -1}
        ops, options = tuple(_core.REDUCTIONS[name] for name in NAMES), options_from(keywords)
        got = _core.stats("stats", ops, a, axis, False, _core.Unless(hidden), None, None, options)
        wanted = tenfold.stats(a, NAMES, axis, where=kept, **keywords)
        for name, result in zip(NAMES, got, strict=True):
            np.testing.assert_array_equal(result, wanted[name], name)


def test_an_accumulator_takes_pieces_with_either_kind_of_mask():
    state = _core.Accumulator((_core.REDUCTIONS["mean"],), *[None] * 4, options_from({}))
    marks = np.array([True, False, False])
    state.update(np.array([100.0, 1, 2]), None, _core.Unless(marks), None, None, None)
    state.update(np.array([6.0, 100, 100]), None, marks, None, None, None)
    assert state.results(0, 1) == [3]
