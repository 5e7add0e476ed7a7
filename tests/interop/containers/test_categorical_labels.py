"""A pandas categorical as the labels of group_reduce: each category is a group."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import tenfold
from numpy.testing import assert_array_equal

VALUES = np.array([1.0, 2, 4, 8])


@pytest.mark.parametrize("hold", [lambda x: x, pd.Series, pd.CategoricalIndex])
@pytest.mark.parametrize("place", [np.asarray, lambda x: da.from_array(x, 3)])
@pytest.mark.parametrize("categories", [["z", "a", "unused"], [70, 5, 0]])
def test_groups_follow_the_categories(hold, place, categories):
    labels = hold(pd.Categorical.from_codes([1, 0, -1, 1], categories))
    assert_array_equal(tenfold.group_reduce(place(VALUES), labels, "sum"), [2, 9, 0])
    both = tenfold.group_reduce(place(VALUES), labels, ["mean", "median"], where=VALUES < 8)
    assert_array_equal(both["mean"], [2, 1, np.nan])
    assert_array_equal(both["median"], [2, 1, np.nan])


def test_indexes_must_agree():
    labels = pd.Series(list("abab"), index=[3, 2, 1, 0], dtype="category")
    with pytest.raises(ValueError, match="index"):
        tenfold.group_reduce(pd.Series(VALUES), labels, "sum")


def test_pieces_refuse_them():
    with pytest.raises(TypeError, match="codes"):
        tenfold.Accumulator("sum", 0, num_groups=2).update(VALUES, labels=pd.Categorical([*"abab"]))
