"""Cuts the groups into ranges, so that a chunk keeps states only for groups that it is near to.

A month of daily fields belongs to one or two of twelve groups, and states for all twelve would
outweigh the chunk.
"""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from tenfold._typing import Array

_MOST_RANGES = 1024
# Rough costs, in bytes read from memory. A state is cleared, updated and merged.
_TASK_COST = 8 << 20
_STATE_COST = 128
_LABEL_COST = 64


class Cohort(NamedTuple):
    groups: range
    chunks: list[tuple[int, ...]]  # their places along the grouped axes, in row-major order


def find_cohorts(
    labels: Array, chunks: list[tuple[int, ...]], num_groups: int, kept_per_chunk: int
) -> list[Cohort]:
    places = list(itertools.product(*(range(len(sizes)) for sizes in chunks)))
    bounds = [[0, *itertools.accumulate(sizes)] for sizes in chunks]
    width = max(-(-num_groups // _MOST_RANGES), 1)
    present = np.zeros((len(places), max(-(-num_groups // width), 1)), bool)
    for row, place in zip(present, places, strict=True):
        own = labels[tuple(slice(b[i], b[i + 1]) for b, i in zip(bounds, place, strict=True))]
        row[own[own >= 0].astype(np.int64) // width] = True

    def cost(choice: tuple[int, Array]) -> float:
        states = min(choice[0], num_groups) * kept_per_chunk
        task = _TASK_COST + states * _STATE_COST + labels.size / len(places) * _LABEL_COST
        return float((choice[1].sum() + choice[1].shape[1]) * task)

    choices = [(width, present)]
    while present.shape[1] > 1:
        width *= 2
        present = np.logical_or.reduceat(present, range(0, present.shape[1], 2), axis=1)
        choices.append((width, present))
    width, present = min(choices, key=cost)

    # Groups with no member still need one chunk, for its type and shape.
    return [
        Cohort(
            range(i * width, min((i + 1) * width, num_groups)),
            [places[row] for row in np.flatnonzero(column)] or places[:1],
        )
        for i, column in enumerate(present.T)
    ]
