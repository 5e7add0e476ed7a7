"""Stacks noisy exposures of a photograph with a clipped mean, and saves the picture.

    pip install scikit-learn pillow
    python examples/python/stack_frames.py [stacked.png]

The frames have a sensor's noise, and bright streaks such as satellites leave. A mean keeps the
streaks. A median drops them, but is noisier. A mean of the values near the median does both well.
The photograph comes with scikit-learn, whose images/README.txt has its author and licence.
"""

import sys
from typing import Any

import numpy as np
import tenfold
from numpy.typing import NDArray
from PIL import Image
from sklearn.datasets import load_sample_image  # type: ignore[import-untyped]

FRAMES = 25
NOISE = 30.0
SPREAD_PER_DEVIATION = 1.4826  # of normal noise, over its median absolute deviation


def expose(scene: NDArray[np.uint8]) -> NDArray[np.float32]:
    rng = np.random.default_rng(0)
    frames = scene + NOISE * rng.standard_normal((FRAMES, *scene.shape), np.float32)
    height, width, _ = scene.shape
    for frame in frames:
        for start, end in rng.integers(height, size=(6, 2)):
            frame[np.linspace(start, end, width).astype(int), np.arange(width)] = 2000
    return frames


def clipped_mean(frames: NDArray[np.float32], spreads: float = 4) -> NDArray[Any]:
    distances = np.abs(tenfold.subtract(frames, tenfold.median(frames, axis=0)))
    spread = SPREAD_PER_DEVIATION * tenfold.median(distances, axis=0)
    return tenfold.mean(frames, axis=0, where=distances <= spreads * spread)


def main() -> None:
    scene = load_sample_image("china.jpg")
    frames = expose(scene)
    pictures = {
        "One frame": frames[0],
        "Mean": tenfold.mean(frames, axis=0),
        "Median": tenfold.median(frames, axis=0),
        "Clipped mean": clipped_mean(frames),
    }
    for name, picture in pictures.items():
        print(f"{name}: error {tenfold.std(picture - scene):.1f}")

    first, mean, median, clipped = pictures.values()
    sheet = np.vstack([np.hstack([first, mean]), np.hstack([median, clipped])])
    path = sys.argv[1] if len(sys.argv) > 1 else "stacked.png"
    Image.fromarray(sheet.round().clip(0, 255).astype(np.uint8)).save(path)
    print(f"Saved the four, in reading order, to {path}")


if __name__ == "__main__":
    main()
