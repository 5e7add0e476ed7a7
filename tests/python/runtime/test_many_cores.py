"""Counts the tasks that the board's large cases would give 64 cores. `./dev cores` times them."""

import json
import math
from pathlib import Path

import numpy as np
import tenfold
from support import python
from tenfold import _core

CORES = 64
MOST_SERIAL_ASKS = 4  # one for each stage; serial work asks as it goes

# In a process of its own, as the board's modules and the tests' have names in common.
COUNT = f"""
import json, sys
sys.path.insert(0, {str(Path(__file__).parents[3] / "bench")!r})
import cases, cores, libraries
from tenfold import _core
for case in cases.CASES:
    arrays = cases.operands(case)
    if sum(a.nbytes for a in arrays) >= cores.LARGE_BYTES:
        phases, asks = _core.trace_tasks(libraries.tenfold(case, *arrays), {CORES})
        print(json.dumps([case.name, case.family, list(map(len, phases)), asks]))
"""


def main_phase(family, phases):
    """Scatters check or sort their indices first. Merging, if there is any, comes last."""
    if family != "scatter":
        return phases[0]
    return phases[1] if len(phases) == 3 else phases[-1]


def test_large_cases_keep_64_cores_busy():
    counted = [json.loads(line) for line in python("-c", COUNT).stdout.splitlines()]
    assert len(counted) >= 73
    for name, family, phases, serial_asks in counted:
        tasks = main_phase(family, phases)
        busy = tasks / (math.ceil(tasks / CORES) * CORES)
        assert busy >= 2 / 3, (name, phases)
        assert serial_asks <= MOST_SERIAL_ASKS, name


def test_scatters_down_columns_are_cut_into_strips():
    target, indices = np.zeros((64, 1 << 15), np.float32), np.zeros((64, 1 << 15), np.int32)
    phases, _ = _core.trace_tasks(lambda: tenfold.scatter_along_axis(target, indices, 1, 0), CORES)
    assert len(phases[-1]) >= CORES / 2


def test_serial_work_is_seen():
    table, one_bag = np.ones(1), np.zeros((1, 1 << 20), np.int8)
    phases, serial_asks = _core.trace_tasks(lambda: tenfold.embedding_bag(table, one_bag), CORES)
    assert phases == []
    assert serial_asks > MOST_SERIAL_ASKS
