"""Large results take the memory of freed ones, up to a limit."""

import json
import resource
import sys
import tracemalloc

import numpy as np
import pytest
import tenfold
from support import python, refused

MIB = 1 << 20
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(autouse=True)
def nothing_kept():
    limit = tenfold.get_reuse_limit()
    tenfold.set_reuse_limit(0)
    tenfold.set_reuse_limit(256 * MIB)
    yield
    tenfold.set_reuse_limit(limit)


def result_of(mib, value=1):
    return tenfold.add(np.broadcast_to(np.uint8(0), mib * MIB), np.uint8(value))


def resident_mib():
    with open("/proc/self/statm") as pages:
        return int(pages.read().split()[1]) * resource.getpagesize() / MIB


def test_a_freed_result_serves_the_next_without_new_pages():
    address = result_of(40).ctypes.data
    before = resident_mib()
    again = result_of(39, 2)
    assert again.ctypes.data == address
    assert resident_mib() - before < 8
    assert (again == 2).all()


def test_a_result_that_lives_on_in_a_view_is_not_reused():
    view = result_of(40)[5:]
    assert not np.shares_memory(result_of(40, 2), view)
    assert (view == 1).all()


def in_new_process(measure, *args):
    """Free pages that earlier tests left in the heap would serve a result and hide its size."""
    call = f"runpy.run_path({__file__!r})[{measure.__name__!r}](*{args})"
    return json.loads(python("-c", f"import json, runpy; print(json.dumps({call}))").stdout)


def mib_kept_and_left(limit):
    tenfold.set_reuse_limit(limit * MIB)
    before = resident_mib()
    results = [result_of(40) for _ in range(10)]
    del results
    kept = resident_mib() - before
    tenfold.set_reuse_limit(0)
    return kept, resident_mib() - before


@pytest.mark.parametrize(("limit", "expected"), [(0, 0), (39, 0), (100, 80), (10_000, 320)])
def test_what_is_kept_stays_under_the_limit_and_can_be_given_back(limit, expected):
    kept, left = in_new_process(mib_kept_and_left, limit)
    assert kept == pytest.approx(expected, abs=12)
    assert left < 12


def mib_kept_after(*sizes):
    tenfold.set_reuse_limit(256 * MIB)
    before = resident_mib()
    for mib in sizes:
        result_of(mib)
    return resident_mib() - before


def test_kept_blocks_make_way_for_one_that_does_not_fit_them():
    assert in_new_process(mib_kept_after, 40, 60, 100) == pytest.approx(100, abs=12)


def test_results_are_ordinary_arrays():
    tracemalloc.start()
    result = result_of(8, 3)
    assert tracemalloc.get_traced_memory()[0] >= 8 * MIB
    assert result.flags.owndata
    for size in (20 * MIB, 10, 5 * MIB, 0):
        result.resize(size, refcheck=False)
        assert (result[:10] == 3).all()
        assert not result[8 * MIB :].any()
    del result
    assert tracemalloc.get_traced_memory()[0] < MIB
    tracemalloc.stop()


def test_other_arrays_keep_their_allocator_even_after_a_failure():
    names = np._core.multiarray
    with pytest.raises(MemoryError):
        result_of(1 << 40)
    assert names.get_handler_name(result_of(8)) == "tenfold"
    assert names.get_handler_name() == "default_allocator"
    assert names.get_handler_name(tenfold.add([1], 1)) == "default_allocator"


def test_the_limit_from_the_environment():
    script = "import tenfold; print(tenfold.get_reuse_limit())"
    assert python("-c", script, TENFOLD_REUSE_LIMIT="").stdout == f"{256 * MIB}\n"
    assert python("-c", script, TENFOLD_REUSE_LIMIT="0").stdout == "0\n"
    script = "try: import tenfold\nexcept ImportError as error: print(error)"
    assert "TENFOLD_REUSE_LIMIT" in python("-c", script, TENFOLD_REUSE_LIMIT="1 GB").stdout


def test_what_is_refused():
    with refused(ValueError, "set_reuse_limit", "-1"):
        tenfold.set_reuse_limit(-1)
    with refused(TypeError, "set_reuse_limit", "float"):
        tenfold.set_reuse_limit(1e9)
