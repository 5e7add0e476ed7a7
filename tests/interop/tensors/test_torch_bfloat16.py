"""bfloat16 tensors without ml_dtypes. A test runs this file in a child that cannot import it."""

import sys

if __name__ == "__main__":
    sys.modules["ml_dtypes"] = None

import pickle

import numpy as np
import tenfold
import torch
from calls import CALLS, leaves
from support import python, refused


def halves(values):
    return torch.tensor(values).bfloat16()


def table_results():
    for call in CALLS:
        tensors = {
            key: halves(array) if array.dtype == np.float32 else torch.tensor(array)
            for key, array in call.arrays.items()
        }
        yield from leaves(result := call(**tensors))
        if call.output == "out":
            yield call(**tensors, out=torch.zeros_like(result))


def check(actual, values, dtype=torch.bfloat16):
    torch.testing.assert_close(actual, torch.tensor(values, dtype=dtype), rtol=0, atol=0)


def check_conversions():
    x = halves([1.5, -2, 300])
    check(tenfold.sum(x), 300)
    check(tenfold.sum(x, dtype=torch.float32), 299.5, torch.float32)
    check(tenfold.sum(x.float(), dtype=torch.bfloat16), 300)
    check(tenfold.sum(x[:2], initial=0.25), -0.25)
    check(tenfold.max(x[:2], initial=x[2]), 300)
    check(tenfold.add(x, 0.5), [2, -1.5, 300])
    check(tenfold.subtract(1, x[:2]), [-0.5, 3])
    check(tenfold.multiply(x, True), [1.5, -2, 300])
    check(tenfold.multiply(x, 1e38), [1.5 * halves(1e38).item(), -2e38, np.inf])
    check(tenfold.multiply(x[0], 2j), 3j, torch.complex64)
    check(tenfold.add(x, x.half()), [3, -4, 600], torch.float32)
    check(tenfold.take(x, 1), -2)
    check(tenfold.take(x, [1, 9], mode="fill", fill_value=0.1), [-2, 0.1])
    check(tenfold.scatter_nd(x.clone(), [[0], [2]], [0.1, 7]), [0.1, -2, 7])
    check(tenfold.scatter_nd(x.clone(), [[0]], 0.1), [0.1, -2, 300])
    check(tenfold.scatter_reduce(x.clone(), [0, 0], [1, 2]), [4.5, -2, 300])
    check(tenfold.scatter_reduce(x, [2, 1, 0], x, "assign"), [300, -2, 1.5])
    for dtype in (torch.float16, torch.float64, torch.complex64):
        check(tenfold.take(x, [2, 1], out=torch.zeros(2, dtype=dtype)), [1.5, -2], dtype)
    for source in ([7, 257], [7.0, 257.0], np.array([7, 257], np.float16)):
        check(tenfold.take(source, [1, 0], out=halves([0, 0])), [256, 7])
    with refused(TypeError, "take", "cast"):
        tenfold.take(x, [0], out=torch.zeros(1, dtype=torch.int32))
    with refused(TypeError, "take", "cast"):
        tenfold.take([1j], [0], out=halves([0]))
    assert tenfold.take(x, [2], out=np.zeros(1, np.float32)).tolist() == [1.5]
    accumulator = tenfold.Accumulator(["sum", "minmax"], initial=x[1]).update(x[1:])
    results = pickle.loads(pickle.dumps(accumulator)).update(x[2:]).result()
    check(torch.stack(leaves(results)), [-1, -2, 1.5])


def check_that_the_stand_in_stays_inside():
    for call in (
        lambda: tenfold.sum([1.0], dtype=torch.bfloat16),
        lambda: tenfold.sum([halves([1])]),
        lambda: tenfold.Accumulator("sum", dtype=torch.bfloat16).update([1.0]).result(),
    ):
        with refused(TypeError, "ml_dtypes"):
            call()


def test_with_ml_dtypes():
    check_conversions()


def test_without_ml_dtypes():
    done = python("-Werror", __file__)
    assert done.stdout.splitlines() == [f"{t.dtype} {t.tolist()}" for t in table_results()]


if __name__ == "__main__":
    check_conversions()
    check_that_the_stand_in_stays_inside()
    for tensor in table_results():
        print(tensor.dtype, tensor.tolist())
