"""Ctrl-C. Each test runs one of the scenarios below in a child, which signals itself."""

import os
import pickle
import signal
import sys
import threading
import time
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest
import tenfold
from support import python


def wide(value, *shape, dtype=np.float32):
    return np.broadcast_to(np.asarray(value, dtype), shape)


def sparse_file(path):
    """A gigabyte that takes no disk, as rows that overlap, so that they add up to terabytes."""
    with open(path, "wb") as file:
        file.truncate(2**30)
    mapped = np.memmap(path, np.float32, "r")
    return np.lib.stride_tricks.sliding_window_view(mapped, 2**24)[:: 2**8]


def endless_calls(x, threads):
    """Calls that would each take many minutes. `x` has two long axes."""
    t, options = tenfold, {"threads": threads}
    rows, row = wide(0, len(x), dtype=int), wide(0, x.shape[1], dtype=int)
    strip = x[:, : 2**20]
    return {
        "sum": lambda: t.sum(x, **options),
        "columns": lambda: t.nanmean(strip, 0, **options),
        "rows": lambda: t.var(x, 1, where=wide(1, *x.shape, dtype=bool), **options),
        "exact": lambda: t.sum(x, exact=True, **options),
        "argmax": lambda: t.argmax(x, **options),
        "logsumexp": lambda: t.logsumexp(x, **options),
        "stats": lambda: t.stats(x, ["std", "minmax", "prod"], **options),
        "sum_product": lambda: t.sum_product(x, x, **options),
        "sum_to_shape": lambda: t.sum_to_shape(x, (len(x), 1), **options),
        "quantized": lambda: t.quantized.reduce(
            x.view(np.uint8), "mean", scale=1, zero_point=0, **options
        ),
        "group_reduce": lambda: t.group_reduce(strip, rows, "sum", 2, **options),
        "group_reduce, last axis": lambda: t.group_reduce(x, row, "var", 2, 1, **options),
        "median": lambda: t.median(x, **options),
        "medians of rows": lambda: t.median(x, 1, **options),
        "medians of columns": lambda: t.nanmedian(strip, 0, **options),
        "weighted quantile": lambda: t.quantile(
            x, 0.5, method="inverted_cdf", weights=x, **options
        ),
        "top_k": lambda: t.top_k(x, 3, axis=None, **options),
        "top_k of columns": lambda: t.top_k(strip, 3, axis=0, **options),
        "correlation": lambda: t.correlation(x, x, **options),
        "covariance of columns": lambda: t.covariance(strip, strip, 0, **options),
        "histogram": lambda: t.histogram(x, 9, (0, 1), **options),
        "embedding_bag": lambda: t.embedding_bag(strip, rows[None], **options),
        "take_gradient": lambda: t.take_gradient(strip, rows, 2, **options),
        "sparse gradient": lambda: t.take_gradient(strip, rows, 2, sparse=True, **options),
    }


@contextmanager
def ctrl_c(handler=signal.default_int_handler):
    """Sends one SIGINT, as soon as the block releases the GIL."""
    signal.signal(signal.SIGINT, handler)
    sys.setswitchinterval(1000)
    started = threading.Event()
    sender = threading.Thread(target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT))
    sender.start()
    started.set()
    yield
    sender.join()


def interrupt(call, *args, **keywords):
    with pytest.raises(KeyboardInterrupt), ctrl_c():
        call(*args, **keywords)


def outlasting_a_look(prepare):
    """A length for which the call that `prepare` gives is still at work when signals are seen."""
    length = 16
    while True:
        call, start = prepare(length), time.monotonic()
        call()
        if (taken := time.monotonic() - start) > 0.05:
            return int(length * 0.5 / taken) + 1
        length *= 2


def endless_calls_stop(kind, threads, path):
    x = sparse_file(path) if kind == "file" else wide(np.ones(2**20), 2**22, 2**20)
    for name, call in endless_calls(x, int(threads)).items():
        print(name, flush=True)
        interrupt(call)
        assert tenfold.sum(np.ones(2**20), threads=int(threads)) == 2**20


def calls_with_large_results_stop(threads, path):
    """No result is large enough to take minutes, so these show that it is left unfinished."""
    x, slow = wide(1, 2**10, 2**22, dtype=np.float16), wide(1, 2**10, 2**22, dtype=">i8")
    for function, *args in (
        (tenfold.divide, slow, slow),
        (tenfold.take, x, slow[0], 1),
        (tenfold.take_along_axis, x, slow),
        (tenfold.gather_nd, x, slow[..., None], 1),
    ):
        out = np.memmap(path, x.dtype, "w+", shape=x.shape)
        interrupt(function, *args, out=out, threads=int(threads))
        assert not out[::64, -1].all()
        del out
        os.remove(path)


