"""Process-wide settings."""

from __future__ import annotations

import operator
import os
import sys

from tenfold import _core
from tenfold._parameters import documented
from tenfold._typing import Info


def get_num_threads() -> int:
    """The most threads that a call uses when it is not given `threads`.

    Until it is set, this is ``TENFOLD_NUM_THREADS``, or else the smallest of ``OMP_NUM_THREADS``,
    the CPUs in the affinity mask and the cgroup CPU quota.

    >>> tenfold.get_num_threads() >= 1
    True
    """
    return _core.get_num_threads()


@documented(n="The most threads that a call may use, at least 1.")
def set_num_threads(n: int) -> None:
    """Set the default thread count for the whole process. It never changes a result.

    >>> tenfold.set_num_threads(tenfold.get_num_threads())
    """
    _core.set_num_threads(n)


def get_reuse_limit() -> int:
    """The most bytes of freed results and large workspaces that are kept for later calls.

    Until it is set, this is ``TENFOLD_REUSE_LIMIT``, or else 256 MiB.

    >>> tenfold.get_reuse_limit() >= 0
    True
    """
    return _core.get_reuse_limit()


@documented(nbytes="The most bytes to keep. With 0, nothing is kept.")
def set_reuse_limit(nbytes: int) -> None:
    """Limit the memory of freed results that is kept, and give back what is over the limit.

    New pages cost more than most operations do, so a result of 1 MiB or more takes the memory of
    one of the last eight that were freed, if that fits. Large workspaces are kept likewise.

    >>> tenfold.set_reuse_limit(tenfold.get_reuse_limit())
    """
    if isinstance(nbytes, bool) or not hasattr(nbytes, "__index__"):
        raise TypeError(f"set_reuse_limit: nbytes must be an integer, not {type(nbytes).__name__}")
    if operator.index(nbytes) < 0:
        raise ValueError(f"set_reuse_limit: nbytes must be at least 0, not {nbytes}")
    _core.set_reuse_limit(min(operator.index(nbytes), sys.maxsize))


def read_environment() -> None:
    if text := os.environ.get("TENFOLD_REUSE_LIMIT", "").strip():
        if not text.isdecimal():
            raise ImportError(f"TENFOLD_REUSE_LIMIT must be a number of bytes, not {text!r}")
        set_reuse_limit(int(text))


def info() -> Info:
    """Describe how tenfold runs in this process, as a dict.

    ``version`` is tenfold's, and ``threads`` is `get_num_threads`. ``isa`` is the instruction set
    in use, one of ``available_isas``. ``TENFOLD_ISA``, read at import, forces another of those.

    >>> tenfold.info()["isa"] in tenfold.info()["available_isas"]
    True
    """
    return {
        "version": _core.__version__,
        "isa": _core.active_isa(),
        "available_isas": _core.available_isas(),
        "threads": _core.get_num_threads(),
    }
