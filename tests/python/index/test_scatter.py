"""The three scatters, against a plain loop in exact arithmetic."""

import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, DTYPES, FLAVOURS, LAYOUTS, Fence, assert_same_bits, is_integral, values
from hypothesis import given, settings
from hypothesis import strategies as st
from indexing import MODES, WIDE_INDICES, cases, every_mode, places, take_places
from numpy.testing import assert_array_equal
from oracle import numbers
from scatters import check_scatter, every_op, every_scatter, kind, scatter, scatter_1d, target_types
from strategies import rarely, views
from support import refused


def flavours(op, source, target):
    if op != "prod":
        return FLAVOURS
    # A float cannot hold the product of many large integers.
    return ["ties"] if is_integral(source) and not is_integral(target) else ["factors", "ties"]


@every_scatter
@every_op
@settings(max_examples=30)
@given(data=st.data())
def test_random_views(name, op, data):
    dtype, mode = (data.draw(st.sampled_from(xs)) for xs in (target_types(op), MODES))
    case = data.draw(cases(name, mode, [dtype], flavours(op, dtype, dtype), writable=True))
    target, shape, source = case.a, case.places.shape, dtype
    if data.draw(rarely):
        source = data.draw(st.sampled_from([t for t in DTYPES if kind(t) <= kind(dtype)]))
    if data.draw(rarely):
        kept = shape[data.draw(st.integers(0, len(shape))) :]
        shape = tuple(1 if data.draw(rarely) else n for n in kept)
    updates = data.draw(views([source], shape, flavours(op, source, dtype)))
    keywords = {"mode": mode, "include_self": not data.draw(rarely)}
    if op in ("min", "max") and is_integral(dtype) and not np.can_cast(source, dtype):
        updates = np.array(updates & 127, updates.dtype)[...]  # a winner must fit
    if case.hits_an_empty_axis:
        with refused(IndexError, name):
            scatter(name, target, case.indices, updates, op, case.argument, **keywords)
        return

    before, memory = target.copy(), [x.base.tobytes() for x in (target, case.indices, updates)]
    scatter(name, target, case.indices, updates, op, case.argument, **keywords)
    check_scatter(op, before, case.places, updates, target, keywords["include_self"])
    target[...] = before  # so that a write between its elements shows
    assert [x.base.tobytes() for x in (target, case.indices, updates)] == memory


@every_op
@pytest.mark.parametrize("include_self", [True, False])
def test_every_type_and_layout(op, include_self):
    indices = np.array([4, 0, -1, 2, 0, 4, 4])
    where = take_places((5, 3), indices, 0, "raise")
    for dtype in target_types(op):
        flavour = "factors" if op == "prod" else "special"
        before, updates = values((5, 3), dtype, flavour), values((7, 3), dtype, flavour, seed=1)
        for layout in LAYOUTS.values():
            operands = map(layout, (before, indices, updates))
            after = tenfold.scatter_reduce(*operands, op, include_self=include_self)
            check_scatter(op, layout(before), where, updates, after, include_self)


@pytest.mark.parametrize("op", ["sum", "assign"])
@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_pair_of_types(op, dtype):
    before, indices = values(4, dtype), np.array([3, 0, 3, 1, 3])
    for source in DTYPES:
        updates, target = values(5, source, seed=1), before.copy()
        if kind(source) <= kind(dtype):
            tenfold.scatter_reduce(target, indices, updates, op)
            check_scatter(op, before, indices, updates, target)
            continue
        with refused(TypeError, "scatter_reduce", source, dtype):
            tenfold.scatter_reduce(target, indices, updates, op)
        assert target.tobytes() == before.tobytes()


def test_default_operations():
    assert tenfold.scatter_reduce(np.ones((2, 1)), [1, 1], [[2], [3]]).tolist() == [[1], [6]]
    assert tenfold.scatter_along_axis(np.ones(2), [1, 1], [2, 3], 0).tolist() == [1, 3]
    assert tenfold.scatter_nd(np.ones(2), [[1], [1]], [2, 3]).tolist() == [1, 3]


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "f8"])
@pytest.mark.parametrize(("op", "ufunc"), [("sum", np.add), ("max", np.maximum)])
def test_every_count_and_width_stays_inside_its_buffers(dtype, op, ufunc):
    targets, positions, sources = Fence(), Fence(), Fence()
    for n in range(1, 70):
        a, b = values((3, n), dtype), sources.place(values((3, n), dtype, seed=1))
        for axis in (0, 1):
            backwards = np.flip(np.indices(a.shape, "i4" if n % 2 else "i8")[axis])
            for name, indices in (
                ("scatter_reduce", backwards.take(0, 1 - axis)),
                ("scatter_along_axis", backwards),
            ):
                result = scatter(name, targets.place(a), positions.place(indices), b, op, axis)
                assert_same_bits(result, ufunc(a, np.flip(b, axis)))


