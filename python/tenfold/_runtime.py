"""Process-wide settings."""

from __future__ import annotations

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
