"""Reductions of Dask arrays, as lazy trees of merged `Accumulator` states."""
