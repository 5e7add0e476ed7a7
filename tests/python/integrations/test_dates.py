"""datetime64 and timedelta64, judged in Python's integers."""

import datetime
import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import tenfold
from support import refused

NAT = -(2**63)
OF_DATES = ["min", "max", "mean", "argmin", "argmax"]
CASES = [
    (prefix + op, dtype)
    for prefix in ("", "nan")
    for dtype, ops in (("M8[ns]", OF_DATES), (">m8[s]", [*OF_DATES, "sum", "std"]))
    for op in ops
]
every_case = pytest.mark.parametrize(("op", "dtype"), CASES)
BIG = 1_700_000_000_000_000_001
COUNTS = np.array(
    [
        [BIG, -7, NAT, 4, NAT, BIG],
        [BIG + 1, -2, 5, NAT, NAT, -BIG],
        [BIG + 9, -1, 8, NAT, NAT, 3],
        [BIG + 4, -7, 8, 2, NAT, 1],
    ]
)
DAY = np.timedelta64(1, "D")
DAYS = np.array(["2024-03-01", "2024-03-05"], "M8[D]")


def typed(dtype):
    return COUNTS.astype(np.dtype(dtype).newbyteorder("=")).astype(dtype)


def exactly(op, places, column):
    """Of the elements of `column` at `places`. An arg form of nothing gives -1."""
    base = op.removeprefix("nan")
    places = [i for i in places if op == base or column[i] != NAT]
    counts = [int(column[i]) for i in places]
    if base.startswith("arg"):
        best = NAT if NAT in counts else (min if base == "argmin" else max)(counts, default=None)
        return places[counts.index(best)] if counts else -1
    if NAT in counts or (not counts and base != "sum"):
        return NAT
    if base in ("min", "max", "sum"):
        return {"min": min, "max": max, "sum": sum}[base](counts)
    mean = Fraction(sum(counts), len(counts))
    if base == "mean":
        return math.trunc(mean)
    return math.isqrt(math.floor(sum((x - mean) ** 2 for x in counts) / len(counts)))


def assert_exact(result, op, dtype, *members):
    assert result.dtype == (np.int64 if "arg" in op else np.dtype(dtype).newbyteorder("="))
    want = [[exactly(op, places, column) for column in COUNTS.T] for places in members]
    assert np.atleast_2d(result).astype(np.int64).tolist() == want


def options_of(op):
    return {"fill_value": -1} if "arg" in op else {}


@every_case
def test_plain_calls_stats_and_pieces(op, dtype):
    a, options = typed(dtype), options_of(op)
    first = tenfold.Accumulator(op, 0, **options).update(a[:1])
    second = pickle.loads(pickle.dumps(tenfold.Accumulator(op, 0, **options).update(a[1:])))
    for result in (
        getattr(tenfold, op)(a, 0, **options),
        getattr(tenfold, op)(a.T, 1, keepdims=True, **options).T,
        getattr(tenfold, op)(list(a), 0, **options),
        tenfold.stats(a, [op, "nancount"], 0, **options)[op],
        tenfold.Accumulator(op, 0, **options).merge(first).merge(second).result(),
    ):
        assert_exact(result, op, dtype, range(4))
    out = np.empty(6, result.dtype)
    assert getattr(tenfold, op)(a, 0, out=out, where=[[1], [0], [1], [1]], **options) is out
    assert_exact(out, op, dtype, [0, 2, 3])


@every_case
def test_groups(op, dtype):
    a, labels, options = typed(dtype), np.array([2, 0, 0, 2]), options_of(op)
    state = tenfold.Accumulator(op, 0, num_groups=3, **options)
    state.update(a[:2], labels=labels[:2]).update(a[2:], labels=labels[2:])
    for result in tenfold.group_reduce(a, labels, op, **options), state.result():
        assert_exact(result, op, dtype, [1, 2], [], [0, 3])


def test_results_are_scalars_of_the_same_unit():
    assert repr(tenfold.mean(DAYS)) == repr(np.datetime64("2024-03-03"))
    assert repr(tenfold.mean(np.array([1, 2], "m8[s]"))) == repr(np.timedelta64(1, "s"))
    assert tenfold.minmax(list(DAYS)) == tuple(DAYS)
    assert tenfold.max(DAYS[0]) == DAYS[0]
    assert tenfold.nancount(typed("M8[s]"), 0).tolist() == [4, 4, 3, 2, 0, 4]


def test_a_std_with_too_few_durations_is_nat():
    durations = np.array([[0, 10], [5, "NaT"]], "m8[s]")
    assert tenfold.nanstd(durations, 1, ddof=1).view("i8").tolist() == [7, NAT]


def test_masked_dates():
    masked = np.ma.array([DAYS, DAYS + 2 * DAY], mask=[[0, 1], [0, 1]])
    want = [(DAYS[0] + DAY).item(), None]
    assert tenfold.mean(masked, 0).tolist() == want
    assert tenfold.Accumulator("mean", 0).update(masked).result().mask.tolist() == [False, True]
    assert tenfold.take(masked, [1, 0]).mask.tolist() == [True, False]


@pytest.mark.parametrize("counts", [[2**62, 2**62], [-(2**62), -(2**62)], [2**62] * 4 + [5]])
def test_a_sum_that_overflows(counts):
    durations = np.array(counts, "m8[ns]")
    for call in (
        lambda: tenfold.sum(durations),
        lambda: tenfold.nansum(durations),
        lambda: tenfold.group_reduce(durations, [0] * len(counts), "sum"),
        lambda: tenfold.Accumulator("sum").update(durations[:1]).update(durations[1:]).result(),
    ):
        with refused(OverflowError, "timedelta64[ns]"):
            call()
    assert tenfold.sum(np.r_[durations, -durations, durations[-1:]]) == durations[-1]
    assert np.isnat(tenfold.sum(np.r_[durations, np.timedelta64("NaT", "ns")]))


