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


def equalize(image: Array, keys: Array) -> None:
    """Replace each value of a flat image by its mid-rank share; `keys` is scratch.

    numpy sorts integers three times as fast as it finds an order. So a pixel's key is
    the leading bits of its value followed by its index, and the keys are sorted.
    """
    index_mask = (1 << len(image).bit_length()) - 1
    keys = keys[: _write_keys(image, index_mask, keys)]
    keys.sort()
    if not _strip_to_indices(keys, index_mask, image):
        keys = keys[image[keys].argsort()]  # the bits left out made a difference
    _replace_by_rank(image, keys)


@kernel
def _write_keys(image: Array, index_mask: int, keys: Array) -> int:
    count = 0
    for index in range(len(image)):
        bits = np.float64(image[index]).view(np.int64)
        # Negative floats fall as their bits rise, so theirs are inverted.
        bits ^= (bits >> 63) & 0x7FFFFFFFFFFFFFFF
        keys[np.uint64(count)] = (bits & ~index_mask) | index
        count += not np.isnan(image[index])
    return count


@kernel
def _strip_to_indices(keys: Array, index_mask: int, image: Array) -> bool:
    """Leave only the indices in the keys, and say if they do sort the image."""
    previous, rising = -np.inf, True
    for rank in range(len(keys)):
        keys[rank] &= index_mask
        value = image[np.uint64(keys[rank])]
        rising &= value >= previous
        previous = value
    return rising


@kernel
def _replace_by_rank(image: Array, order: Array) -> None:
    count = len(order)
    scale = 0.5 / count
    first = 0
    while first < count:
        value = image[np.uint64(order[first])]
        stop = first + 1
        while stop < count and image[np.uint64(order[stop])] == value:
            stop += 1
        for rank in range(first, stop):
            image[np.uint64(order[rank])] = (first + stop) * scale
        first = stop
