"""Every window against the plain reduction of that window alone, in exact arithmetic."""

import numpy as np
import pytest
import tenfold

from lines import FLOATS, INTEGERS, WINDOW_OPS, assert_same, check_windows, drawn, views_of

every_op = pytest.mark.parametrize("op", WINDOW_OPS)


def move(op, *arguments, **options):
    return getattr(tenfold, f"move_{op}")(*arguments, **options)


@every_op
@pytest.mark.parametrize("dtype", FLOATS + INTEGERS)
def test_every_type(op, dtype):
    for seed, (window, min_count, center) in enumerate(
        [(1, 1, 0), (4, 2, 1), (7, None, 0), (9, 1, 1)]
    ):
        x = drawn(seed, 45, dtype, gaps=0.15)
        got = move(op, x, window, min_count, center=center)
        assert got.dtype == (dtype if dtype in FLOATS else np.float64)
        check_windows(op, x, got, window, min_count, center)


@every_op
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_length_and_window(op, dtype):
    for length in range(36):
        x = drawn(length, length, dtype, gaps=0.1)
        for window in {1, 2, 3, 5, length // 2 + 1, length + 1, 3 * length + 2}:
            center = (length + window) % 3 == 0
            check_windows(op, x, move(op, x, window, 1, center=center), window, 1, center)


@every_op
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int64])
@pytest.mark.parametrize("window", [64, 143, 256, 257, 512, 513, 576, 577, 1295, 2500])
def test_long_windows(op, dtype, window):
    x, center = drawn(window, 5003, dtype, gaps=0.1), window % 3 == 0
    places = [0, window // 2, window - 1, window, window + 1, 2879, 2880, 4001, 5002]
    check_windows(op, x, move(op, x, window, 1, center=center), window, 1, center, places=places)


@pytest.mark.parametrize("window", [3, 40, 300, 700, 9000, 60_000])
@pytest.mark.parametrize("center", [False, True])
def test_every_result_of_a_long_series(window, center):
    """Running sums of small integers are exact, and a rising series is sorted already."""
    rng, length = np.random.default_rng(window), 150_001
    ends = np.arange(length) + ((window - 1) // 2 if center else 0) + 1
    starts, ends = np.maximum(ends - window, 0), np.minimum(ends, length)
    x = rng.integers(-50, 50, length)
    sums, squares = (np.concatenate([[0], np.cumsum(v)]) for v in (x, x * x))
    count, total = ends - starts, sums[ends] - sums[starts]
    variance = (count * (squares[ends] - squares[starts]) - total * total) / count**2
    rising = np.cumsum(rng.integers(0, 3, length))
    middle = (rising[(starts + ends - 1) // 2] + rising[(starts + ends) // 2]) / 2
    for dtype, tolerance in (np.float32, 2.0**-23), (np.float64, 2.0**-44):
        series = {"sum": x, "var": x, "min": rising, "max": rising, "median": rising}
        found = {
            op: move(op, v.astype(dtype), window, 1, center=center) for op, v in series.items()
        }
        np.testing.assert_array_equal(found["sum"], total)
        np.testing.assert_allclose(found["var"], variance, rtol=tolerance)
        np.testing.assert_array_equal(found["min"], rising[starts])
        np.testing.assert_array_equal(found["max"], rising[ends - 1])
        np.testing.assert_array_equal(found["median"], middle)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("window", [1, 2, 3, 4, 5, 17, 64, 65, 200, 512])
def test_every_extreme_of_contiguous_lines(dtype, window):
    for length in 192, 207, 1025, 2049, 2063, 4100:
        x = drawn(2 * length, (2, length), dtype, gaps=0.1 / window)
        for center, min_count in (False, window), (True, 1), (True, window):
            after = (window - 1) // 2 if center else 0
            padded = np.pad(x, [(0, 0), (window - 1 - after, after)], constant_values=np.nan)
            windows = np.lib.stride_tricks.sliding_window_view(padded, window, 1)
            for op, both in ("min", (np.minimum, np.fmin)), ("max", (np.maximum, np.fmax)):
                want = both[min_count == 1].reduce(windows, -1)
                assert_same(move(op, x, window, min_count, center=center), want)
                assert_same(
                    move(op, x[:, ::-1].copy()[:, ::-1], window, min_count, center=center), want
                )


@pytest.mark.parametrize("window", [2, 31, 150, 600])
@pytest.mark.parametrize("kind", ["random", "ties", "zigzag", "clustered", "gaps"])
def test_medians_of_hard_series(window, kind):
    rng, steps = np.random.default_rng(3), np.arange(6000)
    x = {
        "random": rng.normal(size=steps.size),
        "ties": rng.integers(-1, 2, steps.size) * 1.0,
        "zigzag": (1e4 - steps) * (-1.0) ** steps,
        "clustered": np.where(
            steps % 500 == 0, -1e300, 1 + rng.integers(0, 999, steps.size) * 2.0**-52
        ),
        "gaps": np.where(steps % 1500 < 800, np.nan, rng.normal(size=steps.size)),
    }[kind]
    windows = np.sort(
        np.lib.stride_tricks.sliding_window_view(np.r_[[np.nan] * (window - 1), x], window)
    )
    count = np.count_nonzero(windows == windows, axis=1)
    want = (windows[steps, (count - 1) // 2] + windows[steps, count // 2]) / 2
    np.testing.assert_array_equal(tenfold.move_median(x, window, 1), want)


@every_op
@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.uint8, np.float16, np.int64])
@pytest.mark.parametrize(
    ("shape", "window"),
    [
        ((3, 700), 5),
        ((37, 50), 6),
        ((300, 3), 2),
        ((5, 21, 40), 7),
        ((19, 1500), 530),
        ((130, 900), 33),
    ],
)
def test_a_line_has_the_same_bits_in_any_array(op, dtype, shape, window):
    x = drawn(1, shape, dtype, gaps=0.05)
    alone = np.apply_along_axis(lambda line: move(op, line.copy(), window, 2, center=True), -1, x)
    for view in [x, *views_of(x)]:
        assert_same(move(op, view, window, 2, center=True), alone)
    assert_same(
        move(op, np.moveaxis(x, -1, 1).copy(), window, 2, 1, center=True), np.moveaxis(alone, -1, 1)
    )
    for out in views_of(np.zeros_like(alone)):
        assert move(op, x, window, 2, center=True, out=out, threads=1) is out
        assert_same(out.astype(alone.dtype), alone)


@every_op
@pytest.mark.parametrize("window", [4, 600])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_what_has_left_leaves_no_trace(op, window, dtype):
    x = drawn(1, 2000, dtype)
    clean, most = move(op, x, window), np.finfo(dtype).max
    for spike in np.inf, -np.inf, np.nan, most, -most / 1e8:
        spoilt = x.copy()
        spoilt[[701, 702]] = spike
        got = move(op, spoilt, window)
        outside = np.r_[:701, 702 + window : 2000]
        np.testing.assert_array_equal(got[outside], clean[outside])
        check_windows(op, spoilt, got, window, places=[701, 702, 703, 701 + window])


@every_op
@pytest.mark.parametrize("window", [2, 5, 520])
@pytest.mark.parametrize("scale", [1.7e308, 1e200, 1e-200, 1e-310])
def test_no_false_overflow_or_underflow(op, window, scale):
    x = np.random.default_rng(5).uniform(-1, 1, 700) * scale
    x[:30], x[60:70] = abs(x[:30]), np.arange(10)
    check_windows(op, x, move(op, x, window, 1), window, 1, places=[*range(0, 80, 3), 600, 699])


@pytest.mark.parametrize("window", [3, 600])
def test_timestamps_keep_their_differences(window):
    x = 1_700_000_000_000_000_000 + np.random.default_rng(2).integers(0, 5, 900)
    for op in "var", "std", "mean":
        check_windows(op, x, move(op, x, window, 1), window, 1, places=range(0, 900, 97))


@pytest.mark.parametrize("ddof", [1, 2.5, -1, 9])
def test_ddof(ddof):
    x = drawn(3, 60, np.float64, gaps=0.3)
    for op in "var", "std":
        check_windows(op, x, move(op, x, 5, 1, -1, ddof), 5, 1, ddof=ddof)


def test_known_pitfalls():
    assert tenfold.move_sum([1, 1e30, 1, 1, 1], 2)[-2:].tolist() == [2, 2]
    assert set(tenfold.move_std(1e9 + np.arange(99) % 2, 4)[3:]) == {0.5}
    assert tenfold.move_median(np.float32([3e38, 3e38]), 2)[1] == np.float32(3e38)
    assert set(tenfold.move_var(np.full(999, 0.1, np.float32), 7)[6:]) == {0}
    assert np.signbit(tenfold.move_min([0.0, -0.0, 0.0], 2)[1:]).all()
    assert not np.signbit(tenfold.move_max([-0.0, 0.0, -0.0], 2)[1:]).any()


def test_an_output_may_be_the_input_or_wider():
    x = drawn(1, 500, np.float32)
    check_windows("mean", x, tenfold.move_mean(x, 3, out=np.empty(500)), 3)
    want = tenfold.move_mean(x, 3)
    assert_same(tenfold.move_mean(x, 3, out=x), want)


@every_op
@pytest.mark.parametrize("shape", [(0,), (0, 4), (4, 0)])
def test_empty(op, shape):
    assert move(op, np.empty(shape), 2).shape == shape


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"window": 0}, ValueError, "window must be at least 1, not 0"),
        ({"window": 2.5}, TypeError, "window must be an integer"),
        ({"min_count": 4}, ValueError, "min_count must be from 1 to the window, 3, not 4"),
        ({"min_count": 0}, ValueError, "min_count must be from 1"),
        ({"min_count": "1"}, TypeError, "min_count must be an integer or None"),
        ({"axis": None}, TypeError, "axis must be an integer"),
        ({"axis": 1}, np.exceptions.AxisError, "axis 1 is out of bounds"),
        ({"ddof": np.nan}, ValueError, "ddof must be finite"),
        ({"a": [1j]}, TypeError, "the input must be real"),
        ({"a": np.arange(3).astype("M8[s]")}, TypeError, "the type datetime64"),
        ({"out": np.zeros(5, int)}, TypeError, "cannot cast"),
        ({"out": np.zeros(4)}, ValueError, "the output has shape"),
    ],
)
def test_errors(options, error, words):
    with pytest.raises(error, match=f"^move_std: {words}"):
        tenfold.move_std(**{"a": np.ones(5), "window": 3} | options)


