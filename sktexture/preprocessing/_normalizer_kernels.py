"""Kernels of the normalizers. NaN marks the pixels outside the ROI."""

import numpy as np

from sktexture._core.jit import kernel, summing_kernel
from sktexture._core.types import Array


@summing_kernel
def sigma_windows(values: Array, starts: Array, lows: Array, n_sigma: float) -> Array:
    """Return each image's mean minus and plus `n_sigma` standard deviations."""
    windows = np.empty((len(lows), 2))
    for sample in range(len(lows)):
        image = values[starts[sample] : starts[sample + 1]]
        # Sums are taken from the minimum, so a large offset costs no precision.
        low = lows[sample]
        count = total = squares = 0.0
        for index in range(len(image)):
            outside = np.isnan(image[index])
            height = 0.0 if outside else image[index] - low
            count += 0.0 if outside else 1.0
            total += height
            squares += height * height
        mean = total / count
        reach = n_sigma * np.sqrt(max(squares / count - mean * mean, 0.0))
        windows[sample, 0] = low + mean - reach
        windows[sample, 1] = low + mean + reach
    return windows


@kernel
def rescale(values: Array, starts: Array, windows: Array, exclude: bool) -> None:
    """Map each image's window onto [0, 1], in place; an empty window gives 0.5."""
    below = np.nan if exclude else 0.0
    above = np.nan if exclude else 1.0
    for sample in range(len(windows)):
        image = values[starts[sample] : starts[sample + 1]]
        low, high = windows[sample, 0], windows[sample, 1]
        scale, base = (1.0 / (high - low), 0.0) if high > low else (0.0, 0.5)
        for index in range(len(image)):
            value = image[index]
            share = (value - low) * scale + base
            image[index] = below if value < low else above if value > high else share


@kernel
def replace_by_rank(image: Array, order: Array) -> None:
    """Replace each value by its mid-rank share, given the order that sorts them."""
    count = len(order)
    while count > 0 and np.isnan(image[order[count - 1]]):
        count -= 1
    first = 0
    while first < count:
        stop = first + 1
        while stop < count and image[order[stop]] == image[order[first]]:
            stop += 1
        for rank in range(first, stop):
            image[order[rank]] = (first + stop) / (2 * count)
        first = stop
