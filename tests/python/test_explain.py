"""explain names the strategy of a call, so that no case leaves its fast path unnoticed."""

import json
import threading
from pathlib import Path

import numpy as np
import pytest
import tenfold
from support import python, refused
from tenfold import _core

# The board's cases, by their strategy and whether they pack.
BOARD = {
    ("rows", False): """
        sum-all-256MB sum-rows sum-one-long-row sum-in-cache
        sum-transposed sum-rows-f16 sum-rows-i8 mean-channels-nchw max-rows
        norm-embeddings argmax-logits argmax-logits-f16 var-layernorm var-batchnorm
        nanmax-series-f64 minmax-calibration logsumexp-vocabulary masked-mean-rows
        nanargmax-series var-layernorm-bf16 any-flag-rows
    """,
    ("columns", False): """
        sum-columns sum-columns-f64 sum-columns-bf16 mean-pool-nhwc min-volume-i16
        argmax-segmentation argmin-columns nanmean-climate nanstd-climate count-mask-columns
        masked-pooling weighted-mean-table logsumexp-columns
    """,
    ("few elements", False): """
        sum-tiny sum-short-rows prod-short-rows argmax-ten-classes var-short-rows sum-odd-tails
        mean-pool-7x7
    """,
    ("narrow columns", False): """
        sum-narrow-columns mean-photo-u8 max-photo-crop-u8 var-table-f64
    """,
    ("gathered rows", True): "sum-every-other",
    ("gather slices", False): """
        take-token-embeddings take-recommender-rows take-middle-clip take-points-wrap take-tiny
        gather-nd-pixels
    """,
    ("gather elements", False): "take-last-axis take-flat-random take-along-rows",
    ("whole bags", False): "embedding-bag embedding-bag-zipf",
    ("scatter sort", False): """
        embedding-gradient scatter-add-zipf dense-gradient-bf16 sparse-gradient-billion
    """,
    ("scatter tables", False): """
        graph-messages histogram-f64 scatter-add-sorted scatter-max
    """,
    ("scatter in place", False): "scatter-along-rows",
    ("group sort", False): "monthly-means",
    ("group sort", True): "monthly-means-last-axis",
    ("group records", False): "thousand-group-means",
    ("group ranges", True): "million-group-means",
    ("elementwise", False): """
        complex-multiply complex-filter scale-channels multiply-f16
    """,
    ("joined rows", True): "shift-points normalize-points",
    ("elementwise", True): "subtract-transposed",
}

# In a process of its own, as the board's modules and the tests' have names in common. Only the
# layouts count, so the data can be zeros that take no memory.
EXPLAIN_BOARD = f"""
import json, sys
sys.path.insert(0, {str(Path(__file__).parents[2] / "bench")!r})
import cases, libraries, ml_dtypes, numpy
from tenfold._explain import first_plan
cases.values = lambda rng, shape, dtype: numpy.zeros(shape, dtype)
print(json.dumps({{
    case.name: first_plan(libraries.tenfold(case, *cases.operands(case)))[:2]
    for case in cases.CASES
}}))
"""


def floats(*shape):
    return np.zeros(shape, "f4")


def indices(*shape):
    return np.zeros(shape, "i8")


def scatter(slots, count, *width):
    return tenfold.scatter_reduce, floats(slots, *width), indices(count), floats(count, *width)


# A call for each strategy that the board does not reach.
OTHERS = {
    "nothing to read": (tenfold.sum, floats(0, 5), 1),
    "short rows": (tenfold.norm, floats(1000, 3), 1),
    "gathered columns": (tenfold.norm, floats(1000, 9, 5), 1),
    "folded axes": (tenfold.sum, floats(1000, 50, 3), (0, 2)),
    "group blocks": (tenfold.group_reduce, floats(10**6), indices(10**6), "logsumexp", 100),
    "gather by index": (tenfold.take, floats(1000, 16)[:, ::2], indices(300), 0),
    "short elementwise rows": (tenfold.divide, floats(1000, 6), floats(1000, 1)),
    "bag totals": (tenfold.embedding_bag, np.zeros((100, 64)), indices(10, 20)),
    "scatter lines": (tenfold.scatter_reduce, floats(64, 900), indices(1100), 1, "sum", 1),
    "scatter batches": scatter(10**6, 1000),
    "scatter buckets": scatter(10**6, 10**5),
    "scatter sift": scatter(10**5, 1000, 64),
    "sorted lanes": (tenfold.median, floats(15, 1000), 0),
    "row selection": (tenfold.median, floats(10, 5000), 1),
    "narrowing": (tenfold.median, floats(10**6)),
    "weighted selection": (tenfold.quantile, floats(9), 0.5, None, None, False, "inverted_cdf"),
    "best in lanes": (tenfold.top_k, floats(1000, 64), 4),
    "candidates": (tenfold.top_k, floats(10, 10**5), 50),
    "window blocks": (tenfold.move_std, floats(10**5), 400),
    "doubled windows": (tenfold.move_max, floats(10**5), 31),
    "window pieces": (tenfold.move_mean, floats(10**5), 4000),
    "sorted windows": (tenfold.move_median, floats(10**5), 31),
    "ranked windows": (tenfold.move_median, floats(10**5), 1001),
    "whole lines": (tenfold.cumsum, floats(1000, 1000), 0),
    "line pieces": (tenfold.correlation, floats(10**6), floats(10**6)),
    "sweeps along": (tenfold.layer_norm, floats(100, 300)),
    "sweeps across": (tenfold.softmax, floats(100, 10)),
    "swept parts": (tenfold.softmax, floats(10**5)),
    "turned tiles": (tenfold.copy, floats(100, 300).T),
    "bin tables": (tenfold.histogram, floats(10**5), 10, (0, 1)),
}


