"""Importing this adds the accessor `.tenfold` to xarray's `DataArray` and `Dataset`.

``x.tenfold.f(...)`` is ``x.f(...)``, computed by tenfold.

>>> import xarray as xr
>>> import tenfold.xarray
>>> xr.DataArray([1, 2, float("nan")]).tenfold.mean().item()
1.5
"""

import xarray as xr

from tenfold._integrations.xarray.accessor import Accessor
from tenfold._integrations.xarray.pairs import corr, cov

__all__ = ["Accessor", "corr", "cov"]

# xarray's register functions would keep each accessor in its object. That is a circle of
# references, so a large array would outlive its last use until the garbage collector ran.
xr.DataArray.tenfold = xr.Dataset.tenfold = property(Accessor, doc=Accessor.__doc__)
