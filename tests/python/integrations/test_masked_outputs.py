"""A masked output changes the arrays that share its values, and no other."""

import numpy as np
import pytest
import tenfold
from support import refused

SECOND_MASKED = np.ma.array([1.0, -999], mask=[0, 1])
WRITERS = {
    "add": lambda out: tenfold.add(SECOND_MASKED, 0, out=out),
    "take": lambda out: tenfold.take(SECOND_MASKED, [0, 1], out=out),
    "max": lambda out: tenfold.max(SECOND_MASKED[None], 0, out=out),
    "accumulate": lambda out: tenfold.sum([[1.0, 0]], 0, out=out, accumulate=True),
    "scatter": lambda out: tenfold.scatter_reduce(out, [0], [1.0]),
}
VIEWS = {
    "row": ((2, 2), lambda x: x[0]),
    "column": ((2, 2), lambda x: x.T[1]),
    "only row": ((1, 2), lambda x: x[0]),
    "slice": (2, lambda x: x[:]),
    "flat": ((2, 1), lambda x: x.reshape(2)),
}
each_writer = pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
each_view = pytest.mark.parametrize(("shape", "view"), VIEWS.values(), ids=VIEWS)


@each_writer
def test_an_array_that_shares_only_the_mask_is_left_alone(write):
    for values in [0.0, 0], np.zeros(2):
        mask = np.array([True, False])
        other = np.ma.array([-999.0, 2], mask=mask)
        for shared in mask, other.mask:
            assert write(np.ma.array(values, mask=shared))[0] == 1
            assert other.tolist() == [None, 2]
        out = other.copy()
        borrower = np.ma.array([-999.0, 2], mask=out.mask)
        write(out)
        assert borrower.tolist() == [None, 2]


@each_writer
def test_part_of_a_buffer_under_the_whole_of_another_mask_is_refused(write):
    buffer = np.zeros((2, 2))
    other = np.ma.array([-999.0, 2], mask=[True, False])
    whole = np.ma.array(buffer[1], mask=[True, False])
    for out in np.ma.array(buffer[0], mask=other.mask), whole[:]:
        with refused(ValueError, "view", "out.mask.copy()"):
            write(out)
        assert not buffer.any()
    assert write(np.ma.array(buffer[0], mask=other.mask.copy()))[0] == write(whole)[0] == 1
    assert other.tolist() == [None, 2]


@each_writer
@each_view
def test_a_view_writes_through(write, shape, view):
    whole = np.ma.masked_all(shape)
    out = write(view(whole))
    assert out[0] == 1
    assert view(whole).tolist() == out.tolist()


@pytest.mark.parametrize("name", ["add", "take", "max"])
@each_view
def test_a_view_of_an_array_with_no_mask_is_refused_before_it_is_written(name, shape, view):
    for whole in np.ma.zeros(shape), np.ma.zeros(shape).copy():
        out = tenfold.add([0.0, 0], 0, out=view(whole))
        with refused(ValueError, name, "view", ".mask = False"):
            WRITERS[name](out)
        assert not whole.any()
        whole.mask = False
        WRITERS[name](view(whole))
        assert view(whole).tolist() == [1, None]


def test_an_array_with_no_mask_receives_one():
    owner, reshaped = np.zeros(2), np.zeros((2, 1)).reshape(2)
    for out in np.ma.zeros(2), np.ma.zeros((2, 1)).reshape(2), *map(np.ma.array, (owner, reshaped)):
        assert WRITERS["take"](out).tolist() == [1, None]
    in_place = np.ma.array(np.zeros((2, 1)).reshape(2))
    assert tenfold.add(in_place, SECOND_MASKED, out=in_place) is in_place
    assert in_place.tolist() == [1, None]
