"""An array cut into blocks for an Accumulator, and their states merged."""

import itertools
import pickle

import numpy as np


def blocks_of(shape, axis, rng):
    """The index and offset of each block, shuffled. Some blocks are empty."""
    reduced = range(len(shape)) if axis is None else np.array(axis, int, ndmin=1) % len(shape)
    counted = [n if k in reduced else 1 for k, n in enumerate(shape)]
    strides = np.cumprod([1, *counted[:0:-1]])[::-1]
    cuts = [
        [0, *np.sort(rng.integers(0, n + 1, 2 * (k in reduced))), n] for k, n in enumerate(shape)
    ]
    blocks = [
        (tuple(slice(*span) for span in spans), np.dot([span[0] for span in spans], strides))
        for spans in itertools.product(*map(itertools.pairwise, cuts))
    ]
    return [blocks[i] for i in rng.permutation(len(blocks))]


def merged(parts):
    total, *rest = (pickle.loads(pickle.dumps(part)) for part in parts)
    for part in rest:
        total.merge(part)
    return total
