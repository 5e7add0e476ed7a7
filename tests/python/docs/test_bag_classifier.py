"""The example's classifier learns, with the losses that NumPy and PyTorch give."""

import copy
import re
import runpy
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pytest
from support import ROOT, python

PATH = ROOT / "examples" / "python" / "bag_classifier.py"
example = SimpleNamespace(**runpy.run_path(str(PATH)))


def as_matrix(bags):
    """The rows of the table that a batch uses, and their frequencies in each bag."""
    rows, numbered = np.unique(bags.words, return_inverse=True)
    words = np.split(numbered, bags.offsets[1:])
    return rows, np.array([np.bincount(w, minlength=len(rows)) / len(w) for w in words])


def numpy_training(start, batches):
    """In float64, with each batch as a dense matrix."""
    table, linear, losses = start.table.astype("f8"), start.linear.astype("f8"), []
    for bags, rows, frequencies in [(bags, *as_matrix(bags)) for bags in batches] * example.EPOCHS:
        one_hot = np.eye(linear.shape[1])[bags.labels]
        hidden = frequencies @ table[rows]
        odds = np.exp(hidden @ linear)
        probabilities = odds / odds.sum(1, keepdims=True)
        losses.append(-np.log((probabilities * one_hot).sum(1)).mean())
        grad = (probabilities - one_hot) / len(bags.labels)
        table[rows] -= example.TABLE_RATE * (frequencies.T @ (grad @ linear.T))
        linear -= example.LINEAR_RATE * (hidden.T @ grad)
    return table, losses


def test_losses_and_embeddings_are_those_of_plain_numpy():
    start, batches, _ = example.prepare()
    model = copy.deepcopy(start)
    losses = [example.step(model, bags) for bags in batches * example.EPOCHS]
    table, expected = numpy_training(start, batches)
    np.testing.assert_allclose(losses, expected, rtol=1e-5)
    np.testing.assert_allclose(model.table, table, rtol=0, atol=1e-5 * abs(table).max())


def test_it_learns_and_says_when_pytorch_is_absent():
    script = "import runpy, sys; sys.modules['torch'] = None; runpy.run_path(sys.argv[1])['main']()"
    done = python("-c", script, PATH)
    losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", done.stdout)]
    assert len(losses) == example.EPOCHS
    assert losses[-1] < losses[0] / 10
    accuracy, guess = map(float, re.findall(r"([\d.]+)%", done.stdout))
    assert guess < 40
    assert accuracy > 75
    assert "PyTorch is not installed" in done.stdout


@pytest.mark.parametrize("loss", [0.5002, 0.4998, np.nan])
def test_one_loss_that_differs_fails_the_run(loss):
    with pytest.raises(SystemExit, match="differs from PyTorch's"):
        example.check_against_pytorch([2.0, loss, 0.25], [2.0, 0.5, 0.25])


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is not installed")
def test_losses_match_pytorch():
    assert re.search(r"All \d+ losses match PyTorch's", python(PATH).stdout)
