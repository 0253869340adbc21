"""Find each image's window, and map it onto [0, 1]. NaN marks the outside."""

import numpy as np

from sktexture._core.jit import kernel, summing_kernel
from sktexture._core.types import Array


@summing_kernel
def sum_heights(values: Array, lows: Array, starts: Array) -> Array:
    """Return each image's count, and the sum of its values and of their squares.

    They are taken from the minimum, so that a large offset costs no precision.
    """
    sums = np.empty((len(lows), 3))
    for sample in range(len(lows)):
        low, count, total, squares = lows[sample], 0.0, 0.0, 0.0
        for index in range(np.uint64(starts[sample]), np.uint64(starts[sample + 1])):
            outside = np.isnan(values[index])
            height = 0.0 if outside else values[index] - low
            count += 0.0 if outside else 1.0
            total += height
            squares += height * height
        sums[sample, 0], sums[sample, 1], sums[sample, 2] = count, total, squares
    return sums


@kernel
def sigma_windows(sums: Array, lows: Array, n_sigma: float) -> tuple[Array, Array]:
    """Return each image's mean minus and plus `n_sigma` standard deviations."""
    bottoms, tops = np.empty(len(lows)), np.empty(len(lows))
    for sample in range(len(lows)):
        count, low = sums[sample, 0], lows[sample]
        mean = sums[sample, 1] / count
        reach = n_sigma * np.sqrt(max(sums[sample, 2] / count - mean * mean, 0.0))
        bottoms[sample], tops[sample] = low + mean - reach, low + mean + reach
    return bottoms, tops


@kernel
def rescale(
    values: Array | None,
    lows: Array,
    highs: Array,
    exclude: bool,
    out: Array,
    starts: Array,
) -> None:
    """Map each image's window onto [0, 1]; an empty window gives 0.5.

    Without `values`, those in `out` are replaced. One array passed as both would fail
    LLVM's check for overlap, and the loop would not vectorize.
    """
    below = np.nan if exclude else 0.0
    above = np.nan if exclude else 1.0
    for sample in range(len(lows)):
        low, high = lows[sample], highs[sample]
        scale, base = (1.0 / (high - low), 0.0) if high > low else (0.0, 0.5)
        for index in range(np.uint64(starts[sample]), np.uint64(starts[sample + 1])):
            value = out[index] if values is None else values[index]
            share = (value - low) * scale + base
            out[index] = below if value < low else above if value > high else share
