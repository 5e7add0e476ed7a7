"""Keeps the states of groups from outweighing the data, by ranges or by boxes.

A month of daily fields belongs to one or two of twelve groups. So the groups are cut into ranges,
and a chunk keeps states only for the ranges that it meets. A cohort is one range with its chunks.

Scattered labels meet every range, and states for all groups in every chunk would take quadratic
time. So neighbouring chunks are joined into boxes that are as large as their states.
"""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tenfold._typing import Array

# Neighbouring chunks that one task reads: their places along each reduced axis.
Box = tuple[range, ...]

_MOST_RANGES = 1024
# Rough costs, in bytes read from memory. A state is cleared, updated and merged.
_TASK_COST = 8 << 20
_STATE_COST = 128
_LABEL_COST = 64
_JOINING_COST = 3  # for each byte

# A box holds this many bytes for each state: about the state's own size, and more while that is
# little memory, because larger boxes are faster.
_LEAST_BYTES_PER_STATE = 16
_MOST_BYTES_PER_STATE = 128
_SMALL_BOX_BYTES = 64 << 20
# Ranges need less memory than boxes, which is worth this many times the cost at most. A bound keeps
# the time linear.
_MOST_WORTH_OF_RANGES = 8


class Cohort(NamedTuple):
    groups: range
    boxes: list[Box]  # in row-major order


class Sizes(NamedTuple):
    """What decides the cohorts, apart from the labels."""

    chunks: list[tuple[int, ...]]  # along the grouped axes
    num_groups: int
    kept: int  # the most outputs that a chunk has for each group
    itemsize: int

    @property
    def states(self) -> int:
        return self.num_groups * self.kept

    @property
    def bytes_per_label(self) -> int:
        return self.kept * self.itemsize + 8

    @property
    def labels_per_box(self) -> int:
        small = min(self.states * _MOST_BYTES_PER_STATE, _SMALL_BOX_BYTES)
        return max(self.states * _LEAST_BYTES_PER_STATE, small) // self.bytes_per_label


def single_chunks(counts: Sequence[int]) -> list[Box]:
    """A box for each chunk, given how many lie along each axis."""
    return list(itertools.product(*([range(i, i + 1) for i in range(n)] for n in counts)))


def all_groups(sizes: Sizes) -> Cohort:
    """One cohort, in boxes that are as large as its states. Chunks of unknown size stay single."""
    counts = [len(lengths) for lengths in sizes.chunks]
    extents = [sum(lengths) for lengths in sizes.chunks]
    if not all(extent > 0 for extent in extents):
        return Cohort(range(sizes.num_groups), single_chunks(counts))
    runs = []
    for axis, lengths in enumerate(sizes.chunks):
        # A box grows along the last axis first, so it takes several chunks along this one only if
        # it spans all that follow.
        outer = math.prod(extents[k] / counts[k] for k in range(axis))
        runs.append(runs_of(lengths, sizes.labels_per_box / outer / math.prod(extents[axis + 1 :])))
    return Cohort(range(sizes.num_groups), list(itertools.product(*runs)))


def find_cohorts(labels: Array, sizes: Sizes) -> list[Cohort]:
    whole, singles = all_groups(sizes), single_chunks([len(lengths) for lengths in sizes.chunks])
    width, present = _best_ranges(labels, sizes, singles)
    if present.shape[1] == 1:
        return [whole]
    if len(whole.boxes) < len(singles):
        joining = _JOINING_COST * sizes.bytes_per_label
        in_boxes = (len(whole.boxes) + 1) * (_TASK_COST + sizes.states * _STATE_COST)
        in_boxes += labels.size * (_LABEL_COST + joining)
        worth = np.clip(sizes.states * _STATE_COST / _SMALL_BOX_BYTES, 1, _MOST_WORTH_OF_RANGES)
        if _cost_of_ranges(labels, sizes, width, present) > worth * in_boxes:
            return [whole]

    # Groups with no member still need one chunk, for its type and shape.
    return [
        Cohort(
            range(i * width, min((i + 1) * width, sizes.num_groups)),
            [singles[row] for row in np.flatnonzero(column)] or singles[:1],
        )
        for i, column in enumerate(present.T)
    ]


def runs_of(lengths: tuple[int, ...], wanted: float) -> list[range]:
    """Cuts the chunks into runs that each reach the wanted length, but for the last."""
    runs, start, length = [], 0, 0
    for stop, own in enumerate(lengths, 1):
        length += own
        if length >= wanted or stop == len(lengths):
            runs.append(range(start, stop))
            start, length = stop, 0
    return runs


def _best_ranges(labels: Array, sizes: Sizes, singles: list[Box]) -> tuple[int, Array]:
    """Their width, and for each chunk and range whether they meet."""
    bounds = [[0, *itertools.accumulate(lengths)] for lengths in sizes.chunks]
    width = max(-(-sizes.num_groups // _MOST_RANGES), 1)
    present = np.zeros((len(singles), max(-(-sizes.num_groups // width), 1)), bool)
    for row, box in zip(present, singles, strict=True):
        own = labels[tuple(slice(b[r.start], b[r.stop]) for b, r in zip(bounds, box, strict=True))]
        row[own[own >= 0].astype(np.int64, copy=False) // width] = True

    choices = [(width, present)]
    while present.shape[1] > 1:
        width *= 2
        present = np.logical_or.reduceat(present, range(0, present.shape[1], 2), axis=1)
        choices.append((width, present))
    return min(choices, key=lambda choice: _cost_of_ranges(labels, sizes, *choice))


def _cost_of_ranges(labels: Array, sizes: Sizes, width: int, present: Array) -> float:
    states = min(width, sizes.num_groups) * sizes.kept
    task = _TASK_COST + states * _STATE_COST + labels.size / len(present) * _LABEL_COST
    return float((present.sum() + present.shape[1]) * task)
