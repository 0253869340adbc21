"""Strips of pixels, for the families that slide a wide stencil over an image.

An image is taken as one flat run of pixels, in which a neighbour is a fixed number of
places away. So the inner loops are long, and vectorize, however narrow the image is.
NaN marks the outside of the ROI, and spreads to every sum that touches it.
"""

from collections.abc import Callable

import numpy as np

from sktexture._core.jit import kernel, summing_kernel
from sktexture._core.threads import map_threads, run_in_parts
from sktexture._core.types import Array
from sktexture.images._batch import Batch

# Pixels handled at a time: enough to fill the vector units, few enough for the cache.
STRIP = 512

# How far a stencil goes from its centre: up, down, left and right.
Reach = tuple[int, int, int, int]


def doubles(batch: Batch) -> Array:
    """Return a one-band batch as new flat float64 values, with NaN outside the ROI."""
    pixels, inside = batch.pixels(), batch.inside
    values = np.empty(len(pixels))

    def widen(part: slice) -> None:
        _widen(pixels[part], None if inside is None else inside[part], values[part])

    run_in_parts(widen, len(values), batch.n_threads)
    return values


def add_parts(describe: Callable[[int, int], Array], n_threads: int) -> Array:
    """Add up `describe(part, n_parts)`, with one part in each thread."""
    total, *others = map_threads(
        lambda part: describe(part, n_threads), range(n_threads), n_threads
    )
    return sum(others, total)


def averages(totals: Array) -> Array:
    """Divide each row's sums by the count that comes before them."""
    with np.errstate(invalid="ignore"):
        return np.asarray(totals[:, 1:] / totals[:, :1])


def deviations(mean: Array, mean_square: Array) -> Array:
    """Return standard deviations, given the first two moments."""
    return np.asarray(np.sqrt(np.maximum(mean_square - mean**2, 0)))


def name_number(value: float) -> str:
    """Return a radius or a frequency as part of a column's name: 1.5 gives "1p5"."""
    return np.format_float_positional(value, trim="-").replace(".", "p")


@kernel
def _widen(pixels: Array, inside: Array | None, values: Array) -> None:
    for index in range(len(values)):
        value = np.float64(pixels[index])
        values[index] = value if inside is None or inside[index] else np.nan


@summing_kernel
def inside_sum(values: Array) -> tuple[float, int]:
    """Return the sum and the number of the values that are not NaN."""
    total, count = 0.0, 0
    for index in range(len(values)):
        inside = not np.isnan(values[index])
        total += values[index] if inside else 0.0
        count += inside
    return total, count


@kernel
def means(values: Array, starts: Array) -> Array:
    """Return the mean of each image's ROI."""
    result = np.empty(len(starts) - 1)
    for sample in range(len(result)):
        total, count = inside_sum(values[starts[sample] : starts[sample + 1]])
        result[sample] = total / count
    return result


@kernel
def centre_span(
    height: int, width: int, reach: Reach, part: int, n_parts: int
) -> tuple[int, int]:
    """Return one part of the run from the first to the last centre that has room."""
    up, down, left, right = reach
    if height <= up + down or width <= left + right:
        return 0, 0
    first = up * width + left
    length = (height - down) * width - right - first
    return first + length * part // n_parts, first + length * (part + 1) // n_parts


@kernel
def at(values: Array, place: int) -> float:
    """Read a value by an unsigned index, which spares the check for negative ones."""
    return float(values[np.uint64(place)])


@kernel
def make_strips(count: int, length: int) -> Array:
    """Return scratch rows that start on cache lines, where stores are fastest."""
    memory = np.zeros(count * length + 8)
    skip = -np.int64(memory.ctypes.data) % 64 // 8
    return memory[skip : skip + count * length].reshape(count, length)


@kernel
def start_strip(
    strip: Array, column: int, width: int, reach: Reach, outside: float
) -> None:
    """Fill a strip with 0, but with `outside` where a stencil would leave its row."""
    for index in range(len(strip)):
        strip[index] = 0
    _, _, left, right = reach
    for row_start in range(-column, len(strip) + right, width):
        stop = min(row_start + left, len(strip))
        for index in range(max(row_start - right, 0), stop):
            strip[index] = outside
