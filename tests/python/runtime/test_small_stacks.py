"""Every call fits a thread with a stack of 64 KiB. One that did not would end the process."""

import pytest
import tenfold
from support import python

pytestmark = pytest.mark.parametrize("isa", tenfold.info()["available_isas"])


def on_a_small_stack(work, isa):
    # Two threads, so that the caller starts the pool and merges parts too.
    script = f"""
import pickle, threading, numpy as np, tenfold
{work}
    print("done")
threading.stack_size(64 << 10)
threading.Thread(target=work).start()
"""
    done = python("-c", script, TENFOLD_NUM_THREADS=2, TENFOLD_ISA=isa)
    assert done.stdout == "done\n", done.stderr


def test_reductions_and_arithmetic(isa):
    work = """
def work():
    for dtype in ("f4", ">f2", "c16", ">c8", "u1"):
        a = np.ones((300, 1500), dtype)
        for view in (a, a[:, :3], a[:, ::2], a.reshape(-1, 3)):
            for axis in (0, 1):
                out = np.empty(view.shape[1 - axis], ">c8")[::-1]
                for _ in range(3):  # the second is recorded, and the third replayed
                    tenfold.norm(view, axis, threads=1)
                tenfold.sum(view, axis, out=out, accumulate=True, exact=True, threads=1)
                tenfold.var(view, axis, where=view != 0, weights=view.real, threads=1)
                tenfold.sum_product(view, view, axis)
                tenfold.stats(view, ["nanmean", "std", "any"], axis, exact=True, threads=1)
                total = tenfold.Accumulator(["nansum", "var"], axis, exact=True, threads=1)
                total.update(view).merge(pickle.loads(pickle.dumps(total))).result()
            tenfold.multiply(view, view[::-1].astype(">f4" if dtype == "u1" else dtype), threads=1)
    for axis in (0, 1):
        tenfold.quantized.reduce(a, "mean", axis, scale=1, zero_point=0, threads=1)
"""
    on_a_small_stack(work, isa)


def test_indexing_and_groups(isa):
    work = """
def work():
    for dtype in ("f4", ">f2", "c16", "u1"):
        for shape, slots in ((40, 3000), 3), ((3000, 3), 3000), ((140_000, 1), 3):
            a, i = np.ones(shape, dtype), (np.arange(shape[0]) % slots).astype(">i2")
            target = np.ones((slots, shape[1]), dtype)
            for axis in (0, 1):
                tenfold.take(a, np.zeros(9, ">i2"), axis)
            tenfold.take_along_axis(a, i[:, None], 0)
            tenfold.gather_nd(a, i[:, None])
            tenfold.embedding_bag(a, i, [0, 9], "mean", i, 1)
            tenfold.scatter_reduce(target, i, a)
            tenfold.scatter_along_axis(target, i[:, None], a, 0, "prod", include_self=False)
            tenfold.scatter_nd(target, i[:, None], a)
            tenfold.take_gradient(a, i, slots)
            if a.dtype.kind != "c":
                for axis in (0, 1, None):
                    tenfold.nanquantile(a, [0.1, 0.5], axis, where=a > 0)
                    tenfold.top_k(a, 1, axis=axis)
                    tenfold.cumsum(a, axis)
                    tenfold.linear_fit(a, a, axis)
                    tenfold.histogram(a, [0, 1, 5], weights=a, axis=axis)
                tenfold.softmax(a, 0, where=a > 0)
                tenfold.layer_norm(a.T, a[:, 0])
                tenfold.copy(a.T, np.empty(shape[::-1], ">f8"))
                for window in (3, 700):
                    tenfold.move_median(a, window, axis=0)
                    tenfold.move_std(a, window, axis=0)
                weighted = {"weights": a, "method": "inverted_cdf", "fill_value": 0}
                tenfold.group_reduce(a, i, "quantile", q=0.5, **weighted)
            tenfold.take_gradient(a, i, 2**62, sparse=True)
            tenfold.group_reduce(a, i, "nanvar", weights=i)
            tenfold.group_reduce(a, i, "sum", exact=True, out=target.astype(">c8"))
            tenfold.group_reduce(a, i, "norm", slots + 1, fill_value=0)
            tenfold.Accumulator("sum", 0, exact=True, num_groups=slots).update(a, labels=i).result()
            tenfold.Accumulator("argmax").update(a.real, 1, whole_shape=(len(a), 9999)).result()
            tenfold.divide(a, i[:, None])
"""
    on_a_small_stack(work, isa)
