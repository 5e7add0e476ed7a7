"""Builds lazy softmaxes and norms. Chunks are joined along the axis, into whole lines."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from dask.base import normalize_token

from tenfold._dispatch import route
from tenfold._integrations.dask import chunks
from tenfold._integrations.dask.arrays import Tasks, lazy_array, meta_like, rechunked
from tenfold._integrations.dask.operands import Operands, cut_like, dtype_of, with_gaps_masked
from tenfold._integrations.unpacking.call import Call
from tenfold._integrations.unpacking.held import Held
from tenfold._lines import normalizers


@dataclass
class _Lines:
    prefix: str  # the function
    chunks: tuple[tuple[int, ...], ...]
    keys: tuple[str, ...]  # of the sources that follow the input
    keywords: dict[str, Any]
    dtypes: tuple[np.dtype[Any], np.dtype[Any]]  # of the input and of the result
    masks: bool

    def __dask_tokenize__(self) -> Any:
        return normalize_token(vars(self))

    def tasks(self, name: str, sources: Sequence[Any], graphs: object) -> Tasks:
        # Tasks hold the stage, so theirs has no list of chunks.
        job = replace(self, chunks=())
        return {
            (name, *place): (
                job.result,
                *((own.name, *map(operator.mod, place, own.numblocks)) for own in sources),
            )
            for place in np.ndindex(*sources[0].numblocks)
        }

    def result(self, block: object, *others: object) -> Any:
        held = chunks.read_box(self.prefix, iter([block]), (), self.dtypes[0])
        given = chunks.as_argument(held.but(masks=held.masks or self.masks))
        more = dict(zip(self.keys, others, strict=True))
        for key in more.keys() - {"where"}:
            more[key] = np.ravel(np.asanyarray(more[key]))
        found = getattr(normalizers, self.prefix)(given, **more, **self.keywords)
        if np.ma.isMaskedArray(found) and not (held.masks or self.masks):
            found = found.filled(np.nan)
        return chunks.as_declared(self.prefix, found, self.dtypes[1])


def lazy_normalizer(call: Call) -> Any:
    name, given_axis = call.name, call["axis"] if "softmax" in call.name else -1
    operands = Operands(call.but(a=call["x"], axis=given_axis))
    a, samples, masks = operands.a, operands.samples({}), operands.kind.masks
    samples["x"], affine = samples.pop("a"), {}
    for key in ("weight", "bias"):
        if call[key] is None:
            continue
        own, is_masked = with_gaps_masked(name, call[key])
        if own.shape not in ((), (1,), a.shape[-1:]):
            raise ValueError(
                f"{name}: the {key} has shape {own.shape}, but must be one number or have shape "
                f"{a.shape[-1:]}, as the axis has"
            )
        affine[key], masks = own[(*[None] * (a.ndim - own.ndim), ...)], masks or is_masked
        samples[key] = Held(np.ones((), dtype_of(own)), masks=is_masked)
    sample = route(call.but(**samples))

    cut = [axis for axis in operands.axes if a.numblocks[axis] > 1]
    if cut and any(map(math.isnan, a.shape)):
        raise ValueError(
            f"{name}: this needs the chunks' lengths; call .compute_chunk_sizes() first"
        )
    if cut:
        a = rechunked(a, {axis: -1 if axis in cut else "auto" for axis in range(a.ndim)})
    keywords = {key: call[key] for key in ("axis", "eps", "threads") if key in call}
    keys, dtypes = (*operands.extras, *affine), (dtype_of(a), sample.dtype)
    sources = [*operands.sources(a), *(cut_like(name, own, a.chunks) for own in affine.values())]
    stage = _Lines(name, a.chunks, keys, keywords, dtypes, masks)
    return lazy_array(stage, sources, meta_like(sample, a.ndim))
