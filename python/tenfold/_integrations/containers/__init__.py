"""Each public function, for arguments that have gaps, labels or dates.

A container is a masked array, or an object of pandas, xarray, Arrow, Polars or netCDF4. A gap is an
element that its container calls missing. The modules here turn a call on containers into calls on
plain arrays, and then show in the result which of it is missing.
"""
