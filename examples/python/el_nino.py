"""Finds El Niño and La Niña in observed sea temperatures, and plots them.

    pip install xarray netCDF4 matplotlib iris-sample-data
    python examples/python/el_nino.py [el_nino.png]

The data are monthly means of the Met Office's OSTIA analysis along the equator, from 2006 to 2010.
They come with iris-sample-data, under the Open Government Licence (British Crown copyright).
Without the word `tenfold`, this is an ordinary xarray program.
"""

import sys
from pathlib import Path

import iris_sample_data
import numpy as np
import tenfold.xarray
import xarray as xr
from matplotlib.figure import Figure

NINO_34 = {"longitude": slice(190, 240)}


def analyse(sst: xr.DataArray) -> tuple[xr.DataArray, xr.DataArray]:
    """The Niño 3.4 index, and how closely each place follows it."""
    normals = sst.tenfold.groupby("time.month").mean()
    anomalies = sst.tenfold.groupby("time.month") - normals
    area = np.cos(np.deg2rad(sst.latitude))
    monthly = anomalies.sel(NINO_34).tenfold.weighted(area).mean(("latitude", "longitude"))
    index = monthly.tenfold.rolling(time=3, center=True, min_periods=1).mean()
    return index, tenfold.xarray.corr(anomalies, index, "time")


def plot(index: xr.DataArray, pattern: xr.DataArray, path: str) -> None:
    figure = Figure((10, 5), layout="constrained")
    above, below = figure.subplots(2, height_ratios=(3, 2))
    colours = np.where(index > 0, "firebrick", "steelblue")
    above.bar(index.time, index, np.timedelta64(27, "D"), color=colours)
    above.set(title="Niño 3.4 index", ylabel="Anomaly, K")
    mesh = below.pcolormesh(
        pattern.longitude, pattern.latitude, pattern, cmap="RdBu_r", clim=(-1, 1)
    )
    below.set(title="Correlation with the index", xlabel="°E", ylabel="°N", facecolor="gray")
    figure.colorbar(mesh)
    figure.savefig(path)


def main() -> None:
    path = sys.argv[1] if len(sys.argv) > 1 else "el_nino.png"
    with xr.open_dataset(Path(iris_sample_data.path) / "ostia_monthly.nc") as observed:
        index, pattern = analyse(observed["surface_temperature"].load())
    for name, when in ("El Niño", index.tenfold.idxmax()), ("La Niña", index.tenfold.idxmin()):
        print(f"{name}: {index.sel(time=when):+.1f} K in {when.dt.strftime('%Y-%m').item()}")
    plot(index, pattern, path)
    print(f"Saved {path}")


if __name__ == "__main__":
    main()
