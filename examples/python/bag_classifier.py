"""Learns which package of Python's standard library a docstring comes from.

    python examples/python/bag_classifier.py

The model averages the embeddings of a docstring's words and gives the average to a linear layer.
A step of training touches only the rows of the words in its batch. If PyTorch is installed, it
trains the same model from the same start, and the losses of every step must match.
"""

import ast
import re
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import tenfold
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Document = tuple[Sequence[str], int]  # its words, and its package's place in PACKAGES

PACKAGES = ["asyncio", "email", "importlib", "logging", "unittest", "xml"]
FEWEST_WORDS = 8
WIDTH = 16
BATCH = 32
EPOCHS = 20
TABLE_RATE = 20.0  # high, because a word gets only its share of a bag's gradient
LINEAR_RATE = 0.2
TOLERANCE = 1e-4  # relative


@dataclass
class Bags:
    words: Integers  # rows of the table, one bag after another
    offsets: Integers  # where each bag starts
    labels: Integers


@dataclass
class Model:
    table: Floats  # (words, WIDTH)
    linear: Floats  # (WIDTH, packages)


def read_docstrings() -> list[Document]:
    labels: dict[tuple[str, ...], int] = {}  # one copy of each, so none is on both sides of a split
    for label, package in enumerate(PACKAGES):
        folder = Path(sysconfig.get_path("stdlib"), package)
        for path in sorted(folder.rglob("*.py")):
            if "test" in path.relative_to(folder).parts:
                continue
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
                    words = re.findall("[a-z]+", (ast.get_docstring(node) or "").lower())
                    if len(words) >= FEWEST_WORDS:
                        labels.setdefault(tuple(words), label)
    return list(labels.items())


def to_bags(documents: Sequence[Document], rows: dict[str, int]) -> Bags:
    bags = [[rows[word] for word in words if word in rows] for words, _ in documents]
    return Bags(
        np.array([row for bag in bags for row in bag], np.int64),
        np.cumsum([0, *map(len, bags[:-1])], dtype=np.int64),
        np.array([label for _, label in documents], np.int64),
    )


def prepare() -> tuple[Model, list[Bags], Bags]:
    """An untrained model, the batches of one epoch, and a fifth of the docstrings held out."""
    rng, documents = np.random.default_rng(0), read_docstrings()
    shuffled = [documents[k] for k in rng.permutation(len(documents))]
    held_out, training = shuffled[: len(shuffled) // 5], shuffled[len(shuffled) // 5 :]
    vocabulary = sorted({word for words, _ in training for word in words})
    rows = {word: row for row, word in enumerate(vocabulary)}
    model = Model(
        rng.normal(0, 0.1, (len(rows), WIDTH)).astype(np.float32),
        rng.normal(0, WIDTH**-0.5, (WIDTH, len(PACKAGES))).astype(np.float32),
    )
    batches = [to_bags(training[k : k + BATCH], rows) for k in range(0, len(training), BATCH)]
    return model, batches, to_bags(held_out, rows)


def step(model: Model, bags: Bags) -> float:
    """Takes a step of gradient descent on the mean cross-entropy. Returns the loss before it."""
    hidden = tenfold.embedding_bag(model.table, bags.words, bags.offsets, "mean")
    logits = hidden @ model.linear
    log_probs = tenfold.subtract(logits, tenfold.logsumexp(logits, axis=1, keepdims=True))
    loss = -tenfold.mean(tenfold.take_along_axis(log_probs, bags.labels[:, None], axis=1))

    logits_grad = np.exp(log_probs)
    tenfold.scatter_along_axis(logits_grad, bags.labels[:, None], -1, axis=1, op="sum")
    logits_grad /= len(bags.labels)
    # The words of a bag share its gradient equally.
    lengths = np.diff(bags.offsets, append=len(bags.words))
    shares = tenfold.divide(logits_grad @ model.linear.T, lengths[:, None].astype(np.float32))
    words_grad = np.repeat(shares, lengths, axis=0)
    rows, rows_grad = tenfold.take_gradient(words_grad, bags.words, len(model.table), sparse=True)

    tenfold.scatter_reduce(model.table, rows, -TABLE_RATE * rows_grad)
    model.linear -= LINEAR_RATE * (hidden.T @ logits_grad)
    return float(loss)


def accuracy(model: Model, bags: Bags) -> float:
    logits = tenfold.embedding_bag(model.table, bags.words, bags.offsets, "mean") @ model.linear
    return float(tenfold.mean(tenfold.argmax(logits, axis=1) == bags.labels))


def pytorch_losses(start: Model, batches: Sequence[Bags]) -> list[float]:
    import torch  # type: ignore[import-not-found, unused-ignore]

    table = torch.nn.Parameter(torch.tensor(start.table))
    linear = torch.nn.Parameter(torch.tensor(start.linear))
    embed = torch.nn.EmbeddingBag(len(table), WIDTH, mode="mean", sparse=True)
    embed.weight = table
    optimizer = torch.optim.SGD(
        [{"params": [table], "lr": TABLE_RATE}, {"params": [linear], "lr": LINEAR_RATE}]
    )
    losses = []
    for bags in batches:
        words, offsets, labels = map(torch.from_numpy, (bags.words, bags.offsets, bags.labels))
        loss = torch.nn.functional.cross_entropy(embed(words, offsets) @ linear, labels)
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        losses.append(loss.item())
    return losses


def check_against_pytorch(losses: Sequence[float], theirs: Sequence[float]) -> None:
    error = np.abs(np.divide(losses, theirs) - 1).max()
    if not error <= TOLERANCE:
        raise SystemExit(f"A loss differs from PyTorch's by {error:.1e}, over {TOLERANCE:.0e}.")
    print(f"All {len(losses)} losses match PyTorch's, within {error:.1e} relative.")


def main() -> None:
    start, batches, held_out = prepare()
    model = Model(start.table.copy(), start.linear.copy())
    count = sum(len(bags.labels) for bags in batches)
    print(f"{count} docstrings with {len(model.table)} different words, of {', '.join(PACKAGES)}")

    losses: list[float] = []
    for epoch in range(1, EPOCHS + 1):
        losses += [step(model, bags) for bags in batches]
        print(f"Epoch {epoch:2}: loss {np.mean(losses[-len(batches) :]):.4f}")
    guess = np.bincount(held_out.labels).max() / len(held_out.labels)
    print(
        f"Held-out accuracy: {accuracy(model, held_out):.1%} of {len(held_out.labels)} docstrings; "
        f"the largest package has {guess:.1%}"
    )

    if find_spec("torch"):
        check_against_pytorch(losses, pytorch_losses(start, batches * EPOCHS))
    else:
        print("PyTorch is not installed, so the losses were not compared with its own.")


if __name__ == "__main__":
    main()