def test_initial_and_fill_value_are_dates():
    later = np.datetime64("2025-01")
    assert tenfold.max(DAYS, initial=later) == later
    assert tenfold.Accumulator("max", initial=later).update(DAYS).result() == later
    assert tenfold.group_reduce(DAYS, [0, 2], "min", fill_value=later)[1] == later
    assert tenfold.sum(DAYS - DAYS[0], initial=np.timedelta64(1, "W")) == np.timedelta64(11, "D")
    with refused(ValueError, "max", "initial"):
        tenfold.max(DAYS, initial=np.datetime64("2025-01-01T12"))
    with refused(TypeError, "max", "initial"):
        tenfold.max(DAYS, initial=5)
    with refused(TypeError, "max", "initial"):
        tenfold.max([1], initial=np.timedelta64(5, "s"))


def test_what_has_no_meaning_is_refused():
    for name in ("sum", "std", "prod", "var", "norm", "logsumexp", "sum_squares"):
        with refused(TypeError, name, "datetime64[D]"):
            getattr(tenfold, name)(DAYS)
    with refused(TypeError, "mean", "weights"):
        tenfold.mean(DAYS, weights=[1, 2])
    with refused(TypeError, "mean", "datetime64[D]"):
        tenfold.mean(DAYS, dtype=float)
    with refused(TypeError, "mean", "out"):
        tenfold.mean(DAYS, out=np.zeros((), "M8[s]"))
    with refused(ValueError, "max"):
        tenfold.max(DAYS[:0])
    with refused(ValueError, "nanargmax", "fill_value"):
        tenfold.nanargmax(np.array(["NaT"], "M8[s]"))


def test_a_list_of_two_units():
    assert tenfold.max([DAYS, DAYS.astype("M8[ns]")]) == DAYS[1]
    with pytest.raises(OverflowError):
        tenfold.max([DAYS + 365_000 * DAY, DAYS.astype("M8[ns]")])


def test_pieces_agree_in_unit():
    pieces = DAYS, DAYS.astype("M8[s]"), DAYS.view("m8[D]"), DAYS.view("i8")
    for i, j in zip(*np.nonzero(1 - np.eye(4)), strict=True):
        state = tenfold.Accumulator("max").update(pieces[i])
        with refused(TypeError, "Accumulator"):
            state.update(pieces[j])
        with refused(TypeError, "Accumulator"):
            state.merge(tenfold.Accumulator("max").update(pieces[j]))
        assert state.result() == pieces[i][1]


def test_a_list_of_scalars_of_two_units():
    assert (
        tenfold.max(
            [DAYS[1], np.datetime64("2024", "ns"), np.datetime64("NaT", "D")], where=[1, 1, 0]
        )
        == DAYS[1]
    )
    with pytest.raises(OverflowError):
        tenfold.max([np.datetime64("2500-01-01"), np.datetime64("2024", "ns")])


def test_a_std_that_overflows():
    durations = np.array([2**63 - 1, 1 - 2**63], "m8[ns]")
    for call in (
        lambda: tenfold.std(durations, ddof=1),
        lambda: tenfold.group_reduce(durations, [1, 1], "nanstd", ddof=1),
        lambda: tenfold.Accumulator("std", ddof=1).update(durations).result(),
    ):
        with refused(OverflowError, "timedelta64[ns]"):
            call()


def test_the_fill_value_of_a_gather_is_a_date_that_fits():
    with refused(TypeError, "take", "fill_value"):
        tenfold.take(DAYS, [3], mode="fill", fill_value=np.timedelta64(5, "s"))
    with refused(ValueError, "take", "fill_value"):
        tenfold.take(DAYS.astype("M8[ns]"), [3], mode="fill", fill_value=np.datetime64("9999"))
    assert tenfold.take(DAYS, 3, mode="fill", fill_value=datetime.date(2024, 3, 1)) == DAYS[0]


def test_pythons_own_dates():
    five, second = datetime.timedelta(seconds=5), np.array([1], "m8[s]")
    assert tenfold.max(second, initial=five) == np.timedelta64(5, "s")
    assert tenfold.Accumulator("sum", initial=five).update(second).result() == np.timedelta64(
        6, "s"
    )
    assert tenfold.mean(DAYS.tolist()) == np.datetime64("2024-03-03")
    eastern = datetime.datetime(
        2024, 1, 1, 9, tzinfo=datetime.timezone(datetime.timedelta(hours=9))
    )
    assert tenfold.max([eastern]) == np.datetime64("2024-01-01T00")
    with refused(OverflowError, "max"):
        tenfold.max([datetime.timedelta.max])


def test_errors_name_the_operation_and_a_remedy():
    late, fine = np.datetime64("9999-12-31"), np.array(["2020"], "M8[ns]")
    with refused(TypeError, "subtract", "NumPy's operators"):
        tenfold.subtract(fine, fine[0])
    for other in fine[0], np.datetime64(1, "as"):
        with refused(OverflowError, "max", "one unit"):
            tenfold.max([late, other])
    with refused(ValueError, "max", "cannot hold the initial"):
        tenfold.max(fine, initial=late)
    with refused(ValueError, "take", "cannot hold the fill_value"):
        tenfold.take(fine, [1], mode="fill", fill_value=late)