@pytest.mark.parametrize("mode", MODES[1:])
@pytest.mark.parametrize("axis", [0, 1])
def test_indices_count_by_their_true_value(mode, axis):
    before = np.zeros((5, 7), "f4")
    for wide in WIDE_INDICES:
        wide = np.tile(wide, 5)
        coordinates = np.ones((len(wide), 2), wide.dtype)
        coordinates[:, axis] = wide
        for name, indices, argument in (
            ("scatter_reduce", wide, axis),
            ("scatter_along_axis", np.expand_dims(wide, 1 - axis), axis),
            ("scatter_nd", coordinates, 0),
        ):
            where = places(name, before.shape, indices, argument, mode)
            after = scatter(name, before.copy(), indices, 1, "sum", axis, mode=mode)
            check_scatter("sum", before, where, 1, after)


@every_scatter
@every_mode
def test_narrow_indices_into_a_longer_axis(name, mode):
    result = scatter_1d(name, np.zeros(300), np.arange(256, dtype="u1"), 1, "sum", mode=mode)
    assert result.tolist() == [1] * 256 + [0] * 44
    result = scatter_1d(name, np.zeros(300), np.arange(-128, 0, dtype="i1"), 1, "sum", mode=mode)
    assert result.tolist() == ([128] + [0] * 299 if mode == "clip" else [0] * 172 + [1] * 128)


@every_scatter
def test_an_empty_axis_has_no_slot(name):
    for mode in MODES[:3]:
        with refused(IndexError, name):
            scatter_1d(name, np.empty(0), [0], 1, "sum", mode=mode)
    scatter_1d(name, np.empty(0), [0], 1, "sum", mode="fill")


def test_nothing_to_write_checks_no_index():
    tenfold.scatter_reduce(np.empty((3, 0)), [99], 1)
    tenfold.scatter_along_axis(np.empty((0, 3)), [[99]], 1, 1)
    tenfold.scatter_nd(np.empty((3, 0)), [[99]], 1)
    assert tenfold.scatter_reduce(np.ones(2), [], [], include_self=False).tolist() == [1, 1]
    assert tenfold.scatter_along_axis(np.ones(2), [], 5, 0).tolist() == [1, 1]


@every_scatter
@pytest.mark.parametrize("slots", [1, 100_000])
def test_16_bit_floats_round_once(name, slots):
    def last(dtype, start, updates, op):
        target = np.full(slots, start, dtype)
        return numbers(scatter_1d(name, target, [-1] * len(updates), updates, op)[-1])

    for dtype, start in ("f2", 2048), (">f2", 2048), (BFLOAT16, 256):
        assert last(dtype, start, np.ones(100, dtype), "sum") == start + 100
        assert last(dtype, start, np.full(1024, 2**-8, "f4"), "sum") == start + 4
    assert last("f2", 60_000, np.float16([60_000, -60_000]), "sum") == 60_000
    assert last("f2", 60_000, np.float16([4, 0.25]), "prod") == 60_000
    # Values do not pass through the target's type, nor an assigned one through float32.
    assert last("f2", -2048, np.float32([2049]), "sum") == 1
    assert last("f2", 0, np.float64([2049 + 2**-30]), "assign") == 2050


@every_scatter
def test_any_non_zero_byte_is_true(name):
    updates = np.uint8([255, 255, 2, 128]).view(bool)
    assert scatter_1d(name, np.zeros(1, "i4"), [0] * 4, updates, "sum").tolist() == [4]
    for op in ("sum", "prod", "min", "max"):
        target = np.uint8([1, 1, 1, 128]).view(bool)
        assert scatter_1d(name, target, range(4), updates, op).view("u1").all()


@every_scatter
def test_python_numbers_are_weak(name):
    assert scatter_1d(name, np.ones(2, "u1"), [1, 1], 200, "sum").tolist() == [1, 145]
    assert scatter_1d(name, np.ones(2, "u1"), [1, 0], [255, 7], "assign").tolist() == [7, 255]
    assert scatter_1d(name, np.ones(1, "u8"), [0], 2**64 - 1, "max").tolist() == [2**64 - 1]
    assert_same_bits(scatter_1d(name, np.ones(1, "f4"), [0], 0.1, "min"), np.float32([0.1]))
    target = np.ones(2, "u1")
    for value in (256, -1):
        for updates in (value, [0, value]):
            with refused(OverflowError, name, value):
                scatter_1d(name, target, [0, 1], updates, "sum")
    for updates in (0.5, [1, 2.0], np.int8(1)):
        with refused(TypeError, name):
            scatter_1d(name, target, [0, 1], updates, "sum")
    assert target.tolist() == [1, 1]


@every_scatter
@pytest.mark.parametrize("op", ["sum", "assign"])
@pytest.mark.parametrize("n", [8, 100_000])
def test_inputs_overlapping_the_target_act_as_copies(name, op, n):
    for pick in (
        lambda x: (x.copy(), x),
        lambda x: (x, np.arange(n)),
        lambda x: (x[1:], x[:-1]),
        lambda x: (np.arange(n), x[::-1]),
        lambda x: (np.arange(n), x[:1]),
    ):
        target = np.roll(np.arange(n), -1)
        want = scatter_1d(name, target.copy(), *pick(target.copy()), op)
        assert_array_equal(scatter_1d(name, target, *pick(target), op), want)
