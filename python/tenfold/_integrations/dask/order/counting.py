"""One counting pass, as it runs on the workers.

Each pass settles a few more bits of the key at each wanted rank. A *bin* holds the elements of one
slice whose keys start alike. A pass counts the parts of the bins that the last one chose, and
chooses the parts in which the ranks lie. After the last pass, a bin is one value.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tenfold import _core
from tenfold._integrations.containers.order import NOTHING_LEFT
from tenfold._integrations.containers.pieces import piece_of
from tenfold._integrations.containers.results import shown
from tenfold._integrations.dask.order.elements import Census, Elements, check_weights, joined, those
from tenfold._integrations.dask.order.keys import Keys
from tenfold._integrations.dask.tasks import Grids, Job
from tenfold._integrations.unpacking.held import can_be_nan
from tenfold._integrations.unpacking.reading import read
from tenfold._order.quantiles import quantile
from tenfold._order.request import Quantiles
from tenfold._typing import Array, Method


class Search(NamedTuple):
    """What a pass hands to the next.

    The last four fields have an entry for both ranks of each level and slice.
    """

    census: Census
    totals: Array  # of each slice
    chosen: tuple[tuple[int, Array], ...]  # by each pass: its bits, and the bins, ascending
    sizes: Array  # of the last of those bins
    fractions: Array
    ranks: Array  # or with weights, levels
    bins: Array  # among the chosen ones
    below: Array  # how much of the slice sorts before that bin
    keys: Array


class Counts(NamedTuple):
    counts: Array  # a row for each bin
    known: Census | Search


@dataclass(frozen=True)
class CountingJob(Job):
    bits: int = 0
    shift: int = 0  # the bits that are left for later passes
    to: Any = None  # the result's type

    @property
    def states_per_output(self) -> int:
        return int(np.size(self._wanted().q)) << self.bits

    def reduce(self, grids: Grids, *blocks: object) -> Any:
        return self.finish(self.absorb(None, grids, *blocks))

    def absorb(self, offset: int | None, grids: Grids, *blocks: object) -> Any:
        search = blocks[-1] if isinstance(blocks[-1], Search) else None
        chunk, operands = self._arguments(self._read(grids, blocks))
        piece = piece_of(self.function, read(self.function, chunk), self.axes, operands)
        elements = Elements(self, piece, self._wanted().skips_nan)
        count = math.prod(elements.census.shape)
        counts = np.zeros(
            (count if search is None else len(search.sizes), 1 << self.bits),
            np.int64 if piece.weights is None else np.complex128,
        )
        chosen = search.chosen if search else ()
        lookups = list(_lookups(count, chosen))
        for bins, keys, weights in elements.batches():
            shift = 8 * keys.itemsize
            for (bits, _), lookup in zip(chosen, lookups, strict=True):
                shift -= bits
                bins = lookup[_parts(bins, keys, bits, shift)]
                bins, keys, weights = those(bins >= 0, bins, keys, weights)
            np.add.at(counts.reshape(-1), _parts(bins, keys, self.bits, self.shift), weights)
        return Counts(counts, search or elements.census)

    def merge(self, *parts: Any) -> Any:
        known = parts[0].known
        if isinstance(known, Census):
            _, *tallies, masks = zip(*(part.known for part in parts), strict=True)
            known = Census._make([known.shape, *map(sum, tallies), any(masks)])
        return Counts(functools.reduce(np.add, (part.counts for part in parts)), known)

    def finish(self, *parts: Any) -> Any:
        counts, known = self.merge(*parts)
        search = self._narrowed(self._started(known, counts.sum(1)), counts)
        return search if self.shift else {self.names[0]: self._results(search)}

    def _wanted(self) -> Quantiles:
        q, method = self.keywords.get("q"), self.keywords.get("method", "linear")
        return Quantiles.named(self.function, self.names[0], q, method)

    def _started(self, known: Census | Search, totals: Array) -> Search:
        if isinstance(known, Search):
            is_exact = totals.dtype.kind == "i"
            if not np.allclose(totals, known.sizes, rtol=0 if is_exact else 1e-6, atol=0):
                raise RuntimeError(
                    f"{self.function}: the chunks changed between passes; persist() the array first"
                )
            return known
        wanted = self._wanted()
        levels = np.ravel(wanted.q)
        levels = levels if levels.dtype.str[1:] == "f4" else levels.astype(np.float64)
        levels = levels / 100 if wanted.percent else levels
        shape = len(levels), len(totals)
        if totals.dtype.kind == "c":
            check_weights(self.function, totals.real)
            fractions, ranks = np.zeros(shape), np.broadcast_to(levels[:, None], (2, *shape))
        else:
            distinct, which = np.unique(np.maximum(totals, 1), return_inverse=True)
            places = np.array(
                [
                    _core.quantile_place(wanted.method, count, level, levels.itemsize == 4)
                    for level in levels.tolist()
                    for count in distinct.tolist()
                ],
                [("rank", np.int64), ("fraction", np.float64)],
            ).reshape(len(levels), len(distinct))[:, which]
            fractions = places["fraction"]
            ranks = np.stack([places["rank"], places["rank"] + (fractions != 0)])
        bins = np.broadcast_to(np.arange(len(totals)), ranks.shape)
        below, keys = np.zeros(ranks.shape, totals.dtype), np.zeros(ranks.shape, np.uint64)
        return Search(known, totals, (), totals, fractions, ranks, bins, below, keys)

    def _narrowed(self, search: Search, counts: Array) -> Search:
        own = counts[search.bins]
        ends = search.below[..., None] + own.cumsum(-1)
        wanted = search.ranks[..., None]
        if counts.dtype.kind == "i":
            digits = (ends > wanted).argmax(-1)
        else:  # Rounding may leave the last part short of a level, or reach level 1 before it.
            shares = joined(ends) / joined(np.where(search.totals, search.totals, 1))[:, None]
            reached = (shares.astype(wanted.dtype) >= wanted) & (wanted < 1) & (own != 0)
            last = own.shape[-1] - 1 - (own != 0)[..., ::-1].argmax(-1)
            digits = np.where(reached.any(-1), reached.argmax(-1), last)
        before = np.take_along_axis(ends, np.maximum(digits - 1, 0)[..., None], -1)[..., 0]
        chosen, bins = np.unique(search.bins << self.bits | digits, return_inverse=True)
        return search._replace(
            chosen=(*search.chosen, (self.bits, chosen)),
            sizes=counts.reshape(-1)[chosen],
            bins=bins.reshape(digits.shape),
            below=np.where(digits > 0, before, search.below),
            keys=search.keys << np.uint64(self.bits) | digits.astype(np.uint64),
        )

    def _results(self, search: Search) -> Any:
        order, census, wanted = Keys(self.dtypes[0]), search.census, self._wanted()
        pairs = order.elements(search.keys.astype(order.dtype))
        is_empty = search.totals == 0
        has_nan = (census.nans > 0) & (is_empty | (not wanted.skips_nan))
        if has_nan.any():
            pairs[..., has_nan] = np.array(
                "NaT" if pairs.dtype.kind in "mM" else np.nan, pairs.dtype
            )
        results = _interpolated(pairs.reshape(2, -1), search.fractions.ravel(), self.to)
        results = results.reshape(search.fractions.shape)
        missing = is_empty & ((census.nans == 0) | wanted.skips_nan)
        if (fill_value := self.keywords.get("fill_value")) is not None:
            shows_gaps = census.masks or can_be_nan(results.dtype)
            takes_fill = census.members == 0 if shows_gaps else missing
            results[:, takes_fill] = fill_value
            missing = missing & ~takes_fill
        elif self.groups is None and not census.masks and census.weightless[missing].any():
            raise ValueError(
                f"{self.function}: the weights of a slice are all zero, or lie on NaN; leave such "
                "elements out with where, and it gives NaN"
            )
        results = results.reshape(np.shape(wanted.q) + census.shape)
        return shown(
            self.function, results[()], missing.reshape(census.shape), census.masks, NOTHING_LEFT
        )


def _parts(bins: Array, keys: Array, bits: int, shift: int) -> Array:
    digits = (keys >> shift).astype(np.int64) & (1 << bits) - 1
    return bins << bits | digits


def _lookups(slices: int, chosen: tuple[tuple[int, Array], ...]) -> Iterator[Array]:
    """For each earlier pass, the bin that each part became, or -1."""
    count = slices
    for bits, parts in chosen:
        lookup = np.full(count << bits, -1, np.int64)
        lookup[parts] = np.arange(count := len(parts))
        yield lookup


def _interpolated(pairs: Array, fractions: Array, dtype: np.dtype[Any]) -> Array:
    """With the bits that the call in memory gives."""
    results = np.empty(len(fractions), dtype)
    ascending = np.argsort(fractions)
    distinct, starts = np.unique(fractions[ascending], return_index=True)
    for fraction, places in zip(distinct.tolist(), np.split(ascending, starts[1:]), strict=False):
        method: Method = "linear" if fraction else "lower"
        out = np.empty(len(places), dtype)
        results[places] = quantile(pairs[:, places], fraction, 0, out, method=method, threads=1)
    return results
