"""Split each ROI of a batch into dark and bright, and tell object from ground."""

import numpy as np

from sktexture._core.jit import kernel
from sktexture._core.types import Array

# An automatic method sees the ROI's range in this many steps, whatever the dtype. It is
# a multiple of 255, so that 8-bit values stay evenly spaced.
STEPS = 16 * 255
_ROUNDING = 1e-12


@kernel
def to_steps(
    values: Array, lows: Array, highs: Array, steps: Array, starts: Array
) -> None:
    """Write each value's step within the range of its ROI."""
    for sample in range(len(lows)):
        low, high = lows[sample], highs[sample]
        for index in range(np.uint64(starts[sample]), np.uint64(starts[sample + 1])):
            steps[index] = _step(np.float64(values[index]), low, high)


@kernel
def _step(value: float, low: float, high: float) -> np.int32:
    # Just off a half, so that rounding in the division never decides a tie.
    position = (value - low) * (STEPS / (high - low)) + 0.501
    position = position if position > 0.0 else 0.0  # a constant ROI gives NaN
    return np.int32(position if position < STEPS else float(STEPS))


@kernel
def otsu(values: Array, counts: Array, starts: Array) -> Array:
    """Return the first value of each tally that parts the classes' means the most."""
    thresholds = np.zeros(len(starts) - 1)
    for sample in range(len(thresholds)):
        first, last = starts[sample], starts[sample + 1] - 1
        if last < first:
            continue
        low, high = values[first], values[last]
        n_pixels = total = 0.0
        for entry in range(first, last + 1):
            n_pixels += counts[entry]
            total += counts[entry] * _step(values[entry], low, high)
        thresholds[sample] = high
        n_dark = dark_total = best = 0.0
        for entry in range(first, last):
            n_dark += counts[entry]
            dark_total += counts[entry] * _step(values[entry], low, high)
            n_bright = n_pixels - n_dark
            gap = (total - dark_total) / n_bright - dark_total / n_dark
            between = n_dark * n_bright * gap * gap
            if between > best * (1 + _ROUNDING):
                best, thresholds[sample] = between, values[entry]
    return thresholds


@kernel
def mark_above(
    values: Array, inside: Array | None, thresholds: Array, marks: Array, starts: Array
) -> None:
    """Mark the whole numbers of each ROI that lie above its threshold."""
    for sample in range(len(thresholds)):
        threshold = np.uint16(thresholds[sample])
        for index in range(np.uint64(starts[sample]), np.uint64(starts[sample + 1])):
            marks[index] = values[index] > threshold
            if inside is not None:
                marks[index] &= inside[index]


@kernel
def take_sides(
    marks: Array,
    inside: Array | None,
    starts: Array,
    shapes: Array,
    is_3d: bool,
    constant: Array,
    by_border: bool,
) -> None:
    """Turn the marks of bright pixels into those of dark ones, in ROIs that vary.

    With `by_border`, only where most of the border is bright; in a tie, of the ROI.
    """
    for sample in range(len(shapes)):
        start, stop = starts[sample], starts[sample + 1]
        if constant[sample]:
            continue
        if by_border:
            excess = _border_excess(marks, inside, start, shapes[sample], is_3d)
            if (excess or _excess(marks, inside, start, stop)) <= 0:
                continue
        for index in range(np.uint64(start), np.uint64(stop)):
            marks[index] ^= True if inside is None else inside[index]


@kernel
def _excess(bright: Array, inside: Array | None, start: int, stop: int) -> int:
    """Return how many more of some pixels of an ROI are bright than dark."""
    excess = 0
    for index in range(np.uint64(start), np.uint64(stop)):
        excess += 2 * bright[index] - (1 if inside is None else inside[index])
    return excess


@kernel
def _border_excess(
    bright: Array, inside: Array | None, start: int, shape: Array, is_3d: bool
) -> int:
    """Return `_excess` of the pixels that lack a neighbour along some axis."""
    depth, height, width = shape[0], shape[1], shape[2]
    one, down = np.uint64(1), np.uint64(width)
    deeper = np.uint64(height * width if is_3d else 0)
    excess = 0
    for plane in range(depth):
        for row in range(height):
            first = start + (plane * height + row) * width
            last = first + width - 1
            on_face = is_3d and not 0 < plane < depth - 1
            if on_face or not 0 < row < height - 1 or width < 3:
                excess += _excess(bright, inside, first, last + 1)
                continue
            for end in (first, last):
                excess += 2 * bright[end] - (1 if inside is None else inside[end])
            if inside is not None:
                in_row = np.int32(0)  # narrow, so that more fit in a vector
                for index in range(np.uint64(first + 1), np.uint64(last)):
                    interior = inside[index - one] & inside[index + one]
                    interior &= inside[index - down] & inside[index + down]
                    interior &= inside[index - deeper] & inside[index + deeper]
                    vote = np.int32(2 * bright[index] - inside[index])
                    in_row = np.int32(in_row + (0 if interior else vote))
                excess += int(in_row)
    return excess