def test_the_strategy_of_every_board_case():
    want = {name: list(how) for how, names in BOARD.items() for name in names.split()}
    assert json.loads(python("-c", EXPLAIN_BOARD).stdout) == want


@pytest.mark.parametrize("strategy", OTHERS)
def test_other_strategies(strategy):
    keywords = {"weights": floats(9)} if strategy == "weighted selection" else {}
    assert tenfold.explain(*OTHERS[strategy], **keywords).strategy == strategy


def test_every_strategy_is_reached():
    # tests/engine/explain_test.cc has the one that Python cannot plan without a GPU.
    reached = {strategy for strategy, _ in BOARD} | set(OTHERS) | {"GPU grid"}
    assert reached == set(_core.strategy_names())


def test_the_fields_and_the_text_agree():
    large = tenfold.explain(tenfold.sum, floats(4096, 4096), axis=0)
    assert large.parallel
    assert large.tasks >= large.parts > 1
    for words in ("columns", f"{large.parts} parts", f"{large.tasks} tasks", "where they lie"):
        assert words in str(large)
    small = tenfold.explain(tenfold.sum, np.zeros(100, ">f4"))
    assert (small.packs, small.parts, small.tasks, small.parallel) == (True, 1, 1, False)
    assert "1 task, on the calling thread" in str(small)
    assert tenfold.explain(tenfold.stats, floats(99, 99), ["min", "max", "std"]).reads == 1


def test_nothing_runs_even_if_the_call_would_be_replayed():
    target, out, picks = np.zeros(3), np.zeros(3), np.array([0, 1])
    for turn in range(4):
        tenfold.explain(tenfold.scatter_reduce, target, picks, 1)
        tenfold.explain(tenfold.add, target, 1, out=out)
        assert target.tolist() == [turn, turn, 0]
        assert not out.any()
        tenfold.scatter_reduce(target, picks, 1)
    assert tenfold.explain(tenfold.take, target, [99]).strategy == "gather elements"


def test_every_function_on_empty_arrays():
    for shape in (0, 3), (3, 0):
        a, labels = floats(*shape), indices(shape[0])
        for call in (
            (tenfold.mean, a, 0),
            (tenfold.stats, a, ["sum", "var"], 0),
            (tenfold.group_reduce, a, labels, "sum", shape[0]),
            (tenfold.take, a, labels, 0),
            (tenfold.scatter_reduce, a, labels, 1),
            (tenfold.add, a, a),
        ):
            assert tenfold.explain(*call).strategy == "nothing to read", call


def test_other_threads_go_on_running():
    class Axis:
        def __index__(self):
            other = threading.Thread(target=lambda: results.append(tenfold.sum([1, 2])))
            other.start()
            other.join()
            return 0

    results = []
    tenfold._explain.first_plan(lambda: tenfold.sum(floats(99), Axis()))
    assert set(results) == {3}


def test_what_is_refused():
    with refused(np.exceptions.AxisError, "axis 2"):
        tenfold.explain(tenfold.sum, floats(3), axis=2)
    with refused(TypeError, "explain", "not one of tenfold's"):
        tenfold.explain(np.sum, floats(3))
    with refused(TypeError, "explain", "memoryview", "np.asarray"):
        tenfold.explain(tenfold.sum, memoryview(b"abc"))
    with refused(ValueError, "explain", "num_groups"):
        tenfold.explain(tenfold.group_reduce, floats(3), indices(3), "sum")
    with refused(TypeError, "explain", "MaskedArray"):
        tenfold.explain(tenfold.sum, np.ma.zeros(3))
    assert tenfold.sum([1, 2]) == 3
