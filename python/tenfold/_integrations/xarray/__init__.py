"""The accessor for xarray. Only tenfold.xarray imports this, and xarray with it."""