@pytest.mark.parametrize("shape", [(1, 22), (64, 22)])
def test_a_median_is_rounded_once_into_a_narrow_out(shape):
    x = np.resize(np.float32([1 + 2**-11, 1 + 2**-11 + 2**-23]), shape)
    got = tenfold.move_median(x, 20, out=np.empty(shape, np.float16))
    assert (got[:, 19:] == 1 + 2**-10).all()


def test_a_median_crosses_wide_gaps_between_ranks():
    length, window = 900_000, 400_000
    x = np.arange(length, 0.0, -1) * np.resize([1, -1], length)
    got = tenfold.move_median(x, window)
    for end in (window, window + 1, 654_321, length - 1, length):
        assert got[end - 1] == np.median(x[end - window : end])


@every_op
def test_scratch_grows_with_the_window_alone(op):
    def scratch(length, window):
        series = np.broadcast_to(np.float16(1), length)  # The result is reserved, but not touched.
        return tenfold.explain(
            getattr(tenfold, f"move_{op}"), series, window, threads=1
        ).workspace_bytes

    for window in 5, 400, 5000, 100_000:
        assert scratch(10**7, window) <= 16 << 20
    window = 10**7
    assert scratch(10**9, window) <= (60 if op == "median" else 3) * window
    assert scratch(2 * 10**9, window) <= 1.1 * scratch(10**9, window)


@every_op
@pytest.mark.parametrize("window", [3, 700])
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_masked_elements_are_left_out(op, window, dtype):
    x = np.ma.array(
        drawn(1, (3, 900), np.int16).astype(dtype), mask=drawn(2, (3, 900), np.uint8) < 150
    )
    got = move(op, x, window, 2)
    want = move(op, x.astype(got.dtype).filled(np.nan), window, 2)
    np.testing.assert_array_equal(got.mask, np.isnan(want))
    assert_same(got.filled(np.nan), want)
    out = np.ma.zeros(x.shape, got.dtype)
    assert_same(move(op, x, window, 2, out=out).filled(np.nan), want)
    assert out.mask[:, 0].all()
