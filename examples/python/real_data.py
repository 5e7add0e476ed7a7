"""tenfold on the photograph and the handwritten digits that scikit-learn ships.

    pip install scikit-learn pillow
    python examples/python/real_data.py

Each step works in uint8 or float32, and is checked against NumPy in float64.
"""

from typing import Any

import numpy as np
import tenfold
from numpy.typing import NDArray
from sklearn.datasets import load_digits, load_sample_image  # type: ignore[import-untyped]


def check(what: str, result: NDArray[Any], reference: NDArray[Any], tolerance: float) -> None:
    error = np.abs(result - reference).max() / np.abs(reference).max()
    print(f"  {what}: relative error {error:.1e}")
    if not error <= tolerance:
        raise SystemExit(f"{what}: the error exceeds {tolerance:.1e}")


def channel_means(photograph: NDArray[np.uint8]) -> None:
    pixels = tenfold.multiply(photograph, np.float32(1 / 255))  # (height, width, 3), float32
    means = tenfold.mean(pixels, axis=(0, 1))
    print(f"Mean red, green and blue of a {photograph.shape} photograph: {means}")

    reference = pixels.mean(axis=(0, 1), dtype=np.float64)
    check("tenfold in float32", means, reference, 2**-24)
    # NumPy adds down columns one value at a time, so its error grows with the pixel count.
    check("NumPy in float32, for comparison", pixels.mean(axis=(0, 1)), reference, np.inf)


def nearest_centroid(images: NDArray[np.float32], labels: NDArray[np.int64]) -> None:
    train, test = images[::2], images[1::2]
    members = [np.flatnonzero(labels[::2] == digit) for digit in range(10)]
    centroids = np.stack([tenfold.mean(tenfold.take(train, m, axis=0), axis=0) for m in members])
    distances = tenfold.sum_squares(test[:, None, :] - centroids, axis=2)  # (images, 10)
    predicted = tenfold.argmin(distances, axis=1)
    accuracy = tenfold.mean(predicted == labels[1::2])
    print(f"Nearest centroid: {accuracy:.1%} of {len(test)} held-out digits are right")

    wide_centroids = np.stack([train[m].mean(axis=0, dtype=np.float64) for m in members])
    reference = np.square(test[:, None, :] - wide_centroids).sum(axis=2)
    check("squared distances", distances, reference, 1e-6)
    check("predictions", predicted, reference.argmin(axis=1), 0)


def fft_blur(photograph: NDArray[np.uint8], sigma: float) -> None:
    height, width, _ = photograph.shape
    fy, fx = np.fft.fftfreq(height)[:, None, None], np.fft.rfftfreq(width)[:, None]
    # A Gaussian blur and a shift of 5 pixels to the right, broadcast over the three channels.
    response = np.exp(-2 * (np.pi * sigma) ** 2 * (fy**2 + fx**2) - 2j * np.pi * 5 * fx)

    spectrum = np.fft.rfft2(photograph.astype(np.float32), axes=(0, 1)).astype(np.complex64)
    tenfold.multiply(spectrum, response.astype(np.complex64), out=spectrum)
    blurred = np.fft.irfft2(spectrum, (height, width), axes=(0, 1))
    kept = tenfold.norm(blurred) / tenfold.norm(photograph)
    print(f"FFT blur of {sigma} pixels: {kept:.1%} of the norm remains")

    wide_spectrum = np.fft.rfft2(photograph.astype(np.float64), axes=(0, 1))
    reference = np.fft.irfft2(wide_spectrum * response, (height, width), axes=(0, 1))
    check("blurred pixels", blurred, reference, 1e-5)


def main() -> None:
    photograph = load_sample_image("china.jpg")
    images, labels = load_digits(return_X_y=True)
    channel_means(photograph)
    nearest_centroid(images.astype(np.float32), labels)
    fft_blur(photograph, sigma=3)
    print("All results agree with the float64 reference.")


if __name__ == "__main__":
    main()
