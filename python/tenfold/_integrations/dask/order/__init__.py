"""Quantiles and top-k of Dask arrays."""
