"""Worker processes on this machine, between which the states travel as pickles."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import pytest
import tenfold
from arrays import BFLOAT16, assert_same_bits, mask, values
from dask.distributed import Client, Event, LocalCluster
from dask_arrays import chunked, keeps_its_bits
from oracle import Expected
from reductions import BY_NAME, REDUCTIONS
from support import refused
from tenfold._integrations.dask import cohorts

PATIENCE = 120  # seconds, after which a test fails rather than hangs


@contextlib.contextmanager
def two_workers(folder):
    """No nanny watches them, so one that is killed stays dead."""
    command = [sys.executable, "-m", "dask", "worker", "--no-nanny", "--no-dashboard"]
    command += ["--nthreads=2", "--host=127.0.0.1", f"--local-directory={folder}"]
    with (
        LocalCluster(
            n_workers=0,
            host="127.0.0.1",
            dashboard_address=None,
            # Its health checks would otherwise take a fixed port.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
        contextlib.ExitStack() as workers,
    ):
        for _ in range(2):
            worker = workers.enter_context(subprocess.Popen([*command, cluster.scheduler_address]))
            workers.callback(worker.kill)
        wait_for(lambda: len(client.nthreads()) == 2)
        yield client


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with two_workers(tmp_path_factory.mktemp("workers")) as client:
        yield client


@pytest.fixture
def own_client(tmp_path):
    with two_workers(tmp_path) as client:
        yield client


def run(client, lazy):
    return client.gather(client.compute(lazy))


def check(op, result, a, axis, **operands):
    Expected(op, a, axis, **operands).check(result, f"for {op}")
    if keeps_its_bits(op, result):
        assert_same_bits(result, op(a, axis=axis, **operands))


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def test_every_reduction(client):
    rng, cases = np.random.default_rng(0), []
    for seed, op in enumerate(REDUCTIONS):
        dtype = [np.dtype(">f4"), BFLOAT16, np.dtype("u8"), op.dtypes[-1]][seed % 4]
        a = values((6, 3, 5), dtype, "ties" if op.orders else op.flavours[0], seed)
        cases.append((op, a, [None, 0, (2, 0)][seed % 3]))
    with dask.config.set(split_every=3):
        lazy = [op(chunked(a, rng), axis=axis) for op, a, axis in cases]
    for (op, a, axis), result in zip(cases, run(client, lazy), strict=True):
        check(op, result, a, axis)


def test_operands_stats_and_groups(client):
    a, where = values((30, 8), "f8", "spread with gaps"), mask((30, 8), 0.9)
    x, weights, labels = da.from_array(a, (7, 3)), np.arange(30.0), np.arange(30) % 4 - 1
    stats = tenfold.stats(
        x, ["nanvar", "nanmean"], 0, where=da.from_array(where, 9), weights=weights
    )
    sums = tenfold.group_reduce(x, da.from_array(labels, 11), "nansum", 4, exact=True)
    variance, mean, groups = run(client, [*stats.values(), sums])
    check(BY_NAME["nanvar"], variance, a, 0, where=where, weights=weights)
    check(BY_NAME["nanmean"], mean, a, 0, where=where, weights=weights)
    assert_same_bits(groups, tenfold.group_reduce(a, labels, "nansum", 4, exact=True))


def test_an_error_reaches_the_caller(client):
    with refused(ValueError, "nanargmin", "fill_value"):
        run(client, tenfold.nanargmin(da.full(4, np.nan, chunks=2)))


def test_a_worker_is_killed_while_it_holds_states(own_client, monkeypatch):
    client = own_client
    monkeypatch.setattr(cohorts, "_MOST_BYTES_PER_STATE", 0)  # so that no chunks are joined
    a, labels = values((64, 3), "f4"), np.arange(64) % 3
    a[[5, 30, 60]] = 2.0**30  # a tie across chunks

    def held_back(chunk, block_id):
        if block_id == (7, 0):
            assert Event("killed").wait(PATIENCE)
        return chunk

    def states(dask_worker):
        held = dask_worker.data.items()
        return os.getpid(), [key for key, value in held if type(value).__name__ == "Accumulator"]

    def all_but_the_last_chunk():
        workers = client.run(states)
        return len({key for _, keys in workers.values() for key in keys}) == 2 * 7 and workers

    def made_again_elsewhere():
        held = client.has_what()
        return victim not in held and set(lost) <= {key for keys in held.values() for key in keys}

    # Two trees of one level, so no state is merged until the last chunk is let go.
    x = da.from_array(a, (8, 3)).map_blocks(held_back, meta=a)
    stats = tenfold.stats(x, ["sum", "argmax", "var"], 0, exact=True, last=True)
    futures = client.compute([*stats.values(), tenfold.group_reduce(x, labels, "argmax")])
    workers = wait_for(all_but_the_last_chunk)
    victim = max(workers, key=lambda address: len(workers[address][1]))
    pid, lost = workers.pop(victim)
    assert not set(lost) & {key for _, keys in workers.values() for key in keys}
    assert pid != os.getpid()
    assert len(lost) >= 7
    assert not any(future.done() for future in futures)
    os.kill(pid, signal.SIGKILL)
    wait_for(made_again_elsewhere)
    Event("killed", client).set()

    total, index, variance, groups = (future.result(PATIENCE) for future in futures)
    check(BY_NAME["sum-exact=True"], total, a, 0)
    check(BY_NAME["argmax-last=True"], index, a, 0)
    check(BY_NAME["var"], variance, a, 0)
    assert_same_bits(groups, tenfold.group_reduce(a, labels, "argmax"))


def test_counting_passes_over_what_the_cluster_holds(client):
    a = values((40, 30), "f4")
    x = da.from_array(a, (5, 30)) + 0
    with dask.config.set({"array.chunk-size": "1B"}):
        for source in (client.persist(x), client.persist(x) * 1, x.rechunk((40, 3), method="p2p")):
            assert run(client, tenfold.median(source)) == tenfold.median(a)


def test_order_statistics(client):
    a = np.ma.array(values((40, 9), "f4"), mask=~mask((40, 9), 0.9))
    x = da.from_array(a, (5, 9))
    with dask.config.set({"array.chunk-size": "1B"}):
        lazy = [tenfold.median(x, 0), tenfold.quantile(x, [0.1, 0.7]), *tenfold.top_k(x, 7, axis=0)]
    wanted = [tenfold.median(a, 0), tenfold.quantile(a, [0.1, 0.7]), *tenfold.top_k(a, 7, axis=0)]
    assert [got.tolist() for got in run(client, lazy)] == [each.tolist() for each in wanted]


def test_windows_scans_histograms_and_pairs(client):
    def calls(x):
        fits = tenfold.correlation(x, x, 0)
        return [
            tenfold.move_max(x, 9, 1, 0),
            tenfold.cummin(x, 0),
            tenfold.histogram(x, 4, (0, 1))[0],
            fits,
        ]

    a = np.ma.array(values((40, 9), "f4"), mask=~mask((40, 9), 0.9))
    found = run(client, calls(da.from_array(a, (5, 9))))
    assert [got.tolist() for got in found] == [each.tolist() for each in calls(a)]


def test_a_median_of_more_than_the_workers_hold(own_client):
    chunks, length = 128, 2 << 20

    def spread(chunk):  # Together, the chunks hold each number below their total size once.
        return (np.arange(length, dtype="u4") * chunks + chunk[0])[::-1]

    def most_memory_in_bytes():
        return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) << 10

    x = da.arange(chunks, chunks=1, dtype="u4").map_blocks(
        spread, chunks=(length,), meta=np.empty(0, "u4")
    )
    assert run(own_client, tenfold.median(x)) == (x.size - 1) / 2
    assert sum(own_client.run(most_memory_in_bytes).values()) < x.nbytes * 0.6