def a_quiet_handler_lets_the_call_finish():
    def total(length):
        return partial(tenfold.sum, wide(np.arange(2**16), length, 2**16, dtype=">i8"), threads=2)

    length, seen = outlasting_a_look(total), []
    call = total(length)
    with ctrl_c(lambda *_: seen.append(tenfold.sum(np.ones(2**20), threads=2))):
        assert call() == length * sum(range(2**16))
    assert seen == [2**20]


def a_handler_s_own_error_comes_through():
    x = wide(np.ones(2**20), 2**22, 2**20)
    with pytest.raises(ZeroDivisionError), ctrl_c(lambda *_: 1 / 0):
        tenfold.sum(x)


def updates_in_place_are_whole():
    out = np.zeros((1, 2**16))

    def update(name, length):
        ones, rows = wide(np.ones(2**16), length, 2**16, dtype=">f8"), np.zeros(length, int)
        return {
            "sum": partial(tenfold.sum, ones, 0, out=out[0], accumulate=True),
            "scatter": partial(tenfold.scatter_reduce, out, rows, ones, threads=2),
            "gradient": partial(tenfold.take_gradient, ones, rows, 1, out=out, accumulate=True),
        }[name]

    for name in ("sum", "scatter", "gradient"):
        length = outlasting_a_look(partial(update, name))
        out[:] = 1
        interrupt(update(name, length))
        allowed = [[1 + length]] if name == "sum" else [[1 + length], [1]]
        assert np.unique(out).tolist() in allowed, name

    out = np.ones(2**27, np.uint8)[::-1]
    interrupt(tenfold.add, out, wide(1, 2**27, dtype=">u8"), out=out, threads=1)
    assert tenfold.minmax(out) == (2, 2)


def scatters_stop_and_change_nothing():
    target, indices = np.zeros(4), wide(0, 2**50, dtype=int)
    for threads in (1, 2):
        interrupt(tenfold.scatter_reduce, target, indices, 1.0, threads=threads)
        interrupt(tenfold.scatter_nd, target, indices[:, None], 1.0, threads=threads)
        interrupt(tenfold.scatter_along_axis, target, indices, 1.0, 0, threads=threads)
    assert not target.any()


def an_accumulator_is_unchanged():
    x = wide(np.ones(2**20), 2**22, 2**20)
    for accumulator, labels in (
        (tenfold.Accumulator(["var", "argmax"], threads=2), lambda _: None),
        (tenfold.Accumulator("mean", 0, num_groups=2), lambda a: wide(0, len(a), dtype=int)),
    ):
        before = pickle.dumps(accumulator.update(x[:1], labels=labels(x[:1])))
        interrupt(accumulator.update, x, labels=labels(x))
        assert pickle.dumps(accumulator) == before


def a_handler_cannot_use_an_accumulator_during_its_update():
    x = wide(np.ones(2**20), 2**22, 2**20)
    total = tenfold.Accumulator("sum").update(x[:1, :1])
    for use in (total.result, partial(tenfold.Accumulator("sum").merge, total)):
        with pytest.raises(RuntimeError, match="signal handler"), ctrl_c(lambda *_, f=use: f()):
            total.update(x)
    assert total.result() == 1


def other_threads_carry_on():
    x, results, done = np.arange(2**22), [], threading.Event()

    def work():
        while not done.is_set() or not results:
            results.append(tenfold.sum(wide(x, 64, len(x), dtype=int), threads=2))

    worker = threading.Thread(target=work)
    worker.start()
    interrupt(tenfold.sum, wide(x, 2**22, len(x), dtype=int), threads=2)
    done.set()
    worker.join()
    assert set(results) == {64 * x.sum()}


def a_child_forked_from_a_thread_stops():
    def fork():
        if (child := os.fork()) == 0:
            signal.alarm(60)
            interrupt(tenfold.sum, wide(np.ones(2**20), 2**22, 2**20))
            os._exit(7)
        statuses.append(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))

    statuses, thread = [], threading.Thread(target=fork)
    thread.start()
    thread.join()
    assert statuses == [7]


def run(scenario, *args):
    python(__file__, scenario.__name__, *args)


@pytest.mark.parametrize(("kind", "threads"), [("file", 1), ("broadcast", 2)])
def test_endless_calls_stop(kind, threads, tmp_path):
    run(endless_calls_stop, kind, threads, tmp_path / "sparse")


@pytest.mark.parametrize("threads", [1, 2])
def test_calls_with_large_results_stop(threads, tmp_path):
    run(calls_with_large_results_stop, threads, tmp_path / "out")


@pytest.mark.parametrize(
    "scenario",
    [
        a_quiet_handler_lets_the_call_finish,
        a_handler_s_own_error_comes_through,
        updates_in_place_are_whole,
        scatters_stop_and_change_nothing,
        an_accumulator_is_unchanged,
        a_handler_cannot_use_an_accumulator_during_its_update,
        other_threads_carry_on,
        a_child_forked_from_a_thread_stops,
    ],
)
def test_scenario(scenario):
    run(scenario)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
