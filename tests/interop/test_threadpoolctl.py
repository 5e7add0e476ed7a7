"""threadpoolctl sees and limits the pool."""

import pytest
import tenfold
import threadpoolctl
from support import python


@pytest.mark.parametrize(
    "imports",
    [
        "import tenfold, threadpoolctl",
        "import threadpoolctl, tenfold",
        "import tenfold, importlib.util as u; u.find_spec('threadpoolctl'); import threadpoolctl",
        "import tenfold, threadpoolctl, importlib; importlib.reload(threadpoolctl)",
    ],
)
def test_it_is_listed_once_in_any_order(imports):
    code = f"""if True:
        {imports}
        (pool,) = (p for p in threadpoolctl.threadpool_info() if p["user_api"] == "tenfold")
        assert pool["filepath"].endswith(tenfold._core.__file__.rpartition("/")[2])
        print(pool["num_threads"], pool["version"], type(threadpoolctl.__loader__).__name__)"""
    done = python("-Werror", "-c", code, TENFOLD_NUM_THREADS=3)
    assert done.stdout.split() == ["3", tenfold.__version__, "SourceFileLoader"]


@pytest.mark.parametrize(("user_api", "inside"), [(None, 1), ("tenfold", 1), ("blas", 3)])
def test_a_limit_lasts_for_its_block(user_api, inside, request):
    before = tenfold.get_num_threads()
    request.addfinalizer(lambda: tenfold.set_num_threads(before))
    tenfold.set_num_threads(3)
    with threadpoolctl.threadpool_limits(1, user_api):
        assert tenfold.get_num_threads() == inside
    assert tenfold.get_num_threads() == 3


def test_no_thread_starts_beyond_the_limit():
    code = """if True:
        import os, numpy as np, tenfold, threadpoolctl
        x, before = np.ones(1 << 23), len(os.listdir("/proc/self/task"))
        for limit in (1, 2, None):
            with threadpoolctl.threadpool_limits(limit, "tenfold"):
                assert tenfold.sum(x) == x.size
            print(len(os.listdir("/proc/self/task")) - before)"""
    assert python("-c", code, TENFOLD_NUM_THREADS=3).stdout.split() == ["0", "1", "2"]


def test_a_missing_threadpoolctl_is_still_an_import_error():
    code = "import sys, tenfold; sys.path.clear(); import threadpoolctl"
    assert "No module named 'threadpoolctl'" in python("-c", code, check=False).stderr
